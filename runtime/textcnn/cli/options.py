"""Options and messages that several commands share."""

import json
import sys
from collections.abc import Callable
from typing import TypeVar

import click

from textcnn.cli.locations import LOCATION, MODEL
from textcnn.cli.status_line import STATUS_LINE
from textcnn.data.task import NUMERIC
from textcnn.inference.backends.choice import BACKEND_CHOICES
from textcnn.model_file.archive import DEFAULT_MODEL
from textcnn.model_file.manifest import Manifest
from textcnn.reports.terminal import printable
from textcnn.storage.remote.urls import hide_secrets

ARGUMENTS = "textcnn.arguments"  # the key of the command line in a context's `meta`
Given = TypeVar("Given")


def naming_the_default(context: click.Context, _: click.Parameter, given: Given) -> Given:
    if not (given or context.resilient_parsing):
        tell(f"using the shipped {DEFAULT_MODEL} model; choose another with -m")
    return given


model_option = click.option(
    "-m",
    "--model",
    type=MODEL,
    callback=naming_the_default,
    help="A .textcnn file, or a shipped model: sentiment, the default, or language.",
)
models_option = click.option(
    "-m",
    "--model",
    "models",
    type=MODEL,
    multiple=True,
    callback=naming_the_default,
    help="A .textcnn file. Repeat it for several. Default: the shipped sentiment model.",
)
model_output_option = click.option(
    "-o",
    "--output",
    type=LOCATION,
    required=True,
    metavar="NAME.textcnn",
    help="The model file to write.",
)
backend_option = click.option(
    "--backend",
    type=click.Choice(BACKEND_CHOICES, case_sensitive=False),
    default="auto",
    help="native: the kernel. onnx: ONNX Runtime. Default: the kernel, where it covers the model.",
)
min_score_option = click.option(
    "--min-score",
    type=float,
    help="Give no label below this score, from 0 to 1. Overrides the model's thresholds.",
)
max_tokens_option = click.option(
    "--max-tokens", type=click.IntRange(1), help="Read only the first N tokens of each text."
)
escape_formulas_option = click.option(
    "--escape-formulas/--no-escape-formulas",
    default=None,
    help="In a CSV, keep a spreadsheet from computing any cell, or change none. Default: all in "
    "a file of rows to check; otherwise those that would run, unless a CSV held them.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Decides the split and all other chance.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force_option = click.option("--force", is_flag=True, help="Replace an output that exists.")


def _checked_name(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name is not None and not (name.isprintable() and 0 < len(name.strip()) <= 64):
        raise click.BadParameter("a name has 1 to 64 printable characters.")
    return name and name.strip()


name_option = click.option(
    "--name", callback=_checked_name, help="The model's name. Default: its file's."
)


def tell(message: str) -> None:
    """Write an error, a warning or a closing summary, wherever standard error goes."""
    context = click.get_current_context(silent=True)
    message = hide_secrets(message, context.meta.get(ARGUMENTS, ()) if context else ())
    with STATUS_LINE.cleared():
        click.echo(printable(message, keep="\n"), err=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")


def chat(message: str) -> None:
    """Write progress, which only someone at a terminal wants."""
    if sys.stderr.isatty():
        tell(message)


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def check_min_score(min_score: float | None, manifest: Manifest) -> None:
    """Its range depends on the model: a numeric one is filtered by any number."""
    if min_score is not None and manifest.task != NUMERIC and not 0 <= min_score <= 1:
        raise click.BadParameter(f"{min_score} is not from 0 to 1.", param_hint="--min-score")


def ask_options(meaning: str) -> Callable[[Given], Given]:
    ask = click.option("--ask", metavar="MODEL", help=meaning)
    endpoint = click.option(
        "--endpoint",
        metavar="URL",
        help="An OpenAI-compatible server. Default: OPENAI_BASE_URL, or else OpenAI's own. The key "
        "is in OPENAI_API_KEY.",
    )
    return lambda command: ask(endpoint(command))  # type: ignore[type-var]
