"""What others trained: sentence encoders and word vectors."""
