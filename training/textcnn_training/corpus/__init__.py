"""From examples to what an epoch trains on: labels, folds, the vocabulary, batches."""
