"""Fitting a learner's weights to the rows of one stage."""
