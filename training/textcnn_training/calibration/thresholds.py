"""Choosing the scores at which labels are given, on rows that the network did not train on."""

from dataclasses import dataclass

import numpy as np

from textcnn.data.sequences import Flags, Floats
from textcnn.data.task import MULTI_LABEL, Task
from textcnn.evaluating.metrics import (
    Claims,
    claims_of,
    enough_answers,
    just_below,
    precision_curve,
    wilson_interval,
)
from textcnn.model_file.provenance import TargetPrecision

_ROWS_FOR_OWN_THRESHOLD = 20


@dataclass(frozen=True)
class Answers:
    """Scores beside the truth. All but the weights are [rows, labels], or each row's shortlist."""

    scores: Floats
    truth: Flags
    known: Flags  # whether the row says if the label applies
    weights: Floats

    def claims(self, task: Task, labels: Flags | slice = slice(None)) -> Claims:
        scores, truth, known = self.scores[:, labels], self.truth[:, labels], self.known[:, labels]
        return claims_of(scores, truth, task, known=known, weights=self.weights)


def _best_f1_threshold(claims: Claims) -> float:
    if not claims.came_true.any():
        return 0.5
    cuts, precision, counts = precision_curve(claims)
    f1 = 2 * precision * counts / (counts + precision[-1] * counts[-1])
    # The middle of the plateau holds up better on new rows than its highest bump.
    plateau = np.flatnonzero(f1 >= 0.98 * f1.max())
    return just_below(cuts, int(plateau[len(plateau) // 2]))


def shared_threshold(answers: Answers) -> float:
    return _best_f1_threshold(answers.claims(MULTI_LABEL))


def label_thresholds(answers: Answers) -> tuple[float, ...]:
    """For several labels a row: each label's own best threshold, or a shared one if it is rare."""
    # Rare labels score low, and would never reach a threshold that common ones had a say in.
    rows_of_label = answers.truth.sum(axis=0)
    counts = np.sort(rows_of_label)
    enough = min(int(np.searchsorted(np.cumsum(counts), _ROWS_FOR_OWN_THRESHOLD)), len(counts) - 1)
    rarest = rows_of_label <= max(counts[enough], _ROWS_FOR_OWN_THRESHOLD - 1)
    thresholds = [_best_f1_threshold(answers.claims(MULTI_LABEL, rarest))] * len(counts)
    for at in np.flatnonzero(rows_of_label >= _ROWS_FOR_OWN_THRESHOLD):
        thresholds[at] = _best_f1_threshold(answers.claims(MULTI_LABEL, slice(at, at + 1)))
    return tuple(thresholds)


def precision_threshold(answers: Answers, *, task: Task, target: float) -> TargetPrecision:
    """Find the lowest threshold whose answers reach the target precision, if there is one."""
    scores = answers.scores
    cuts, precision, counts = precision_curve(answers.claims(task))
    enough = enough_answers(precision, counts)
    reaching = np.flatnonzero(enough & (precision >= target))
    if not len(reaching):
        at = int(np.where(enough, precision, -1).argmax())
        best, interval = (
            float(precision[at]),
            wilson_interval(float(precision[at]), float(counts[at])),
        )
        return TargetPrecision(
            target, len(scores), reached=False, precision=best, interval=interval
        )
    at = int(reaching[-1])
    threshold = just_below(cuts, at)
    return TargetPrecision(
        target,
        rows=len(scores),
        reached=True,
        precision=float(precision[at]),
        interval=wilson_interval(float(precision[at]), float(counts[at])),
        threshold=threshold,
        answered=float(np.average(scores.max(axis=1) >= threshold, weights=answers.weights)),
    )
