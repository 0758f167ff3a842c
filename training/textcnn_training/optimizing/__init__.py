"""Fitting weights to a dataset, and then scores and thresholds to held-out rows."""
