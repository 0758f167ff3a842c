"""A column of numbers, as people and spreadsheets write them."""

import math
import re
from dataclasses import dataclass
from typing import Any

from textcnn.formats.label_cells import one_label

LARGEST = 1e15
_BLANKS = {"na", "n/a", "<na>", "nan", "null", "none", "\\n"}
_DIGITS = r"[-+]?(\d+{0}?\d*|{0}\d+)([eE][-+]?\d+)?"
_WITH_POINT = re.compile(_DIGITS.format(r"\."), re.ASCII)
_WITH_COMMA = re.compile(_DIGITS.format(","), re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)  # a thousand, or about one


@dataclass(frozen=True)
class NumberColumn:
    numbers: list[float | None]  # None for a blank, and for a row with a reason
    reasons: dict[int, str]


def read_numbers(cells: list[Any]) -> NumberColumn:
    """A comma is a decimal mark if some cell shows that, and none has a decimal point."""
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    with_comma = {text for text in texts if "," in text and _WITH_COMMA.fullmatch(text)}
    shows_comma = not all(map(_GROUPED.fullmatch, with_comma))
    has_point = any("." in text and not _GROUPED.fullmatch(text) for text in texts)
    numbers: list[float | None] = []
    reasons = {}
    for row, cell in enumerate(cells):
        try:
            numbers.append(_number(cell, decimal_comma=shows_comma and not has_point))
        except ValueError as error:
            numbers.append(None)
            reasons[row] = str(error)
    return NumberColumn(numbers, reasons)


def _number(cell: Any, decimal_comma: bool) -> float | None:
    is_scalar = not isinstance(cell, bool | list | dict)
    if isinstance(cell, float) and math.isinf(cell):
        raise ValueError(f"{cell} is no finite number. Write one, or leave the cell empty")
    if is_scalar and (one_label(cell) is None or str(cell).strip().lower() in _BLANKS):
        return None
    text = str(cell).strip().replace("\N{MINUS SIGN}", "-")
    spelling = _WITH_COMMA if decimal_comma and isinstance(cell, str) else _WITH_POINT
    if not is_scalar or not spelling.fullmatch(text):
        raise ValueError(
            f"{text[:40]!r} is not clearly a number. Write numbers such as 1234.5, "
            "without units or marks between thousands"
        )
    number = float(text.replace(",", "."))
    if abs(number) > LARGEST:
        raise ValueError(f"{text[:40]} is past the limit of {LARGEST:g}. Scale the numbers down")
    return number


def read_weights(cells: list[Any]) -> NumberColumn:
    column = read_numbers(cells)
    for row, weight in enumerate(column.numbers):
        if weight is None or weight < 0:
            column.reasons.setdefault(row, "the weight is missing or negative. Write 0 or more")
    return column
