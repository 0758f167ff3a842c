"""A column of numbers, as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from textcnn.data.sequences import Doubles
from textcnn.formats.labels.cells import one_label

LARGEST = 1e15
_BLANKS = {"na", "n/a", "<na>", "nan", "null", "none", "\\n"}
_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " \xa0\u202f'’"
_ALL_ONES = str.maketrans("23456789", "1" * 8)


def _spelling(decimal_mark: str) -> re.Pattern[str]:
    mark, between = re.escape(decimal_mark), f"[{_OTHER_MARK[decimal_mark]}{_SPACERS}]"
    grouped = rf"[1-9]\d{{0,2}}({between}\d{{3}})+({mark}\d*)?"
    plain = rf"(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?"
    return re.compile(rf"[-+]?({grouped}|{plain})", re.ASCII)


_SPELLINGS = {mark: _spelling(mark) for mark in _OTHER_MARK}


class AmbiguousCellError(ValueError):
    """A cell can be read in two ways. Setting its row aside would not settle the others."""

    def __init__(self, cell: str, reason: str) -> None:
        super().__init__(reason)
        self.cell = cell


def is_a_number(text: str) -> bool:
    return any(spelling.fullmatch(_trimmed(text)) for spelling in _SPELLINGS.values())


def survey_decimal_mark(cells: Iterable[Any]) -> str:
    """Raise AmbiguousCellError if the column does not show it, and that matters."""
    first_of_kind: dict[str, str] = {}  # which digits they are says nothing, unless they are 0
    for cell in cells:
        if isinstance(cell, str):
            first_of_kind.setdefault(_trimmed(cell).translate(_ALL_ONES), cell)
    texts = set(first_of_kind)
    with_point, with_comma = (set(filter(_SPELLINGS[mark].fullmatch, texts)) for mark in ".,")
    if with_point != with_comma:  # such as 0.125, or 1.200.000
        return "." if len(with_point) >= len(with_comma) else ","
    in_doubt = sorted(text for text in with_point if "." in text or "," in text)
    if not in_doubt:
        return "."
    if shown := _mark_shown_by_whole_numbers(in_doubt, whole=with_point - set(in_doubt)):
        return shown
    cell = next(cell for kind, cell in first_of_kind.items() if kind in in_doubt)
    text = _trimmed(cell)
    raise AmbiguousCellError(
        cell,
        f"{text} is {read_number(text, '.'):g} with --decimal-mark . and "
        f"{read_number(text, ','):g} with "
        "--decimal-mark , and the column does not show which is meant. Give one of the two",
    )


def _mark_shown_by_whole_numbers(in_doubt: list[str], *, whole: set[str]) -> str | None:
    """All of `in_doubt` are like 12.500."""
    marks = {text[-4] for text in in_doubt}
    if len(marks) > 1 or not whole:
        return None
    [mark] = marks
    if any(len(text.lstrip("+-")) > 3 for text in whole):  # so this mark parts no thousands
        return mark
    # Whoever writes 950 for 950.000 would write 12.5 for 12.500.
    return _OTHER_MARK[mark] if any(text.endswith("0") for text in in_doubt) else None


def _trimmed(cell: Any) -> str:
    return str(cell).strip().replace("\N{MINUS SIGN}", "-")


def read_number(cell: Any, decimal_mark: str) -> float | None:
    """Return None for a blank, or raise ValueError with the reason."""
    decimal_mark = decimal_mark if isinstance(cell, str) else "."
    is_scalar = not isinstance(cell, bool | list | dict)
    if isinstance(cell, float) and math.isinf(cell):
        raise ValueError(f"{cell} is no finite number. Write one, or leave the cell empty")
    text = _trimmed(cell)
    if is_scalar and (one_label(cell) is None or text.lower() in _BLANKS):
        return None
    if not is_scalar or not _SPELLINGS[decimal_mark].fullmatch(text):
        raise ValueError(
            f"{text[:40]!r} is not clearly a number. Write numbers such as 1234{decimal_mark}5, "
            "without units"
        )
    digits = re.sub(f"[{_OTHER_MARK[decimal_mark]}{_SPACERS}]", "", text)
    number = float(digits.replace(",", "."))
    if abs(number) > LARGEST:
        raise ValueError(f"{text[:40]} is past the limit of {LARGEST:g}. Scale the numbers down")
    return number


def read_weight(cell: Any, decimal_mark: str) -> float:
    if (weight := read_number(cell, decimal_mark)) is None or weight < 0:
        raise ValueError("the weight is missing or negative. Write 0 or more")
    return weight


def total_among(numbers: Doubles) -> int | None:
    """Find a spreadsheet's row of totals: the last or the first, if it is the sum of the others."""
    for at in (len(numbers) - 1, 0) if len(numbers) > 3 else ():
        others = np.delete(numbers, at)
        if abs(numbers[at]) > 2 * np.abs(others).max() and math.isclose(
            numbers[at], others.sum(), rel_tol=1e-3
        ):
            return at
    return None
