"""Fitting scores and thresholds to held-out rows, and the figures that those give."""
