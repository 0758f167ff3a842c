"""Options and messages that several commands share."""

import json
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from textcnn.backends.choice import BACKEND_CHOICES
from textcnn.reports.terminal import printable

Command = Callable[..., Any]
FORMATS = ("csv", "tsv", "jsonl", "json", "lines", "fasttext", "parquet", "xlsx", "folders")
FILE = click.Path(path_type=Path, readable=False)

model_option = click.option(
    "-m", "--model", type=FILE, help="A .textcnn file. Default: the shipped sentiment model."
)
backend_option = click.option(
    "--backend",
    type=click.Choice(BACKEND_CHOICES, case_sensitive=False),
    default="auto",
    help="native: the kernel. onnx: ONNX Runtime. Default: the kernel, where it covers the model.",
)
min_score_option = click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    help="Give no label below this score. Overrides the model's thresholds.",
)
max_tokens_option = click.option(
    "--max-tokens", type=click.IntRange(1), help="Read only the first N tokens of each text."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force_option = click.option("--force", is_flag=True, help="Replace an output that exists.")

_READ_OPTIONS = {
    "text_columns": click.option(
        "--text-column",
        "text_columns",
        multiple=True,
        metavar="NAME",
        help="The text's column, or a path such as meta.body. Repeat it to join several.",
    ),
    "format": click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="The input's format. Default: by its name.",
    ),
    "encoding": click.option(
        "--encoding", default="utf-8", show_default=True, help="The input's encoding."
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of an xlsx workbook."),
    "no_header": click.option(
        "--no-header",
        is_flag=True,
        help="The first row is data. Columns are then column_1, column_2, and so on.",
    ),
}
_LABEL_OPTIONS = {
    "label_column": click.option("--label-column", metavar="NAME", help="The label's column."),
    "label_separator": click.option(
        "--label-separator",
        metavar="TEXT",
        help="What stands between a row's several labels. An empty cell then means none.",
    ),
}


def reads_data(labels: bool = False) -> Callable[[Command], Command]:
    """Add the options for reading a data file; the command gets them as one argument, `read`."""
    options = _READ_OPTIONS | (_LABEL_OPTIONS if labels else {})

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**arguments: Any) -> Any:
            from textcnn.formats.options import ReadOptions

            read = ReadOptions(**{name: arguments.pop(name) for name in options})
            return command(read=read, **arguments)

        decorated: Command = gathered
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def tell(message: str) -> None:
    """Write an error, a warning or a closing summary, wherever standard error goes."""
    click.echo(printable(message, keep="\n"), err=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")


def chat(message: str) -> None:
    """Write progress, which only someone at a terminal wants."""
    if sys.stderr.isatty():
        tell(message)


def print_json(value: object) -> None:
    click.echo(json.dumps(value))
