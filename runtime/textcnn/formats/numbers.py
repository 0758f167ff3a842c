"""A column of numbers, as people and spreadsheets write them."""

import math
import re
from dataclasses import dataclass
from typing import Any

from textcnn.formats.label_cells import one_label

LARGEST = 1e15
_BLANKS = {"na", "n/a", "<na>", "nan", "null", "none", "\\n"}
_OTHER_MARK = {".": ",", ",": "."}
_SPACERS = " \xa0\u202f'’"
_FEWEST_TO_SUM = 3


def _spelling(decimal_mark: str) -> re.Pattern[str]:
    mark, between = re.escape(decimal_mark), f"[{_OTHER_MARK[decimal_mark]}{_SPACERS}]"
    grouped = rf"[1-9]\d{{0,2}}({between}\d{{3}})+({mark}\d*)?"
    plain = rf"(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?"
    return re.compile(rf"[-+]?({grouped}|{plain})", re.ASCII)


_SPELLINGS = {mark: _spelling(mark) for mark in _OTHER_MARK}


@dataclass(frozen=True)
class NumberColumn:
    numbers: list[float | None]  # None for a blank, and for a row with a reason
    reasons: dict[int, str]


class AmbiguousCellError(ValueError):
    """A cell can be read in two ways. Setting its row aside would not settle the others."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(reason)
        self.row = row


def read_numbers(cells: list[Any], decimal_mark: str | None = None) -> NumberColumn:
    """Raises AmbiguousCellError if the column does not show its decimal mark, and that matters."""
    decimal_mark = decimal_mark or _decimal_mark(cells)
    numbers: list[float | None] = []
    reasons = {}
    for row, cell in enumerate(cells):
        try:
            numbers.append(_number(cell, decimal_mark if isinstance(cell, str) else "."))
        except ValueError as error:
            numbers.append(None)
            reasons[row] = str(error)
    return NumberColumn(numbers, reasons)


def is_a_number(text: str) -> bool:
    return any(spelling.fullmatch(_trimmed(text)) for spelling in _SPELLINGS.values())


def _decimal_mark(cells: list[Any]) -> str:
    texts = {_trimmed(cell) for cell in cells if isinstance(cell, str)}
    with_point, with_comma = (set(filter(_SPELLINGS[mark].fullmatch, texts)) for mark in ".,")
    if with_point != with_comma:  # such as 0.125, or 1.200.000
        return "." if len(with_point) >= len(with_comma) else ","
    in_doubt = sorted(text for text in with_point if "." in text or "," in text)
    if not in_doubt:
        return "."
    if shown := _mark_shown_by_whole_numbers(in_doubt, whole=with_point - set(in_doubt)):
        return shown
    row = next(at for at, cell in enumerate(cells) if _trimmed(cell) in in_doubt)
    text = _trimmed(cells[row])
    raise AmbiguousCellError(
        row,
        f"{text} is {_number(text, '.'):g} with --decimal-mark . and {_number(text, ','):g} with "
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


def _number(cell: Any, decimal_mark: str) -> float | None:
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


def read_weights(cells: list[Any], decimal_mark: str | None = None) -> NumberColumn:
    column = read_numbers(cells, decimal_mark)
    for row, weight in enumerate(column.numbers):
        if weight is None or weight < 0:
            column.reasons.setdefault(row, "the weight is missing or negative. Write 0 or more")
    return column


def shown_decimal_mark(cells: list[Any]) -> str | None:
    """Return the mark of a column that was read without doubt, if any cell has one."""
    has_marks = any(isinstance(cell, str) and ("." in cell or "," in cell) for cell in cells)
    return _decimal_mark(cells) if has_marks else None


def total_among(numbers: list[float], earlier_sum: float = 0.0) -> int | None:
    """Find a spreadsheet's row of totals: the last or the first, if it is the sum of the others."""
    if len(numbers) <= _FEWEST_TO_SUM:
        return None
    for at in (len(numbers) - 1, 0):
        others = numbers[:at] + numbers[at + 1 :]
        stands_out = abs(numbers[at]) > 2 * max(map(abs, others))
        if stands_out and math.isclose(numbers[at], math.fsum(others) + earlier_sum, rel_tol=1e-3):
            return at
    return None
