"""Comparing two models on files without labels."""

from collections.abc import Sequence

from textcnn.data.examples import Place
from textcnn.evaluating.drift import Drift, DriftFigures
from textcnn.formats.opening.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import chunks_with_rows
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.surveying.columns import describe_columns, take_texts_of_each, text_columns
from textcnn.reports.figure_tables import TableCells
from textcnn.reports.measuring import Measured
from textcnn.reports.rendering import render_fragment

_LONGEST_EXAMPLE = 80


def measure_drift(
    drift: Drift, inputs: Sequence[Input], readings: list[ReadOptions], log: ReadingLog
) -> Measured:
    """`readings` are those of the new model, and of the old."""
    for input in inputs:
        columns: list[tuple[str, ...]] = []
        for chunk in chunks_with_rows(input, readings[0], log):
            if not columns:
                columns = [text_columns(chunk, options) for options in readings]
                log.announce(
                    chunk, *(describe_columns("text", it) for it in dict.fromkeys(columns))
                )
            new_texts, old_texts = map(list, take_texts_of_each(chunk, columns))
            drift.add(new_texts, old_texts, [Place(chunk.source, line) for line in chunk.lines])
    figures = drift.figures()
    headlines = [
        ("model", figures.name, f"digest {figures.digest[:12]}"),
        ("against", figures.against["name"], f"digest {figures.against['digest'][:12]}"),
        ("rows", f"{figures.rows:,}", "without labels, so neither model is judged"),
        ("changed answers", f"{figures.changed:.1%}", f"{figures.changed_rows:,} rows"),
    ]
    tables = {"The answers that change": _table(figures)} if figures.changes else {}

    def fragment(title: str) -> str:
        return render_fragment(
            "evaluation.html",
            title=title,
            headlines=headlines,
            charts={},
            matrix=None,
            tables=tables,
            mistakes=[],
        )

    return Measured(figures, None, headlines, tables, fragment)


def _table(figures: DriftFigures) -> TableCells:
    rows: TableCells = [["old → new", "rows", "for example"]]
    for change in figures.changes:
        example = " ".join(change.examples[0].text[:_LONGEST_EXAMPLE].split())
        rows.append([f"{change.old} → {change.new}", change.rows, example])
    return rows
