"""A numeric model's evaluation, for the terminal and as a page."""

import numpy as np

from textcnn.evaluating.numeric import NumericEvaluation, NumericFigures, NumericSummary
from textcnn.explaining.attribution import attribute
from textcnn.reports.charts import LineChart, training_chart
from textcnn.reports.evaluation_page import Mistake, mistake_at
from textcnn.reports.figure_tables import TableCells
from textcnn.reports.rendering import render_fragment

_BINS = 10


def numeric_headlines(figures: NumericFigures) -> list[tuple[str, str, str]]:
    skipped = f"{figures.skipped_rows:,} more skipped" if figures.skipped_rows else ""
    low, high = figures.spearman_interval
    baseline = f"{figures.baseline_mae:.4g} by always answering the median"
    return [
        ("model", figures.name, f"digest {figures.digest[:12]}"),
        ("rows", f"{figures.rows:,}", skipped),
        ("Spearman", f"{figures.spearman:.3f}", f"95% interval {low:.3f} to {high:.3f}"),
        ("mean absolute error", f"{figures.mae:.4g}", baseline),
        ("root mean square error", f"{figures.rmse:.4g}", ""),
    ]


def numeric_tables(figures: NumericFigures) -> dict[str, TableCells]:
    found = {}
    if figures.by:
        found["Each group"] = _table("group", figures.by)
    if figures.against:
        found["Against the old model"] = _table("model", {"old": figures.against, "new": figures})
    return found


def _table(title: str, summaries: dict[str, NumericSummary]) -> TableCells:
    rows: TableCells = [
        [title, "Spearman", "mean absolute error", "root mean square error", "rows"]
    ]
    for name, each in summaries.items():
        errors = [f"{each.mae:.4g}", f"{each.rmse:.4g}"]
        rows.append([name or "(blank)", f"{each.spearman:.3f}", *errors, each.rows])
    return rows


def numeric_fragment(evaluation: NumericEvaluation, figures: NumericFigures, title: str) -> str:
    charts = {"True against predicted": _agreement_chart(evaluation)}
    if history := evaluation.engine.manifest.history:
        charts["Training"] = training_chart(history)
    return render_fragment(
        "evaluation.html",
        title=title,
        headlines=numeric_headlines(figures),
        charts=charts,
        matrix=None,
        tables=numeric_tables(figures),
        mistakes=_largest_errors(evaluation),
    )


def _agreement_chart(evaluation: NumericEvaluation) -> LineChart:
    """Cut the rows into tenths by their prediction, and draw each tenth's means."""
    predicted, truth = evaluation.predicted, evaluation.truth
    bins = np.array_split(np.argsort(predicted, kind="stable"), min(_BINS, len(predicted)))
    points = [(predicted[rows].mean(), truth[rows].mean()) for rows in bins]
    bounds = float(np.min(points)), float(np.max(points))
    return LineChart(
        {"": points},
        x_title="predicted",
        y_title="mean true value",
        x_range=bounds,
        y_range=bounds,
        diagonal=True,
    )


def _largest_errors(evaluation: NumericEvaluation) -> list[Mistake]:
    mistakes = []
    for error in evaluation.largest_errors:
        why = attribute(evaluation.engine, error.text, max_tokens=evaluation.max_tokens)
        labelled, predicted = f"{error.true:g}", f"{error.predicted:.4g}"
        mistakes.append(mistake_at(error.place, why, labelled=labelled, predicted=predicted))
    return mistakes
