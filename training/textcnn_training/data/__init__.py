"""From examples to what an epoch trains on: labels, the split, the vocabulary, batches."""
