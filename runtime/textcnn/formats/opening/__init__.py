"""Step 1: an input, and its bytes."""
