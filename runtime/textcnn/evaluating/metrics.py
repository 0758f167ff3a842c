"""Figures that compare scores with the true labels.

`scores` and `truth` are both [rows, labels]; `truth` and `chosen` are boolean.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from textcnn.sequences import Doubles, Flags, Floats, Indices
from textcnn.task import Task

CALIBRATION_BINS = 15
_FEWEST_ANSWERS = 10  # a precision reached on fewer is luck


@dataclass(frozen=True)
class LabelMetrics:
    """One value for each label."""

    precision: Doubles
    recall: Doubles
    f1: Doubles
    support: Indices
    present: Flags  # true or predicted at least once, and so part of the macro average

    @property
    def macro_f1(self) -> float:
        return float(self.f1[self.present].mean()) if self.present.any() else 0.0


def label_metrics(chosen: Flags, truth: Flags) -> LabelMetrics:
    hits, predicted, support = (chosen & truth).sum(0), chosen.sum(0), truth.sum(0)
    return LabelMetrics(
        precision=hits / np.maximum(predicted, 1),
        recall=hits / np.maximum(support, 1),
        f1=2 * hits / np.maximum(predicted + support, 1),
        support=support,
        present=predicted + support > 0,
    )


def micro_f1(chosen: Flags, truth: Flags) -> float:
    return float(2 * (chosen & truth).sum() / max(chosen.sum() + truth.sum(), 1))


def right_rows(chosen: Flags, truth: Flags) -> Flags:
    """A row is right when its labels are exactly the true ones."""
    return np.asarray((chosen == truth).all(axis=1))


def wilson_interval(share: float, rows: int) -> tuple[float, float]:
    """Return the 95% confidence interval of a share."""
    z = 1.959964
    centre = share + z * z / (2 * rows)
    spread = z * math.sqrt(share * (1 - share) / rows + (z / (2 * rows)) ** 2)
    low, high = ((centre + sign * spread) / (1 + z * z / rows) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def reliability(confidence: Floats, came_true: Flags | Floats) -> tuple[Doubles, Doubles, Doubles]:
    """Return the mean score, the share that came true, and the count of each non-empty bin."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)
    counts = np.bincount(bins).astype(np.float64)
    used = counts > 0
    mean_score, share = (
        np.bincount(bins, each)[used] / counts[used] for each in (confidence, came_true)
    )
    return mean_score, share, counts[used]


def calibration_error(confidence: Floats, came_true: Flags | Floats) -> float:
    mean_score, share, counts = reliability(confidence, came_true)
    return float(np.average(np.abs(mean_score - share), weights=counts))


def precision_curve(confidence: Floats, came_true: Flags) -> tuple[Floats, Doubles, Doubles]:
    """For each distinct score, highest first: it, and the precision and count at or above it."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    counts = (ends + 1).astype(np.float64)
    return ranked[ends], np.cumsum(came_true[order])[ends] / counts, counts


def enough_answers(counts: Doubles) -> Flags:
    return np.asarray(counts >= min(_FEWEST_ANSWERS, counts[-1]))


def just_below(cuts: Floats, at: int) -> float:
    """Return a threshold between one of the curve's scores and the next."""
    following = float(cuts[at + 1]) if at + 1 < len(cuts) else 0.0
    return (float(cuts[at]) + following) / 2


def ranking_figures(scores: Floats, truth: Flags) -> tuple[float | None, float | None]:
    """Return one label's average precision and ROC AUC, or None where the rows leave one open."""
    positives, negatives = int(truth.sum()), int((~truth).sum())
    if not positives:
        return None, None
    _, precision, counts = precision_curve(scores, truth)
    hits = np.round(precision * counts)
    new_hits, new_misses = np.diff(hits, prepend=0), np.diff(counts - hits, prepend=0)
    average_precision = float(new_hits @ precision / positives)
    pairs_in_order = new_misses @ (hits - new_hits / 2)  # a tie counts half
    return average_precision, float(pairs_in_order / (positives * negatives)) if negatives else None


def baseline_accuracy(truth: Flags) -> float:
    """Return the accuracy of always giving the commonest label, or set of labels."""
    counts = Counter(map(bytes, np.packbits(truth, axis=1)))
    return max(counts.values()) / len(truth)


def mcnemar(gained: int, lost: int) -> float:
    """Return the exact two-sided chance of so uneven a split, were two models equally good."""
    changed, fewer = gained + lost, np.arange(1, min(gained, lost) + 1)
    log_ways = np.append(0, np.cumsum(np.log((changed - fewer + 1) / fewer)))
    return min(1.0, 2 * float(np.exp(log_ways - changed * math.log(2)).sum()))


@dataclass(frozen=True)
class Summary:
    rows: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    calibration_error: float
    accuracy_interval: tuple[float, float]


def summarize(scores: Floats, *, chosen: Flags, truth: Flags, task: Task) -> Summary:
    accuracy = float(right_rows(chosen, truth).mean())
    return Summary(
        rows=len(truth),
        accuracy=accuracy,
        micro_f1=micro_f1(chosen, truth),
        macro_f1=label_metrics(chosen, truth).macro_f1,
        calibration_error=calibration_error(*task.claims(scores, truth)),
        accuracy_interval=wilson_interval(accuracy, len(truth)),
    )
