"""`textcnn evaluate`."""

from pathlib import Path

import click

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
from textcnn.data.task import NUMERIC
from textcnn.errors import InputError, TextCNNError
from textcnn.evaluating.drift import Drift
from textcnn.evaluating.requirements import parse_requirement
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import files_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.surveying.columns import NoLabelColumnError
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import load_engine
from textcnn.model_file.archive import model_paths
from textcnn.model_file.records import to_json_value
from textcnn.prediction import thresholds_for
from textcnn.reports.drift_report import measure_drift
from textcnn.reports.measuring import Measured, measure, read_for_measuring
from textcnn.reports.rendering import render_page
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
    help="Exit with 1 unless this holds, as 'spam.recall>=0.8' or, with --against, "
    "'accuracy>=old-0.01'.",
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
    """Measure a model on labelled rows. With --against, texts without labels will do.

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
        requirements = [
            parse_requirement(each, engine.manifest, has_old=bool(against)) for each in require
        ]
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
    engines = [engine, old_engine] if old_engine else [engine]
    with reading_with_rejects(rejects, force=force) as log:
        try:
            rows = read_for_measuring(
                inputs, read, log, engine=engine, old_engine=old_engine, group_by=by
            )
        except NoLabelColumnError:
            if by or not (old_engine and all(each.rereadable for each in inputs)):
                raise
            tell("found no labels, so only the two models' answers are compared")
            log.rejects = log.rejects and []  # the rows are read again
            drift = Drift(engine, old_engine, min_score=min_score, max_tokens=max_tokens)
            readings = [read.for_model(each.manifest) for each in engines]
            report = measure_drift(drift, inputs, readings, log)
        else:
            report = measure(rows, engines, max_tokens=max_tokens, min_score=min_score)
    for warning in report.warnings:
        warn(warning)
    for remark in report.remarks:
        tell(remark)
    if output:
        data_names = ", ".join(location_of(name).name for name in data[:3])
        title = f"{Path(engine.file.name).name} on {data_names}"
        write_file(output, render_page(report.fragment(title), title=title).encode(), force=force)
        chat(f"wrote {output}")
    if as_json:
        print_json(to_json_value(report.figures))
    else:
        _print_report(report)
    outcomes = (each.failure(report.figures, report.old_figures) for each in requirements)
    if failures := list(filter(None, outcomes)):
        raise TextCNNError("\n  ".join([f"{len(failures)} requirement(s) failed:", *failures]))
    if requirements:
        tell(f"all {len(requirements)} requirement(s) are met")


def _print_report(report: Measured) -> None:
    click.echo(aligned(report.headlines, left=(0, 2)))
    for title, table in report.tables.items():
        click.echo(f"\n{title}\n{aligned(table[: SCREENFUL + 1])}")
        if (more := len(table) - SCREENFUL - 1) > 0:
            click.echo(f"and {more:,} more, which --json and the report (-o) hold")
