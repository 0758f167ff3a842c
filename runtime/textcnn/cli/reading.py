"""The options for reading a data file, and the bad rows of a command that reads whole files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from textcnn.cli.locations import COPIED_FILE, LOCATION
from textcnn.cli.options import tell, warn
from textcnn.formats.labels.label_list import read_names
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.chunks import SET_ASIDE, rejects_lines
from textcnn.formats.rows.registry import FORMATS
from textcnn.formats.surveying.tools import TOOLS
from textcnn.storage.output_file import check_writable, write_file
from textcnn.storage.remote.path import Location

Command = Callable[..., Any]


def _one_character(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    character = "\t" if given in ("\\t", "tab") else given
    if character is not None and (len(character) != 1 or character in '"\r\n'):
        raise click.BadParameter("give one character, and no quote.")
    return character


rejects_option = click.option(
    "--rejects", type=LOCATION, help="Write unreadable rows here, as JSON Lines, and go on."
)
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
        type=click.Choice(list(FORMATS), case_sensitive=False),
        help="The input's format. Default: by its name.",
    ),
    "encoding": click.option(
        "--encoding", default="utf-8", show_default=True, help="The input's encoding."
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of an xlsx workbook."),
    "separator": click.option(
        "--separator",
        metavar="CHARACTER",
        callback=_one_character,
        help="What parts a CSV's columns; \\t is a tab.",
    ),
    "header_line": click.option(
        "--header-line", type=click.IntRange(1), metavar="N", help="The line that the header is on."
    ),
    "header_rows": click.option(
        "--header-rows", type=click.IntRange(1), metavar="N", help="How many rows the header has."
    ),
    "rows_path": click.option(
        "--rows",
        "rows_path",
        metavar="PATH",
        help="The array of rows in a JSON object, such as data.items.",
    ),
    "tool": click.option(
        "--tool",
        type=click.Choice(list(TOOLS), case_sensitive=False),
        help="Whose export it is. Default: what the file shows.",
    ),
    "no_header": click.option(
        "--no-header",
        is_flag=True,
        help="The first row is data. Columns are then column_1, column_2, and so on.",
    ),
}
_LABEL_OPTIONS = {
    "label_columns": click.option(
        "--label-column",
        "label_columns",
        multiple=True,
        metavar="NAME",
        help="The label's column, or a path such as subjects.*.uri. Repeat it for a 0/1 column "
        "for each label.",
    ),
    "label_separator": click.option(
        "--label-separator",
        metavar="TEXT",
        help="What stands between a row's several labels. An empty cell then means none.",
    ),
    "label_shape": click.option(
        "--label-shape",
        type=click.Choice(["single", "several", "names"], case_sensitive=False),
        help="One label a row, or several; names: brackets are part of a name. Default: what the "
        "column shows.",
    ),
    "missing": click.option(
        "--missing",
        multiple=True,
        metavar="VALUE",
        help="This means \"not labelled\", as -1, NO_LABEL or '' may. It can be repeated.",
    ),
    "blank": click.option(
        "--blank",
        type=click.Choice(["none", "unlabelled"], case_sensitive=False),
        help="What an empty label cell says: that no label applies, or nothing.",
    ),
    "only_labels": click.option(
        "--only-labels",
        type=COPIED_FILE,
        metavar="FILE",
        help="The real labels, one a line. Rows with others count as unlabelled.",
    ),
    "totals": click.option(
        "--totals",
        type=click.Choice(["skip", "keep"], case_sensitive=False),
        help="For a first or last row whose number is the sum of the others.",
    ),
    "decimal_mark": click.option(
        "--decimal-mark",
        type=click.Choice([".", ","]),
        help="In numbers and weights; the other mark parts thousands. Default: what they show.",
    ),
}


def reads_data(labels: bool = False) -> Callable[[Command], Command]:
    """Add the options for reading a data file; the command gets them as one argument, `read`."""
    options = _READ_OPTIONS | (_LABEL_OPTIONS if labels else {})

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**arguments: Any) -> Any:
            given = {name: arguments.pop(name) for name in options}
            if path := given.pop("only_labels", None):
                given["only_labels"] = read_names(path, encoding=given["encoding"])
            return command(read=ReadOptions(**given, needs_labels=labels), **arguments)

        decorated: Command = gathered
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


@contextmanager
def reading_with_rejects(path: Location | None, *, force: bool) -> Iterator[ReadingLog]:
    """Give a log that speaks on standard error, and write its bad rows once all is read."""
    if path:
        check_writable(path, force)
    log = ReadingLog(say=tell, warn=warn, rejects=[] if path else None, advice=SET_ASIDE)
    yield log
    if path and log.rejects is not None:
        write_file(path, rejects_lines(log.rejects), force=force)
        if log.rejects:
            tell(f"{len(log.rejects):,} row(s) rejected (see {path})")
