"""What others have trained: encoders, word vectors and classifiers."""
