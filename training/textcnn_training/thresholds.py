"""Choosing the scores at which labels are given, on rows that the network did not train on."""

from typing import Any

import numpy as np

from textcnn.metrics import Flags, claims, precision_curve
from textcnn.sequences import Floats

_ROWS_FOR_OWN_THRESHOLD = 20
# A precision reached on fewer answers than this is luck.
_FEWEST_ANSWERS = 10


def _best_f1_threshold(scores: Floats, truth: Flags) -> float:
    if not truth.any():
        return 0.5
    cuts, precision, counts = precision_curve(scores, truth)
    f1 = 2 * precision * counts / (counts + truth.sum())
    # The middle of the plateau holds up better on new rows than its highest bump.
    plateau = np.flatnonzero(f1 >= 0.98 * f1.max())
    return _just_below(cuts, int(plateau[len(plateau) // 2]))


def _just_below(cuts: Floats, at: int) -> float:
    return float(cuts[at] + cuts[at + 1]) / 2 if at + 1 < len(cuts) else float(cuts[at]) / 2


def label_thresholds(scores: Floats, truth: Flags) -> tuple[float, ...]:
    """For several labels a row: each label's own best threshold, or a shared one if it is rare."""
    # Rare labels score low, and would never reach a threshold that common ones had a say in.
    counts = np.sort(truth.sum(axis=0))
    enough = min(int(np.searchsorted(np.cumsum(counts), _ROWS_FOR_OWN_THRESHOLD)), len(counts) - 1)
    rarest = truth.sum(axis=0) <= max(counts[enough], _ROWS_FOR_OWN_THRESHOLD - 1)
    shared = _best_f1_threshold(scores[:, rarest].ravel(), truth[:, rarest].ravel())
    return tuple(
        _best_f1_threshold(column, true) if true.sum() >= _ROWS_FOR_OWN_THRESHOLD else shared
        for column, true in zip(scores.T, truth.T, strict=True)
    )


def precision_threshold(
    scores: Floats, truth: Flags, multi_label: bool, target: float
) -> dict[str, Any]:
    """Find the lowest threshold whose answers reach the target precision, if there is one."""
    cuts, precision, counts = precision_curve(*claims(scores, truth, multi_label))
    enough = counts >= min(_FEWEST_ANSWERS, counts[-1])
    reaching = np.flatnonzero(enough & (precision >= target))
    report = {"target": target, "rows": len(scores), "reached": bool(len(reaching))}
    if not len(reaching):
        return report | {"precision": float(precision[enough].max())}
    at = int(reaching[-1])
    threshold = _just_below(cuts, at)
    answered = float((scores.max(axis=1) >= threshold).mean())
    return report | {
        "precision": float(precision[at]),
        "threshold": threshold,
        "answered": answered,
    }
