"""Figures that compare scores with the true labels.

`scores` and `truth` are both [rows, labels]; `truth` and `chosen` are boolean. Where a row does
not say whether a label applies, both are false. `weights` say how much each row counts.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcnn.data.sequences import Doubles, Flags, Floats, Indices
from textcnn.data.task import SINGLE_LABEL, Task

CALIBRATION_BINS = 15
_FEWEST_ANSWERS = 10  # a precision reached on fewer is luck


def right_rows(chosen: Flags, truth: Flags) -> Flags:
    """A row is right when its labels are exactly the true ones."""
    return np.asarray((chosen == truth).all(axis=1))


def ranked_rightly(scores: Floats, truth: Flags, known: Flags) -> Flags:
    """Mark the rows whose true labels outscore all the false ones. No threshold changes this."""
    lowest_true = np.where(truth, scores, np.inf).min(axis=1)
    highest_false = np.where(known & ~truth, scores, -np.inf).max(axis=1)
    return np.asarray(lowest_true > highest_false)


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """Return the 95% confidence interval of a share."""
    if not rows:
        return 0.0, 1.0
    z = 1.959964
    centre = share + z * z / (2 * rows)
    spread = z * math.sqrt(max(share * (1 - share), 0) / rows + (z / (2 * rows)) ** 2)
    low, high = ((centre + sign * spread) / (1 + z * z / rows) for sign in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


class Claims(NamedTuple):
    """The scores that a user acts on, whether each came true, and how much each counts."""

    confidence: Floats
    came_true: Flags | Floats  # soft labels are probabilities
    weights: Floats | None = None


def claims_of(
    scores: Floats,
    truth: Flags | Floats,
    task: Task,
    *,
    known: Flags | None = None,
    weights: Floats | None = None,
) -> Claims:
    """`known` marks the labels of which each row says whether they apply."""
    if task == SINGLE_LABEL:
        rows, best = np.arange(len(scores)), scores.argmax(axis=1)
        return Claims(scores[rows, best], truth[rows, best], weights)
    if known is None or known.all():
        of_cells = None if weights is None else np.repeat(weights, scores.shape[1])
        return Claims(scores.ravel(), truth.ravel(), of_cells)
    of_cells = None if weights is None else np.repeat(weights, known.sum(axis=1))
    return Claims(scores[known], truth[known], of_cells)


def calibration_bins(claims: Claims) -> Doubles:
    """Return [3, bins]: the sums of the scores, of what came true, and of the weights."""
    bins = np.minimum((claims.confidence * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)
    weights = claims.weights
    summed = [each if weights is None else each * weights for each in claims[:2]]
    return np.array([np.bincount(bins, each, CALIBRATION_BINS) for each in (*summed, weights)])


def reliability(bins: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Return the mean score, the share that came true, and the count of each non-empty bin."""
    scores, came_true, counts = bins[:, bins[2] > 0]
    return scores / counts, came_true / counts, counts


def calibration_error(bins: Doubles) -> float:
    mean_score, share, counts = reliability(bins)
    return float(np.average(np.abs(mean_score - share), weights=counts))


def precision_curve(claims: Claims) -> tuple[Floats, Doubles, Doubles]:
    """For each distinct score, highest first: it, and the precision and count at or above it."""
    order = np.argsort(-claims.confidence)
    ranked = claims.confidence[order]
    weights = np.ones(len(order)) if claims.weights is None else claims.weights[order]
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    counts = np.cumsum(weights, dtype=np.float64)[ends]
    hits = np.cumsum(claims.came_true[order] * weights, dtype=np.float64)[ends]
    return ranked[ends], hits / counts, counts


def enough_answers(precision: Doubles, counts: Doubles) -> Flags:
    """Mark the points of a curve that rest on several answers, or on all that can be right."""
    can_be_right = round(precision[-1] * counts[-1])
    return np.asarray(counts >= min(_FEWEST_ANSWERS, can_be_right, counts[-1]))


def just_below(cuts: Floats, at: int) -> float:
    """Return a threshold between one of the curve's scores and the next."""
    following = float(cuts[at + 1]) if at + 1 < len(cuts) else 0.0
    return (float(cuts[at]) + following) / 2


def ranking_figures(claims: Claims) -> tuple[float | None, float | None]:
    """Return one label's average precision and ROC AUC, or None where the rows leave one open."""
    if not claims.came_true.any():
        return None, None
    _, precision, counts = precision_curve(claims)
    hits = np.round(precision * counts)
    positives, negatives = hits[-1], counts[-1] - hits[-1]
    new_hits, new_misses = np.diff(hits, prepend=0), np.diff(counts - hits, prepend=0)
    average_precision = float(new_hits @ precision / positives)
    pairs_in_order = new_misses @ (hits - new_hits / 2)  # a tie counts half
    return average_precision, float(pairs_in_order / (positives * negatives)) if negatives else None


def sums_at(k: int, *, hits: Flags, true_counts: Indices) -> Doubles:
    """Sum the rows' precision, recall and nDCG at k. A row without labels adds nothing.

    `hits` says, for each row's best labels in their order, whether they apply.
    """
    hits, true_counts = hits[:, :k], np.maximum(true_counts, 1)
    discounts = 1 / np.log2(np.arange(k) + 2)
    best_gains = np.cumsum(discounts)[np.minimum(true_counts, k) - 1]
    found, gains = hits.sum(axis=1), hits @ discounts[: hits.shape[1]]
    return np.array([each.sum() for each in (found / k, found / true_counts, gains / best_gains)])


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


def label_counts(flags: Flags) -> dict[int, int]:
    """Count the rows of each label that has any."""
    counts = np.count_nonzero(flags, axis=0)
    labels = np.flatnonzero(counts)
    return dict(zip(labels.tolist(), counts[labels].tolist(), strict=True))
