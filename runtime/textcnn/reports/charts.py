"""Small line charts, which `templates/parts.html` draws."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.data.task import MULTI_LABEL
from textcnn.evaluating import metrics
from textcnn.evaluating.evaluation import Evaluation
from textcnn.model_file.provenance import Epoch

_FEWEST_IN_A_BIN = 5  # the share of fewer rows is noise, and would dominate the diagram
_CURVE_POINTS = 300


@dataclass(frozen=True)
class LineChart:
    WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 315, 250, 50, 14, 22, 40

    lines: Mapping[str, Sequence[tuple[float, float]]]
    x_title: str
    y_title: str
    x_range: tuple[float, float] = (0, 1)
    y_range: tuple[float, float] = (0, 1)
    diagonal: bool = False
    mark: tuple[float, float] | None = None

    def across(self, x: float) -> float:
        span = self.WIDTH - self.LEFT - self.RIGHT
        return round(self.LEFT + _share(x, self.x_range) * span, 1)

    def down(self, y: float) -> float:
        span = self.HEIGHT - self.TOP - self.BOTTOM
        return round(self.HEIGHT - self.BOTTOM - _share(y, self.y_range) * span, 1)

    def ticks(self) -> list[tuple[float, float]]:
        return list(zip(np.linspace(*self.x_range, 5), np.linspace(*self.y_range, 5), strict=True))


def _share(value: float, bounds: tuple[float, float]) -> float:
    low, high = bounds
    return (value - low) / (high - low or 1)


def reliability_chart(evaluation: Evaluation) -> LineChart:
    mean_score, share, counts = metrics.reliability(evaluation.tally.calibration_bins)
    telling = counts >= min(_FEWEST_IN_A_BIN, counts.max())
    points = list(zip(mean_score[telling], share[telling], strict=True))
    return LineChart({"": points}, x_title="score", y_title="share right", diagonal=True)


def coverage_chart(evaluation: Evaluation) -> LineChart:
    has_tags, best = evaluation.marker.task == MULTI_LABEL, evaluation.best_scores.claims()
    cuts, precision, _ = metrics.precision_curve(
        evaluation.label_scores.claims() if has_tags else best
    )
    # With several labels a row, nearly all scores are low, and the curve is in the highest few.
    spacing = np.linspace(0, 1, _CURVE_POINTS) ** (3 if has_tags else 1)
    picked = np.unique((spacing * (len(cuts) - 1)).astype(int))
    best_scores, _, rows = metrics.precision_curve(best)
    coverage = np.append(0, rows)[np.searchsorted(-best_scores, -cuts[picked], "right")] / rows[-1]
    points = list(zip(coverage.tolist(), precision[picked].tolist(), strict=True))
    until_all_answered = points[: np.searchsorted(coverage, 1) + 1]
    lowest = min(y for _, y in until_all_answered)
    return LineChart(
        {"": until_all_answered},
        x_title="share of rows answered",
        y_title="precision",
        y_range=(min(math.floor(lowest * 5) / 5, 0.8), 1),
    )


def precision_recall_chart(evaluation: Evaluation, label: int) -> LineChart:
    """The mark is where the model's own answers stand."""
    tally = evaluation.tally
    _, precision, counts = metrics.precision_curve(evaluation.label_scores.claims(label))
    recall = np.round(precision * counts) / tally.support[label]
    picked = np.unique(np.searchsorted(recall, np.linspace(0, 1, _CURVE_POINTS)))
    points = list(zip(recall[picked].tolist(), precision[picked].tolist(), strict=True))
    return LineChart(
        {f"in use: {_rule_in_use(evaluation, label)}": points},
        x_title="recall",
        y_title="precision",
        mark=(tally.recall(label), tally.precision(label)),
    )


def _rule_in_use(evaluation: Evaluation, label: int) -> str:
    thresholds = evaluation.marker.thresholds
    usual, own = thresholds.usual[label], thresholds.own[label] if thresholds.own else None
    if own is not None or evaluation.marker.task == MULTI_LABEL:
        return f"threshold {usual if own is None else own:.3g}"
    return "the best label" + f", from {usual:.3g}" * bool(usual)


def training_chart(history: Sequence[Epoch]) -> LineChart:
    lines = {
        "training": [(at, epoch.train_loss) for at, epoch in enumerate(history, 1)],
        "validation": [(at, epoch.valid_loss) for at, epoch in enumerate(history, 1)],
    }
    highest = max(loss for points in lines.values() for _, loss in points)
    last_tick = math.ceil(len(history) / 4) * 4
    return LineChart(
        lines, x_title="epoch", y_title="loss", x_range=(0, last_tick), y_range=(0, highest)
    )
