"""Each text's best labels, in time that grows only in step with the labels."""

import numpy as np

from textcnn.data.sequences import Floats, Ids, Indices
from textcnn.errors import InputError

Ranked = tuple[Ids, Floats]  # the best labels' positions and their scores, each [texts, k]
_MOST_LABELS_TO_SORT = 16  # fewer are sorted sooner than a selection is set up


def check_top_k(k: int) -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number, 1 or more; it is {k!r}.")


def best_first(scores: Floats, k: int) -> Indices:
    """Return the positions of each row's k highest scores. Of equal ones, the earlier is better."""
    labels = scores.shape[1]
    if k == 1:
        return np.asarray(scores.argmax(axis=1)[:, None])
    if labels <= max(k, _MOST_LABELS_TO_SORT):
        return (-scores).argsort(axis=1, kind="stable")[:, :k]
    keys = _in_order_as_integers(-scores).astype(np.int64) << 32 | np.arange(labels)
    best = np.sort(np.partition(keys, k - 1, axis=1)[:, :k], axis=1)
    return np.asarray(best & 0xFFFFFFFF)


def _in_order_as_integers(numbers: Floats) -> np.ndarray:
    bits = (numbers + np.float32(0)).view(np.int32)  # adding zero turns -0 into 0
    return bits ^ (bits >> 31 & 0x7FFFFFFF)
