"""`textcnn explain`."""

import os
from dataclasses import asdict

import click

from textcnn.cli.locations import LOCATION
from textcnn.cli.options import (
    backend_option,
    chat,
    force_option,
    json_option,
    max_tokens_option,
    model_option,
    print_json,
)
from textcnn.data.texts import checked_texts
from textcnn.explaining.attribution import Attribution, attribute
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import load_engine
from textcnn.model_file.archive import model_paths
from textcnn.reports.explanation_text import explanation_text
from textcnn.storage.output_file import check_apart, check_writable, write_file
from textcnn.storage.remote.path import Location


@click.command()
@click.argument("text")
@model_option
@backend_option
@click.option("--label", help="Explain this label instead of the best one.")
@click.option(
    "-o",
    "--output",
    type=LOCATION,
    metavar="PAGE.html | BOOK.xlsx",
    help="Write a page with the feature maps, or a workbook of live formulas.",
)
@max_tokens_option
@json_option
@force_option
def explain(
    text: str,
    model: Location | None,
    backend: BackendChoice,
    label: str | None,
    output: Location | None,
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
        check_apart([output], inputs=model_paths(model))
    [text] = checked_texts([text])
    why = attribute(load_engine(model, backend=backend), text, label=label, max_tokens=max_tokens)
    if output:
        write_file(output, _document(why, output), force=force)
        chat(f"wrote {output}")
    if as_json:
        print_json(_as_json(why))
    else:
        click.echo(explanation_text(why), color=False if os.environ.get("NO_COLOR") else None)


def _document(why: Attribution, output: Location) -> bytes:
    if output.suffix.lower() == ".xlsx":
        from textcnn.reports.workbook.book import explanation_workbook

        return explanation_workbook(why)
    from textcnn.reports.explanation_page import explanation_page

    return explanation_page(why).encode()


def _as_json(why: Attribution) -> dict[str, object]:
    return {
        "label": why.label_value,
        "score": why.score,
        "logit": why.logit,
        "bias": why.bias,
        "phrases": list(map(asdict, why.phrases())),
        "spans": list(map(asdict, why.spans)),
    }
