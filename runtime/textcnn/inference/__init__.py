"""A loaded model, and the back ends that compute its scores."""
