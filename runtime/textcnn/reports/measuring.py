"""Measuring a model on labelled rows, a few at a time, for `evaluate` and `Model.evaluate`."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from textcnn.data.examples import Examples
from textcnn.data.labels import label_name, listed
from textcnn.data.sequences import row_slices
from textcnn.data.task import NUMERIC
from textcnn.evaluating.cautions import cautions, unmeasured
from textcnn.evaluating.drift import DriftFigures
from textcnn.evaluating.evaluation import Changes, Evaluation
from textcnn.evaluating.figures import Figures, compute_figures
from textcnn.evaluating.marking import Marker
from textcnn.evaluating.numeric import NumericEvaluation, NumericFigures, compute_numeric_figures
from textcnn.formats.examples_reader import LabelledFile, read_examples
from textcnn.formats.labels.blocks import LabelledBlock
from textcnn.formats.opening.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.inference.engine import Engine
from textcnn.reports.evaluation_page import evaluation_fragment
from textcnn.reports.figure_tables import TableCells, headlines, tables
from textcnn.reports.numeric_report import numeric_fragment, numeric_headlines, numeric_tables
from textcnn.reports.terminal import SCREENFUL


@dataclass(frozen=True)
class Measured:
    figures: Figures | NumericFigures | DriftFigures
    old_figures: Figures | NumericFigures | None
    headlines: list[tuple[str, str, str]]
    tables: dict[str, TableCells]
    fragment: Callable[[str], str]  # takes the title
    warnings: Sequence[str] = ()  # of what the figures hide
    remarks: Sequence[str] = ()


def measure(
    rows: LabelledFile, engines: list[Engine], *, max_tokens: int | None, min_score: float | None
) -> Measured:
    """`engines` holds the model, and then any older one."""
    if engines[0].manifest.task == NUMERIC:
        return _measure_numbers(rows, engines, max_tokens=max_tokens)
    markers = [
        Marker(each, rows.label_counts, min_score=min_score, max_tokens=max_tokens)
        for each in engines
    ]
    new, *older = (Evaluation(marker, rows.rows) for marker in markers)
    changes = Changes()
    for block in in_slices(rows, max(len(marker.names) for marker in markers)):
        marked = new.marker.marked(block.examples)
        new.add(marked, block.groups)
        for old in older:
            before = old.marker.marked(_as_the_old_model_reads(block))
            old.add(before, groups=[])
            changes.add(new=marked, old=before)
    against = (older[0], changes) if older else None
    figures = compute_figures(new, skipped_rows=rows.skipped.total(), against=against)
    warnings, remarks = _what_the_figures_hide(new, list(rows.label_counts))
    return Measured(
        figures,
        old_figures=compute_figures(older[0], skipped_rows=0) if older else None,
        headlines=headlines(figures, new.marker.task),
        tables=tables(figures, weakest_first=len(figures.per_label) > SCREENFUL),
        fragment=partial(evaluation_fragment, new, figures),
        warnings=warnings,
        remarks=remarks,
    )


def _measure_numbers(
    rows: LabelledFile, engines: list[Engine], *, max_tokens: int | None
) -> Measured:
    new, *older = (NumericEvaluation(engine, rows.rows, max_tokens) for engine in engines)
    for block in rows:
        new.add(block.examples, block.groups)
        for old in older:
            old.add(_as_the_old_model_reads(block), groups=[])
    figures = compute_numeric_figures(
        new, skipped_rows=rows.skipped.total(), old=older[0] if older else None
    )
    return Measured(
        figures,
        old_figures=compute_numeric_figures(older[0], skipped_rows=0) if older else None,
        headlines=numeric_headlines(figures),
        tables=numeric_tables(figures),
        fragment=partial(numeric_fragment, new, figures),
    )


def _what_the_figures_hide(
    evaluation: Evaluation, given_names: list[str]
) -> tuple[list[str], list[str]]:
    """Return warnings, and remarks."""
    file, tally = evaluation.engine.file, evaluation.tally
    names = list(map(label_name, file.manifest.labels))
    if evaluation.marker.knows_a_label:
        return cautions(tally, names), unmeasured(tally, names)
    other_model = (
        f"the rows' labels ({listed(given_names, most=5)}) are none of those of the model "
        f'"{file.model_name}" ({listed(names, most=5)}). Give the right model with -m'
    )
    return [other_model], []


def _as_the_old_model_reads(block: LabelledBlock) -> Examples:
    return replace(block.examples, texts=block.other_texts)


def in_slices(file: LabelledFile, labels: int) -> Iterator[LabelledBlock]:
    for block in file:
        for rows in row_slices(len(block.examples), labels):
            examples = block.examples.take(range(len(block.examples))[rows])
            yield LabelledBlock(examples, block.groups[rows], [], block.other_texts[rows])


def read_for_measuring(
    inputs: Sequence[Input],
    options: ReadOptions,
    log: ReadingLog,
    *,
    engine: Engine,
    old_engine: Engine | None = None,
    group_by: str | None = None,
) -> LabelledFile:
    return read_examples(
        inputs,
        options.for_model(engine.manifest),
        log,
        group_by=group_by,
        other_columns=old_engine.manifest.text_columns if old_engine else (),
        working_folder=Path(tempfile.gettempdir()),
    )
