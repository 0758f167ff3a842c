"""Splitting a logit among the windows of a text."""
