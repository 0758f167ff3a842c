"""A numeric model's predictions beside the true values, and the figures that compare them."""

import math
from array import array
from collections import defaultdict
from dataclasses import asdict, dataclass

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.sequences import Doubles, Floats, Indices
from textcnn.evaluating.evaluation import MOST_MISTAKES
from textcnn.inference.engine import Engine


@dataclass(frozen=True)
class NumericSummary:
    rows: int
    spearman: float  # 0 where either side is constant
    spearman_interval: tuple[float, float]
    mae: float
    rmse: float
    baseline_mae: float  # of always answering the median


@dataclass(frozen=True)
class NumericFigures(NumericSummary):
    """The fields are the keys of `evaluate --json`."""

    name: str
    digest: str
    skipped_rows: int
    by: dict[str, NumericSummary] | None = None
    against: NumericSummary | None = None


@dataclass(frozen=True)
class WrongNumber:
    predicted: float
    true: float
    text: str
    place: str


class NumericEvaluation:
    """It keeps each row's numbers, which their ranks need, and the texts of the worst few."""

    def __init__(self, engine: Engine, rows: int, max_tokens: int | None) -> None:
        self.engine, self.max_tokens = engine, max_tokens
        self.predicted, self.truth = np.zeros((2, rows))
        self.largest_errors: list[WrongNumber] = []
        self._weights, self._filled = np.ones(rows, np.float32), 0
        self._rows_of_group = defaultdict[str, "array[int]"](lambda: array("q"))

    def add(self, examples: Examples, groups: list[str]) -> None:
        rows = slice(self._filled, self._filled + len(examples))
        predicted = self.engine.score(examples.texts, self.max_tokens)[:, 0].astype(np.float64)
        truth = examples.values()
        self.predicted[rows], self.truth[rows] = predicted, truth
        self._weights[rows], self._filled = examples.weights or 1, rows.stop
        for row, group in enumerate(groups, rows.start):
            self._rows_of_group[group].append(row)
        for row in np.argsort(-np.abs(predicted - truth), kind="stable")[:MOST_MISTAKES].tolist():
            place = examples.place_of(row)
            self.largest_errors.append(
                WrongNumber(predicted[row], truth[row], examples.texts[row], place)
            )
        self.largest_errors.sort(key=lambda each: -abs(each.predicted - each.true))
        del self.largest_errors[MOST_MISTAKES:]

    def summary(self, rows: slice | Indices = slice(None)) -> NumericSummary:
        return summarize_numbers(
            self.predicted[rows], truth=self.truth[rows], weights=self._weights[rows]
        )

    def by_group(self) -> dict[str, NumericSummary]:
        groups = sorted(self._rows_of_group.items())
        return {group: self.summary(np.array(rows)) for group, rows in groups}


def compute_numeric_figures(
    evaluation: NumericEvaluation, *, skipped_rows: int, old: NumericEvaluation | None = None
) -> NumericFigures:
    return NumericFigures(
        **asdict(evaluation.summary()),
        name=evaluation.engine.file.model_name,
        digest=evaluation.engine.file.digest,
        skipped_rows=skipped_rows,
        by=evaluation.by_group() or None,
        against=old.summary() if old else None,
    )


def summarize_numbers(
    predicted: Doubles, *, truth: Doubles, weights: Floats | None = None
) -> NumericSummary:
    errors, correlation = predicted - truth, spearman(predicted, truth)
    return NumericSummary(
        rows=len(truth),
        spearman=correlation,
        spearman_interval=spearman_interval(correlation, len(truth)),
        mae=float(np.average(np.abs(errors), weights=weights)),
        rmse=math.sqrt(np.average(np.square(errors), weights=weights)),
        baseline_mae=float(np.average(np.abs(truth - np.median(truth)), weights=weights)),
    )


def spearman(first: Doubles, second: Doubles) -> float:
    if not np.ptp(first) or not np.ptp(second):
        return 0.0
    return float(np.corrcoef(mean_ranks(first), mean_ranks(second))[0, 1])


def mean_ranks(values: Doubles) -> Doubles:
    """Rank from 1. Equal values share the mean of their ranks."""
    _, distinct, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Doubles = np.cumsum(counts) - (counts - 1) / 2
    return ranks[distinct]


def spearman_interval(correlation: float, rows: int) -> tuple[float, float]:
    """Return the 95% interval, by Fisher's transformation with Bonett and Wright's variance."""
    if rows <= 3:
        return -1.0, 1.0
    centre = math.atanh(np.clip(correlation, -0.999999, 0.999999))
    spread = 1.959964 * math.sqrt((1 + correlation**2 / 2) / (rows - 3))
    return math.tanh(centre - spread), math.tanh(centre + spread)
