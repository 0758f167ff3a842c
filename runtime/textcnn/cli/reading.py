"""The options for reading a data file, and the bad rows of a command that reads whole files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from textcnn.cli.locations import LOCATION
from textcnn.cli.options import tell, warn
from textcnn.formats.chunks import SET_ASIDE, rejects_lines
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.registry import FORMATS
from textcnn.storage.output_file import check_writable, write_file
from textcnn.storage.remote.path import Location

Command = Callable[..., Any]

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
