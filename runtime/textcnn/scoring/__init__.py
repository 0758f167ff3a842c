"""Batch scoring: one pure function on chunks, and the workers, outputs and resuming around it."""
