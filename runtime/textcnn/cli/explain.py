"""`textcnn explain` and `textcnn filters`."""

import io
import os
import sys
from dataclasses import asdict
from pathlib import Path

import click
from tqdm import tqdm

from textcnn.cli.options import (
    FILE,
    chat,
    force_option,
    json_option,
    max_tokens_option,
    model_option,
    print_json,
    reads_data,
)
from textcnn.engine import load_engine
from textcnn.explanation import Explanation, Span
from textcnn.filter_survey import survey_filters
from textcnn.formats.labelled import read_texts
from textcnn.formats.sources import ReadOptions
from textcnn.labels import label_name
from textcnn.model import load
from textcnn.output_file import check_writable, write_file
from textcnn.reports.explanation_page import explanation_page
from textcnn.reports.explanation_text import explanation_text
from textcnn.reports.terminal import aligned

_MOST_TEXTS_SURVEYED = 5000


@click.command()
@click.argument("text")
@model_option
@click.option("--label", help="Explain this label instead of the best one.")
@click.option(
    "-o",
    "--output",
    type=FILE,
    metavar="PAGE.html | BOOK.xlsx",
    help="Write a page with the feature maps, or a workbook of live formulas.",
)
@max_tokens_option
@json_option
@force_option
def explain(
    text: str,
    model: Path | None,
    label: str | None,
    output: Path | None,
    max_tokens: int | None,
    as_json: bool,
    force: bool,
) -> None:
    """Show which phrases of TEXT decide its label.

    \b
    Example:
      textcnn explain "Slow to start, but never dull." -o why.html
    """
    if output:
        if output.suffix.lower() not in (".html", ".htm", ".xlsx"):
            raise click.BadParameter("the name must end in .html or .xlsx", param_hint="-o")
        check_writable(output, force)
    explanation = load(model).explain(text, label=label, max_tokens=max_tokens)
    if output:
        write_file(
            output,
            _workbook(explanation)
            if output.suffix.lower() == ".xlsx"
            else explanation_page(explanation).encode(),
        )
        chat(f"wrote {output}")
    if as_json:
        print_json(_as_json(explanation))
    else:
        click.echo(
            explanation_text(explanation), color=False if os.environ.get("NO_COLOR") else None
        )


def _workbook(explanation: Explanation) -> bytes:
    from textcnn.reports.workbook import write_workbook

    book = io.BytesIO()
    write_workbook(explanation._trace, book)
    return book.getvalue()


def _as_json(explanation: Explanation) -> dict[str, object]:
    def spelled(spans: list[Span]) -> list[dict[str, object]]:
        return [asdict(span) | {"text": explanation.text[span.start : span.end]} for span in spans]

    figures = {name: getattr(explanation, name) for name in ("label", "score", "logit", "bias")}
    return figures | {
        "phrases": spelled(explanation.phrases()),
        "spans": spelled(explanation.spans),
    }


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@model_option
@click.option(
    "--top", type=click.IntRange(1), default=20, show_default=True, help="How many filters to list."
)
@max_tokens_option
@json_option
@reads_data()
def filters(
    data: tuple[str, ...],
    model: Path | None,
    top: int,
    max_tokens: int | None,
    as_json: bool,
    read: ReadOptions,
) -> None:
    """List the most influential filters, and the phrases that fire them.

    It reads up to 5,000 texts, evenly spread over DATA.

    \b
    Example:
      textcnn filters reviews.csv --top 10
    """
    engine = load_engine(model)
    texts = read_texts(data, read.for_model(engine.manifest))
    sample = texts[:: -(-len(texts) // _MOST_TEXTS_SURVEYED)]
    profiles = survey_filters(
        engine, tqdm(sample, leave=False, disable=not sys.stderr.isatty()), top, 5, max_tokens
    )
    if as_json:
        print_json([asdict(profile) for profile in profiles])
        return
    rows = [
        (
            p.filter,
            f"{p.width} {p.pooling}",
            f"{p.influence:.2f}",
            label_name(p.label),
            " | ".join(p.phrases),
        )
        for p in profiles
    ]
    click.echo(
        aligned([("filter", "width", "influence", "pushes", "fires most on"), *rows], left=(3, 4))
    )
