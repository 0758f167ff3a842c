"""Figures that compare scores with the true labels.

`scores` and `truth` are both [rows, labels]; `truth` and `chosen` are boolean. Where a row does
not say whether a label applies, both are false. `weights` say how much each row counts.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcnn.sequences import Doubles, Flags, Floats, Indices
from textcnn.task import SINGLE_LABEL, Task

CALIBRATION_BINS = 15
_FEWEST_ANSWERS = 10  # a precision reached on fewer is luck
_TINY = 1e-30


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


def _rows_with(flags: Flags, weights: Floats | None) -> Doubles:
    return np.asarray(flags.sum(axis=0) if weights is None else weights @ flags, np.float64)


def label_metrics(chosen: Flags, truth: Flags, weights: Floats | None = None) -> LabelMetrics:
    hits, given, true = (_rows_with(each, weights) for each in (chosen & truth, chosen, truth))
    return LabelMetrics(
        precision=hits / np.maximum(given, _TINY),
        recall=hits / np.maximum(true, _TINY),
        f1=2 * hits / np.maximum(given + true, _TINY),
        support=truth.sum(axis=0),
        present=given + true > 0,
    )


def micro_f1(chosen: Flags, truth: Flags, weights: Floats | None = None) -> float:
    hits, given, true = (_rows_with(each, weights) for each in (chosen & truth, chosen, truth))
    return float(2 * hits.sum() / max(given.sum() + true.sum(), _TINY))


def accuracy(chosen: Flags, truth: Flags, weights: Floats | None = None) -> float:
    return float(np.average(right_rows(chosen, truth), weights=weights))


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
    known = np.ones(scores.shape, bool) if known is None else known
    of_cells = None if weights is None else np.repeat(weights, known.sum(axis=1))
    return Claims(scores[known], truth[known], of_cells)


def reliability(claims: Claims) -> tuple[Doubles, Doubles, Doubles]:
    """Return the mean score, the share that came true, and the count of each non-empty bin."""
    weights = np.ones(len(claims.confidence)) if claims.weights is None else claims.weights
    bins = np.minimum((claims.confidence * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)
    counts = np.bincount(bins, weights).astype(np.float64)
    used = counts > 0
    mean_score, share = (np.bincount(bins, each * weights)[used] for each in claims[:2])
    return mean_score / counts[used], share / counts[used], counts[used]


def calibration_error(claims: Claims) -> float:
    mean_score, share, counts = reliability(claims)
    return float(np.average(np.abs(mean_score - share), weights=counts))


def precision_curve(claims: Claims) -> tuple[Floats, Doubles, Doubles]:
    """For each distinct score, highest first: it, and the precision and count at or above it."""
    order = np.argsort(-claims.confidence, kind="stable")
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


def ranking_figures(scores: Floats, truth: Flags) -> tuple[float | None, float | None]:
    """Return one label's average precision and ROC AUC, or None where the rows leave one open."""
    positives, negatives = int(truth.sum()), int((~truth).sum())
    if not positives:
        return None, None
    _, precision, counts = precision_curve(Claims(scores, truth))
    hits = np.round(precision * counts)
    new_hits, new_misses = np.diff(hits, prepend=0), np.diff(counts - hits, prepend=0)
    average_precision = float(new_hits @ precision / positives)
    pairs_in_order = new_misses @ (hits - new_hits / 2)  # a tie counts half
    return average_precision, float(pairs_in_order / (positives * negatives)) if negatives else None


@dataclass(frozen=True)
class AtRank:
    """Means over the rows. The last two leave out rows to which no label applies."""

    precision: float
    recall: float
    ndcg: float


def figures_at(k: int, *, hits: Flags, true_counts: Indices) -> AtRank:
    """`hits` says, for each row's best labels in their order, whether they apply."""
    hits, has_labels = hits[:, :k], true_counts > 0
    precision = float(hits.sum(axis=1).mean() / k)
    if not has_labels.any():
        return AtRank(precision, recall=0.0, ndcg=0.0)
    hits, true_counts = hits[has_labels], true_counts[has_labels]
    discounts = 1 / np.log2(np.arange(k) + 2)
    best_gains = np.cumsum(discounts)[np.minimum(true_counts, k) - 1]
    return AtRank(
        precision,
        recall=float(np.mean(hits.sum(axis=1) / true_counts)),
        ndcg=float(np.mean(hits @ discounts[: hits.shape[1]] / best_gains)),
    )


def baseline_accuracy(truth: Flags, weights: Floats | None = None) -> float:
    """Return the accuracy of always giving the commonest label, or set of labels."""
    _, answers = np.unique(np.packbits(truth, axis=1), axis=0, return_inverse=True)
    counts = np.bincount(answers.ravel(), weights)
    return float(counts.max() / counts.sum())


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


def summarize(
    claims: Claims, *, chosen: Flags, truth: Flags, weights: Floats | None = None
) -> Summary:
    share_right = accuracy(chosen, truth, weights)
    return Summary(
        rows=len(truth),
        accuracy=share_right,
        micro_f1=micro_f1(chosen, truth, weights),
        macro_f1=label_metrics(chosen, truth, weights).macro_f1,
        calibration_error=calibration_error(claims),
        accuracy_interval=wilson_interval(share_right, len(truth)),
    )
