"""The evaluation report: one HTML file that opens offline."""

import math
from dataclasses import dataclass

import numpy as np

from textcnn.evaluating.confusion import NO_LABEL, Confusion, count_confusions
from textcnn.evaluating.evaluation import Evaluation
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
from textcnn.reports.rendering import render_fragment, render_page
from textcnn.reports.shading import SHADES, shaded

MOST_MISTAKES = 25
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


def evaluation_page(evaluation: Evaluation, figures: Figures, title: str) -> str:
    confusion = count_confusions(evaluation)
    commonest = confusion.commonest(_MOST_CONFUSIONS)
    content = render_fragment(
        "evaluation.html",
        title=title,
        headlines=headlines(figures, evaluation.task),
        charts=_charts(evaluation),
        curves=_curves(evaluation, figures),
        matrix=_matrix(confusion),
        confusions=[(f"{true} → {given}", rows) for true, given, rows in commonest],
        tables=tables(figures),
        mistakes=_confident_mistakes(evaluation),
    )
    return render_page(content, title=title)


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


def _confident_mistakes(evaluation: Evaluation) -> list[Mistake]:
    wrong_scores = np.where(evaluation.chosen & ~evaluation.truth, evaluation.scores, 0)
    confidence = wrong_scores.max(axis=1)
    count = min(MOST_MISTAKES, np.count_nonzero(confidence))
    rows = np.argsort(-confidence, kind="stable")[:count].tolist()
    return [_mistake(evaluation, row, given=int(wrong_scores[row].argmax())) for row in rows]


def _mistake(evaluation: Evaluation, row: int, given: int) -> Mistake:
    engine, text = evaluation.engine, evaluation.examples.texts[row]
    label = engine.manifest.labels[given]
    why = attribute(engine, text, label=label, max_tokens=evaluation.max_tokens)
    true_names = [evaluation.names[at] for at in np.flatnonzero(evaluation.truth[row])]
    return mistake_at(
        evaluation.examples.place_of(row),
        why,
        labelled=", ".join(true_names) or NO_LABEL,
        predicted=evaluation.names[given],
        score=float(evaluation.scores[row, given]),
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
