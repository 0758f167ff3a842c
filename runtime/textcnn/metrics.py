"""Figures that compare scores with the true labels.

`scores` and `truth` are both [rows, labels]; `truth` and `chosen` are boolean.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textcnn.sequences import Floats

Flags = NDArray[np.bool_]
Figures = NDArray[np.float64]
CALIBRATION_BINS = 15


@dataclass(frozen=True)
class LabelFigures:
    """One value for each label."""

    precision: Figures
    recall: Figures
    f1: Figures
    support: NDArray[np.int64]
    present: Flags  # true or predicted at least once, and so part of the macro average

    @property
    def macro_f1(self) -> float:
        return float(self.f1[self.present].mean()) if self.present.any() else 0.0


def label_figures(chosen: Flags, truth: Flags) -> LabelFigures:
    hits, predicted, support = (chosen & truth).sum(0), chosen.sum(0), truth.sum(0)
    return LabelFigures(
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


def claims(scores: Floats, truth: Flags, multi_label: bool) -> tuple[Floats, Flags]:
    """Return the scores that a user acts on, and whether each came true.

    That is a row's best score or, with several labels a row, every score.
    """
    if multi_label:
        return scores.ravel(), truth.ravel()
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    return scores[rows, best], truth[rows, best]


def reliability(confidence: Floats, came_true: Flags) -> tuple[Figures, Figures, Figures]:
    """Return the mean score, the share that came true, and the count of each non-empty bin."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)
    counts = np.bincount(bins).astype(np.float64)
    used = counts > 0
    mean_score, share = (
        np.bincount(bins, each)[used] / counts[used] for each in (confidence, came_true)
    )
    return mean_score, share, counts[used]


def calibration_error(confidence: Floats, came_true: Flags) -> float:
    mean_score, share, counts = reliability(confidence, came_true)
    return float(np.average(np.abs(mean_score - share), weights=counts))


def precision_curve(confidence: Floats, came_true: Flags) -> tuple[Floats, Figures, Figures]:
    """For each distinct score, highest first: it, and the precision and count at or above it."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    counts = (ends + 1).astype(np.float64)
    return ranked[ends], np.cumsum(came_true[order])[ends] / counts, counts


def summary(scores: Floats, chosen: Flags, truth: Flags, multi_label: bool) -> dict[str, float]:
    return {
        "rows": len(truth),
        "accuracy": float(right_rows(chosen, truth).mean()),
        "micro_f1": micro_f1(chosen, truth),
        "macro_f1": label_figures(chosen, truth).macro_f1,
        "calibration_error": calibration_error(*claims(scores, truth, multi_label)),
    }
