"""The evaluation report: one HTML file that opens offline."""

import math
from dataclasses import dataclass

from textcnn.evaluating.confusion import NO_LABEL, Confusion
from textcnn.evaluating.evaluation import Evaluation, WrongAnswer
from textcnn.evaluating.figures import Figures
from textcnn.explaining.attribution import Attribution, attribute
from textcnn.reports.charts import (
    LineChart,
    coverage_chart,
    precision_recall_chart,
    reliability_chart,
    training_chart,
)
from textcnn.reports.figure_tables import headlines, tables
from textcnn.reports.rendering import render_fragment
from textcnn.reports.shading import SHADES, shaded

_MOST_CONFUSIONS = 12
_MOST_CURVES = 12
_MOST_MATRIX_LABELS = 250
_LONGEST_SHADED = 20_000


@dataclass(frozen=True)
class _Matrix:
    names: list[str]
    cells: list[list[tuple[int, int]]]  # count and shade
    is_cut: bool


@dataclass(frozen=True)
class Mistake:
    labelled: str
    predicted: str
    score: float | None
    stretches: list[tuple[str, int]]
    place: str
    because: str


def evaluation_fragment(evaluation: Evaluation, figures: Figures, title: str) -> str:
    confusion = evaluation.confusion
    commonest = confusion.commonest(_MOST_CONFUSIONS)
    return render_fragment(
        "evaluation.html",
        title=title,
        headlines=headlines(figures, evaluation.marker.task),
        charts=_charts(evaluation),
        curves=_curves(evaluation, figures),
        matrix=_matrix(confusion),
        confusions=[(f"{true} → {given}", rows) for true, given, rows in commonest],
        tables=tables(figures),
        mistakes=[_mistake(evaluation, each) for each in evaluation.surest_mistakes],
    )


def _charts(evaluation: Evaluation) -> dict[str, LineChart]:
    charts = {
        "Reliability": reliability_chart(evaluation),
        "Precision against coverage": coverage_chart(evaluation),
    }
    if history := evaluation.engine.manifest.history:
        charts["Training"] = training_chart(history)
    return charts


def _curves(evaluation: Evaluation, figures: Figures) -> dict[str, LineChart]:
    manifest, names = evaluation.engine.manifest, evaluation.names
    own = manifest.own_thresholds or [None] * len(manifest.labels)
    ranks = {
        at: (own[at] is None, average_precision)
        for at in range(len(manifest.labels))
        if (average_precision := figures.per_label[names[at]].average_precision) is not None
    }
    shown = sorted(ranks, key=ranks.__getitem__)[:_MOST_CURVES]
    return {names[at]: precision_recall_chart(evaluation, at) for at in shown}


def _matrix(confusion: Confusion) -> _Matrix:
    used = confusion.most_confused()
    shown = sorted(used[:_MOST_MATRIX_LABELS])
    totals = confusion.totals()

    def cell(true: int, given: int) -> tuple[int, int]:
        count = confusion.counts[true, given]
        shade = math.ceil(SHADES * (count / max(totals[true], 1)) ** 0.5)
        return count, shade if true == given else -shade

    return _Matrix(
        names=[confusion.names[label] for label in shown],
        cells=[[cell(true, given) for given in shown] for true in shown],
        is_cut=len(shown) < len(used),
    )


def _mistake(evaluation: Evaluation, wrong: WrongAnswer) -> Mistake:
    engine, names = evaluation.engine, evaluation.names
    label, max_tokens = engine.manifest.labels[wrong.given], evaluation.marker.max_tokens
    return mistake_at(
        wrong.place,
        attribute(engine, wrong.text, label=label, max_tokens=max_tokens),
        labelled=", ".join(names[at] for at in wrong.true) or NO_LABEL,
        predicted=names[wrong.given],
        score=wrong.score,
    )


def mistake_at(
    place: str, why: Attribution, *, labelled: str, predicted: str, score: float | None = None
) -> Mistake:
    is_short = len(why.text) <= _LONGEST_SHADED
    return Mistake(
        labelled,
        predicted,
        score=score,
        stretches=list(shaded(why)) if is_short else [(why.text[:2000] + "…", 0)],
        place=place,
        because=" | ".join(map(why.words_of, why.phrases())),
    )
