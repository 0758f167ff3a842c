"""From a text to token ids, for training and for scoring alike."""
