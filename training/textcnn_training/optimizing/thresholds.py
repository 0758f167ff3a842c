"""Choosing the scores at which labels are given, on rows that the network did not train on."""

import numpy as np

from textcnn.evaluating.metrics import enough_answers, just_below, precision_curve
from textcnn.model_file.provenance import TargetPrecision
from textcnn.sequences import Flags, Floats
from textcnn.task import MULTI_LABEL, Task

_ROWS_FOR_OWN_THRESHOLD = 20


def _best_f1_threshold(scores: Floats, truth: Flags) -> float:
    if not truth.any():
        return 0.5
    cuts, precision, counts = precision_curve(scores, truth)
    f1 = 2 * precision * counts / (counts + truth.sum())
    # The middle of the plateau holds up better on new rows than its highest bump.
    plateau = np.flatnonzero(f1 >= 0.98 * f1.max())
    return just_below(cuts, int(plateau[len(plateau) // 2]))


def choose_thresholds(scores: Floats, truth: Flags, task: Task) -> tuple[float, ...]:
    """With one label a row, the best is given whatever its score."""
    return label_thresholds(scores, truth) if task == MULTI_LABEL else (0.0,) * scores.shape[1]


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
    scores: Floats, truth: Flags, *, task: Task, target: float
) -> TargetPrecision:
    """Find the lowest threshold whose answers reach the target precision, if there is one."""
    cuts, precision, counts = precision_curve(*task.claims(scores, truth))
    enough = enough_answers(counts)
    reaching = np.flatnonzero(enough & (precision >= target))
    if not len(reaching):
        best = float(precision[enough].max())
        return TargetPrecision(target, rows=len(scores), reached=False, precision=best)
    at = int(reaching[-1])
    threshold = just_below(cuts, at)
    return TargetPrecision(
        target,
        rows=len(scores),
        reached=True,
        precision=float(precision[at]),
        threshold=threshold,
        answered=float((scores.max(axis=1) >= threshold).mean()),
    )
