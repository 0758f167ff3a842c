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
    reads_data,
)
from textcnn.engine import load_engine
from textcnn.evaluating import evaluation
from textcnn.evaluating.figures import compute_figures
from textcnn.formats.labelled import read_labelled
from textcnn.formats.options import ReadOptions
from textcnn.model_file.records import to_json_value
from textcnn.output_file import check_writable, write_file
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
    engine, old_engine = (
        load_engine(model, backend=backend),
        load_engine(against, backend=backend) if against else None,
    )
    rows = read_labelled(data, read.for_model(engine.manifest), by)
    measure = partial(evaluation.evaluate, min_score=min_score, max_tokens=max_tokens)
    result = measure(engine, rows.examples)
    figures = compute_figures(
        result,
        skipped_rows=rows.without_label + rows.without_text,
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
