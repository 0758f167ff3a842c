"""Finding the header in the first rows of a CSV or a sheet, under any title, if it has one."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from statistics import mean

from textcnn.errors import InputError
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.chunks import Record
from textcnn.formats.rows.column_names import LABEL_NAMES, TEXT_NAMES, name_key
from textcnn.formats.surveying.tools import Row, more_rows_of_titles

SAMPLE_ROWS = 60
_MOST_TITLE_ROWS = 12
_USUAL_NAMES = {name for name, rank in (TEXT_NAMES | LABEL_NAMES).items() if rank < 2}
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)")
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows_before_data: int = 0  # itself, and any title
    line: int | None = None  # None if there is no header
    recognised: bool = False  # it has a name that we were looking for
    doubted_name: str | None = None  # the one such name, if it could as well be a row's label
    more_titles: tuple[Row, ...] = ()  # the rows under the names that belong to it

    @property
    def present(self) -> bool:
        return self.line is not None

    @property
    def description(self) -> str:
        further = f", with {len(self.more_titles)} more row(s) of titles" * bool(self.more_titles)
        return f"header on line {self.line}{further}" if self.present else "no header"

    @property
    def subtitles(self) -> tuple[str, ...]:
        return tuple(self.more_titles[0]) if self.more_titles else ()

    def check_sure(self, source: str) -> None:
        if self.doubted_name:
            raise InputError(
                f'{source}, line {self.line}: "{self.doubted_name}" could be a column\'s name or a '
                "row's label. If this line is data, give --no-header. If it is the header, "
                f'give --text-column "{self.doubted_name}", or --header-line {self.line}.'
            )


def find_header(records: list[Record], options: ReadOptions) -> Header:
    """`records` are the file's first that are not empty."""
    if not records:
        return Header([], line=1)
    rows = [record.cells for record in records]
    usual_width = Counter(map(len, rows)).most_common(1)[0][0]
    no_header = Header([f"column_{at + 1}" for at in range(usual_width)])
    if options.no_header:
        return no_header

    asked = _asked_names(options)
    if options.header_line:
        below = [at for at, record in enumerate(records) if record.line >= options.header_line]
        if not below:
            raise InputError(
                f"--header-line must be among the first {SAMPLE_ROWS} rows that hold something."
            )
        return replace(_header_at(below[0], records, options), recognised=True)
    is_survey = more_rows_of_titles(rows[0], rows[1:], options) and _filled(rows[0]) > 2
    at = 0 if is_survey else _row_with_known_name(rows, asked)
    if at is None:
        at = _row_under_a_wide_title(records, asked)
    if at is not None:
        doubted_name = _doubted_name(rows[at], rows[at + 1 :], asked)
        return replace(_header_at(at, records, options), recognised=True, doubted_name=doubted_name)

    fullest = max(map(_filled, rows))
    at = next(at for at, row in enumerate(rows) if _filled(row) >= min(fullest, 2))
    header = _header_at(at, records, options)
    is_data = not header.more_titles and _looks_like_data(rows[at], rows[at + 1 :])
    return no_header if is_data else header


def _header_at(at: int, records: list[Record], options: ReadOptions) -> Header:
    names, below = records[at].cells, [record.cells for record in records[at + 1 :]]
    more = tuple(below[: more_rows_of_titles(names, below, options)])
    return Header(names, at + 1 + len(more), line=records[at].line, more_titles=more)


def _asked_names(options: ReadOptions) -> set[str]:
    """Return the names that are strong evidence of a header: those given, and the two plainest."""
    given = [*options.text_columns, *options.remembered_text_columns, *options.label_columns]
    return set(map(name_key, [*given, "text", "label"]))


def _row_with_known_name(rows: list[Row], asked: set[str]) -> int | None:
    fullest, known = max(map(_filled, rows)), asked | _USUAL_NAMES
    matches = [len(known.intersection(map(name_key, row))) for row in rows[:_MOST_TITLE_ROWS]]
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        most_below = max(matches[at + 1 :], default=0)
        is_title = _filled(row) <= 2 and _filled(row) < fullest
        # A title that happens to be a usual name ("Reviews") yields to a real header below it.
        is_outdone = is_title and most_below >= matches[at]
        # In a file without a header, a label such as "question" can pass for a column's name.
        below = [later for later in rows[at + 1 :] if later != row]
        asked_cells = [cell if name_key(cell) in asked else "" for cell in row]
        is_label = matches[at] == 1 and _repeats_below(
            asked_cells if any(asked_cells) else row, below
        )
        if matches[at] and not is_outdone and not is_label:
            return at
        if not is_title and most_below < 2:
            break
    return None


def _row_under_a_wide_title(records: list[Record], asked: set[str]) -> int | None:
    """A title with commas fills several cells. An empty line or its spacing gives it away."""
    rows = [record.cells for record in records]
    for at in range(1, min(len(rows), 4)):
        above, below = rows[:at], rows[at + 1 :]
        if asked.isdisjoint(map(name_key, rows[at])) or _repeats_below(rows[at], below):
            continue
        stands_apart = records[at].line > records[at - 1].line + 1
        reads_as_prose = all(map(_is_spaced, above)) and not _is_spaced(rows[at])
        has_other_width = all(len(row) != len(rows[at]) for row in above)
        if stands_apart or reads_as_prose or has_other_width:
            return None if any(_repeats_below(row, below) for row in above) else at
    return None


def _is_spaced(row: Row) -> bool:
    return len(row) > 1 and all(cell.startswith(" ") for cell in row[1:])


def _doubted_name(row: Row, below: list[Row], asked: set[str]) -> str | None:
    """Return a text's usual name that has short labels under it and a sentence beside it."""
    known = [at for at, cell in enumerate(row) if name_key(cell) in asked | _USUAL_NAMES]
    if len(known) != 1 or name_key(row[known[0]]) not in TEXT_NAMES.keys() - asked:
        return None
    values = _column(below, known[0])
    if not values or not all(len(value.split()) <= 2 and len(value) <= 30 for value in values):
        return None
    usual_name_below = not _USUAL_NAMES.isdisjoint(map(name_key, values))
    fewest_words = 2 if usual_name_below else 3
    for at, cell in enumerate(row):
        words = [len(value.split()) for value in _column(below, at)]
        if (
            at != known[0]
            and len(cell.split()) >= fewest_words
            and words
            and mean(words) >= fewest_words
        ):
            return row[known[0]]
    return None


def _column(rows: list[Row], at: int) -> list[str]:
    return [row[at].strip() for row in rows if at < len(row) and row[at].strip()]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _repeats_below(row: Row, below: list[Row]) -> bool:
    """A row that has all of the same cells is the header once more, and says nothing."""
    return any(
        cell.strip() and cell == other
        for later in below
        if later != row
        for cell, other in zip(row, later, strict=False)
    )


def _looks_like_data(row: Row, below: list[Row]) -> bool:
    """Only strong signs count: a header taken for data would become a row.

    A long cell is none, since a survey's titles are whole questions.
    """
    if row == [str(at) for at in range(len(row))]:  # what pandas writes for no names
        return False
    numbers = [(at, cell.strip()) for at, cell in enumerate(row) if _NUMBER.fullmatch(cell.strip())]
    fits_its_column = any(_is_like(number, _column(below, at)) for at, number in numbers)
    return fits_its_column or _repeats_below(row, below)


def _is_like(number: str, values: list[str]) -> bool:
    """A number above words is a title, and so is a year above other numbers."""
    alike = [value for value in values if _NUMBER.fullmatch(value)]
    if _YEAR.fullmatch(number):
        alike = [value for value in alike if len(value) >= len(number)]
    return bool(alike) or not values
