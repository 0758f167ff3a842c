"""`textcnn evaluate`."""

from functools import partial
from pathlib import Path

import click

from textcnn.backends.choice import BackendChoice
from textcnn.cli.options import (
    FILE,
    backend_option,
    chat,
    force_option,
    json_option,
    max_tokens_option,
    min_score_option,
    model_option,
    print_json,
)
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.engine import load_engine
from textcnn.evaluating import evaluation
from textcnn.evaluating.figures import compute_figures
from textcnn.formats.examples_reader import read_examples
from textcnn.formats.inputs import files_of
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.model_file.archive import model_paths
from textcnn.model_file.records import to_json_value
from textcnn.output_file import check_apart, check_writable, write_file
from textcnn.reports.evaluation_page import evaluation_page
from textcnn.reports.figure_tables import headlines, tables
from textcnn.reports.terminal import aligned


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@model_option
@backend_option
@click.option("--by", metavar="COLUMN", help="Split the figures by this column.")
@click.option(
    "--against", type=FILE, metavar="MODEL", help="Show the gains and losses over an older model."
)
@click.option("-o", "--output", type=FILE, metavar="REPORT.html", help="Also write a report.")
@min_score_option
@max_tokens_option
@json_option
@rejects_option
@force_option
@reads_data(labels=True)
def evaluate(
    data: tuple[str, ...],
    model: Path | None,
    backend: BackendChoice,
    by: str | None,
    against: Path | None,
    output: Path | None,
    min_score: float | None,
    max_tokens: int | None,
    as_json: bool,
    rejects: Path | None,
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
    old_engine = load_engine(against, backend=backend) if against else None
    inputs = find_inputs(data, read)
    check_apart(
        [output, rejects], inputs=files_of(inputs) + model_paths(model) + model_paths(against)
    )
    with reading_with_rejects(rejects, force=force) as log:
        rows = read_examples(inputs, read.for_model(engine.manifest), log, group_by=by)
    measure = partial(evaluation.evaluate, min_score=min_score, max_tokens=max_tokens)
    result = measure(engine, rows.examples)
    figures = compute_figures(
        result,
        skipped_rows=rows.skipped.total(),
        groups=rows.groups if by else None,
        old=measure(old_engine, rows.examples) if old_engine else None,
    )
    if output:
        title = (
            f"{Path(engine.file.name).name} on {', '.join(Path(name).name for name in data[:3])}"
        )
        write_file(output, evaluation_page(result, figures, title).encode())
        chat(f"wrote {output}")
    if as_json:
        print_json(to_json_value(figures))
        return
    click.echo(aligned(headlines(figures, result.task), left=(0, 2)))
    for title, table in tables(figures).items():
        click.echo(f"\n{title}\n{aligned(table)}")
