"""What computes a loaded model's scores."""
