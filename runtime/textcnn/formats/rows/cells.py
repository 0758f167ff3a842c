"""Values of any type, spelled for a format that holds only text."""

import base64
import json
import math
from typing import Any

import numpy as np
import orjson


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json_text(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def json_numbers(values: list[float | None]) -> list[str]:
    return orjson.dumps(values).decode()[1:-1].split(",")


def float_cells(values: list[float | None]) -> list[str]:
    """As `cell_text` spells them. orjson is faster, and differs only where there is an exponent."""
    cells, sizes = json_numbers(values), np.abs(np.array(values, float))
    for at in np.flatnonzero(~((sizes >= 1e-4) & (sizes < 1e15))).tolist():
        cells[at] = cell_text(values[at])
    return cells[: len(values)]


def row_by_row(columns: list[list[str] | str], rows: int) -> str:
    """Join each row's parts in turn; a string is the same in every row. No row is made alone."""
    parts = [""] * (rows * len(columns))
    for at, column in enumerate(columns):
        parts[at :: len(columns)] = [column] * rows if isinstance(column, str) else column
    return "".join(parts)


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=cell_text, allow_nan=False)


def json_text(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(_finite(value))


def _finite(value: Any) -> Any:
    """JSON has no number for these. NaN becomes null, and an infinity the string "Infinity"."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    return [_finite(each) for each in value] if isinstance(value, list | tuple) else value
