"""A numeric model's predictions beside the true values, and the figures that compare them."""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass

import numpy as np

from textcnn.engine import Engine
from textcnn.examples import Examples
from textcnn.sequences import Doubles, Floats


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
class NumericEvaluation:
    engine: Engine
    examples: Examples
    predicted: Doubles
    truth: Doubles
    max_tokens: int | None

    def summary(self, rows: slice | list[int] = slice(None)) -> NumericSummary:
        weights = np.array(self.examples.weights or [1] * len(self.truth), np.float32)
        return summarize_numbers(
            self.predicted[rows], truth=self.truth[rows], weights=weights[rows]
        )


def evaluate_numbers(
    engine: Engine, examples: Examples, *, max_tokens: int | None
) -> NumericEvaluation:
    predicted = engine.score(examples.texts, max_tokens)[:, 0].astype(np.float64)
    return NumericEvaluation(
        engine, examples, predicted=predicted, truth=examples.values(), max_tokens=max_tokens
    )


def compute_numeric_figures(
    evaluation: NumericEvaluation,
    *,
    skipped_rows: int,
    groups: list[str] | None = None,
    old: NumericEvaluation | None = None,
) -> NumericFigures:
    rows_of = defaultdict(list)
    for row, group in enumerate(groups or ()):
        rows_of[group].append(row)
    by_group = {group: evaluation.summary(rows) for group, rows in sorted(rows_of.items())}
    return NumericFigures(
        **asdict(evaluation.summary()),
        name=evaluation.engine.file.model_name,
        digest=evaluation.engine.file.digest(),
        skipped_rows=skipped_rows,
        by=by_group or None,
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
