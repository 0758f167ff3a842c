"""Telling when a model is unsure of clearly more rows than it was in validation."""

from textcnn.evaluating.metrics import wilson_interval
from textcnn.model_file.provenance import UNSURE_SHARE, Validation

_FEWEST_ROWS = 100
# New rows are a little harder than validation rows even when nothing has changed.
_LEAST_RISE = 0.1


def is_stale(validation: Validation | None, *, unsure: int, rows: int) -> bool:
    if not validation or rows < _FEWEST_ROWS:
        return False
    _, at_most_before = wilson_interval(UNSURE_SHARE, validation.rows)
    at_least_now, _ = wilson_interval(unsure / rows, rows)
    return at_least_now > max(at_most_before, UNSURE_SHARE + _LEAST_RISE)
