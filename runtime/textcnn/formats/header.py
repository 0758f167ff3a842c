"""Finding the header in the first rows of a CSV or a sheet, under any title, if it has one."""

from collections import Counter
from dataclasses import dataclass

from textcnn.formats.columns import LABEL_NAMES, TEXT_NAMES, name_key
from textcnn.formats.options import ReadOptions

SAMPLE_ROWS = 60
_MOST_TITLE_ROWS = 12


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows_before_data: int
    present: bool = True
    recognised: bool = False  # it has a name that we were looking for


def find_header(rows: list[list[str]], options: ReadOptions) -> Header:
    """`rows` are the file's first rows that are not empty."""
    if not rows:
        return Header([], 0)
    usual_width = Counter(map(len, rows)).most_common(1)[0][0]
    numbered = Header([f"column_{at + 1}" for at in range(usual_width)], 0, present=False)
    if options.no_header:
        return numbered
    asked = [
        *options.text_columns,
        *options.remembered_text_columns,
        options.label_column or "label",
    ]
    wanted = {*map(name_key, asked), *TEXT_NAMES, *LABEL_NAMES}
    fullest = max(map(_filled, rows))
    matches = [len(wanted.intersection(map(name_key, row))) for row in rows[:_MOST_TITLE_ROWS]]
    for at, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        # A title that happens to be a usual name ("Reviews") yields to a real header below it.
        is_title = _filled(row) < min(fullest, 2) or (_filled(row) <= 2 and _filled(row) < fullest)
        outdone = is_title and max(matches[at + 1 :], default=0) >= matches[at]
        # In a file without a header, a label such as "question" can pass for a column's name.
        is_label = matches[at] == 1 and _repeats_below(row, rows[at + 1 :])
        if matches[at] and not outdone and not is_label:
            return Header(row, at + 1, recognised=True)
        if not is_title and not any(count > 1 for count in matches[at + 1 :]):
            break
    first = next(at for at, row in enumerate(rows) if _filled(row) >= min(fullest, 2))
    return (
        numbered
        if _looks_like_data(rows[first], rows[first + 1 :])
        else Header(rows[first], first + 1)
    )


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _repeats_below(row: list[str], below: list[list[str]]) -> bool:
    return any(
        cell.strip() and cell == other
        for later in below
        if later != row
        for cell, other in zip(row, later, strict=False)
    )


def _looks_like_data(row: list[str], below: list[list[str]]) -> bool:
    """Only strong signs count: a header taken for data would become a row.

    A long cell is none, since a survey's titles are whole questions.
    """
    numbers = [cell.strip().lstrip("-").replace(".", "", 1).isdigit() for cell in row]
    counting = row == [str(at) for at in range(len(row))]  # what pandas writes for no names
    return not counting and (_repeats_below(row, below) or any(numbers))
