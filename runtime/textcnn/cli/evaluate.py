"""`textcnn evaluate`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from textcnn.cli.labelled_rows import in_slices, read_for_measuring
from textcnn.cli.locations import LOCATION, MODEL
from textcnn.cli.options import (
    backend_option,
    chat,
    check_min_score,
    force_option,
    json_option,
    max_tokens_option,
    min_score_option,
    model_option,
    print_json,
    tell,
    warn,
)
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.data.examples import Examples
from textcnn.data.labels import label_name, listed
from textcnn.data.task import NUMERIC
from textcnn.errors import InputError, TextCNNError
from textcnn.evaluating.cautions import cautions, unmeasured
from textcnn.evaluating.evaluation import Changes, Evaluation
from textcnn.evaluating.figures import Figures, compute_figures
from textcnn.evaluating.marking import Marker
from textcnn.evaluating.numeric import NumericEvaluation, NumericFigures, compute_numeric_figures
from textcnn.evaluating.requirements import parse_requirement
from textcnn.formats.examples_reader import LabelledFile
from textcnn.formats.labels.blocks import LabelledBlock
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import files_of
from textcnn.formats.options import ReadOptions
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import Engine, load_engine
from textcnn.model_file.archive import model_paths
from textcnn.model_file.records import to_json_value
from textcnn.prediction import thresholds_for
from textcnn.reports.evaluation_page import evaluation_page
from textcnn.reports.figure_tables import TableCells, headlines, tables
from textcnn.reports.numeric_report import numeric_headlines, numeric_page, numeric_tables
from textcnn.reports.terminal import SCREENFUL, aligned, printable
from textcnn.storage.output_file import check_apart, check_writable, write_file
from textcnn.storage.remote.path import Location, location_of


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@model_option
@backend_option
@click.option("--by", metavar="COLUMN", help="Split the figures by this column.")
@click.option(
    "--against",
    type=MODEL,
    metavar="MODEL",
    help="Show the gains and losses over an older model.",
)
@click.option(
    "--require",
    multiple=True,
    metavar="CONDITION",
    help="Exit with 1 unless this holds, as 'accuracy>=0.9' or 'spam.recall>=0.8'.",
)
@click.option("-o", "--output", type=LOCATION, metavar="REPORT.html", help="Also write a report.")
@min_score_option
@max_tokens_option
@json_option
@rejects_option
@force_option
@reads_data(labels=True)
def evaluate(
    data: tuple[str, ...],
    model: Location | None,
    backend: BackendChoice,
    by: str | None,
    against: Location | None,
    require: tuple[str, ...],
    output: Location | None,
    min_score: float | None,
    max_tokens: int | None,
    as_json: bool,
    rejects: Location | None,
    force: bool,
    read: ReadOptions,
) -> None:
    """Measure a model on labelled rows.

    \b
    Example:
      textcnn evaluate held-out.csv -m tickets.textcnn -o report.html
    """
    if output:
        if output.suffix.lower() not in (".html", ".htm"):
            raise click.BadParameter("the report's name must end in .html", param_hint="-o")
        check_writable(output, force)
    engine = load_engine(model, backend=backend)
    try:
        requirements = [parse_requirement(each, engine.manifest) for each in require]
    except ValueError as error:
        raise click.BadParameter(printable(str(error)), param_hint="--require") from error
    old_engine = load_engine(against, backend=backend) if against else None
    inputs = find_inputs(data, read)
    check_apart(
        [output, rejects], inputs=files_of(inputs) + model_paths(model) + model_paths(against)
    )
    check_min_score(min_score, engine.manifest)
    is_numeric = engine.manifest.task == NUMERIC
    if old_engine and is_numeric != (old_engine.manifest.task == NUMERIC):
        raise InputError(f"{against}: one model predicts a number, and the other labels.")
    thresholds_for(engine.manifest, min_score)
    with reading_with_rejects(rejects, force=force) as log:
        rows = read_for_measuring(
            inputs, read, log, engine=engine, old_engine=old_engine, group_by=by
        )
    engines = [engine, old_engine] if old_engine else [engine]
    if is_numeric:
        report = _numeric_report(rows, engines, max_tokens=max_tokens)
    else:
        report = _report(rows, engines, max_tokens=max_tokens, min_score=min_score)
    if output:
        data_names = ", ".join(location_of(name).name for name in data[:3])
        write_file(
            output,
            report.page(f"{Path(engine.file.name).name} on {data_names}").encode(),
            force=force,
        )
        chat(f"wrote {output}")
    if as_json:
        print_json(to_json_value(report.figures))
    else:
        _print_report(report)
    if failures := [failure for each in requirements if (failure := each.failure(report.figures))]:
        raise TextCNNError("\n  ".join([f"{len(failures)} requirement(s) failed:", *failures]))
    if requirements:
        tell(f"all {len(requirements)} requirement(s) are met")


def _print_report(report: "_Report") -> None:
    click.echo(aligned(report.headlines, left=(0, 2)))
    for title, table in report.tables.items():
        click.echo(f"\n{title}\n{aligned(table[: SCREENFUL + 1])}")
        if (more := len(table) - SCREENFUL - 1) > 0:
            click.echo(f"and {more:,} more, which --json and the report (-o) hold")


@dataclass(frozen=True)
class _Report:
    figures: Figures | NumericFigures
    headlines: list[tuple[str, str, str]]
    tables: dict[str, TableCells]
    page: Callable[[str], str]  # takes the title


def _say_what_the_figures_hide(evaluation: Evaluation, given_names: list[str]) -> None:
    file, tally = evaluation.engine.file, evaluation.tally
    names = list(map(label_name, file.manifest.labels))
    if not evaluation.marker.knows_a_label:
        warn(
            f"the rows' labels ({listed(given_names, most=5)}) are none of those of the model "
            f'"{file.model_name}" ({listed(names, most=5)}). Give the right model with -m'
        )
        return
    for caution in cautions(tally, names):
        warn(caution)
    for remark in unmeasured(tally, names):
        tell(remark)


def _as_the_old_model_reads(block: LabelledBlock) -> Examples:
    return replace(block.examples, texts=block.other_texts)


def _report(
    rows: LabelledFile, engines: list[Engine], *, max_tokens: int | None, min_score: float | None
) -> _Report:
    """`engines` holds the model, and then any older one."""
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
    _say_what_the_figures_hide(new, list(rows.label_counts))
    page = partial(evaluation_page, new, figures)
    shown = tables(figures, weakest_first=len(figures.per_label) > SCREENFUL)
    return _Report(figures, headlines(figures, new.marker.task), shown, page)


def _numeric_report(
    rows: LabelledFile, engines: list[Engine], *, max_tokens: int | None
) -> _Report:
    new, *older = (NumericEvaluation(engine, rows.rows, max_tokens) for engine in engines)
    for block in rows:
        new.add(block.examples, block.groups)
        for old in older:
            old.add(_as_the_old_model_reads(block), groups=[])
    figures = compute_numeric_figures(
        new, skipped_rows=rows.skipped.total(), old=older[0] if older else None
    )
    page = partial(numeric_page, new, figures)
    return _Report(figures, numeric_headlines(figures), numeric_tables(figures), page)
