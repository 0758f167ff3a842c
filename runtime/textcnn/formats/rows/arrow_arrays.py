"""Arrow's arrays, straight from buffers.

`pyarrow.array` and `to_numpy` import pandas if it is there, which doubles a command's start.
"""

from typing import Any

import numpy as np
import pyarrow

from textcnn.data.sequences import Flags, Indices
from textcnn.formats.rows.chunks import AddedColumn

_TYPES = {
    str: pyarrow.string(),
    int: pyarrow.int64(),
    float: pyarrow.float64(),
    bool: pyarrow.bool_(),
}


def added_array(column: AddedColumn, cells: list[Any]) -> Any:
    kind = _TYPES[column.kind]
    if column.is_list or column.kind is bool:
        return pyarrow.array(cells, pyarrow.list_(kind) if column.is_list else kind)
    if column.kind is float:
        numbers = np.array(cells, np.float64)
        return _from_buffers(kind, ~np.isnan(numbers), numbers)
    distinct = list(dict.fromkeys(cells))
    is_valid = np.array([each is not None for each in distinct], bool)
    if column.kind is int:
        values = _from_buffers(kind, is_valid, np.array([each or 0 for each in distinct], np.int64))
    else:
        spelled = [(each or "").encode() for each in distinct]
        bounds = np.cumsum([0, *map(len, spelled)], dtype=np.int32)
        values = _from_buffers(kind, is_valid, bounds, b"".join(spelled))
    place = {value: at for at, value in enumerate(distinct)}
    return values.take(positions_array(list(map(place.__getitem__, cells))))


def positions_array(rows: list[int]) -> Any:
    return _from_buffers(pyarrow.int64(), np.ones(len(rows), bool), np.array(rows, np.int64))


def numbers_of(array: Any) -> Indices:
    """Return whole numbers, with 0 for a null."""
    numbers = np.zeros(len(array), np.int64)
    is_valid = np.from_dlpack(array.is_valid().cast(pyarrow.uint8())).astype(bool)
    numbers[is_valid] = np.from_dlpack(array.drop_null())
    return numbers


def _from_buffers(kind: Any, is_valid: Flags, *buffers: Any) -> Any:
    validity = np.packbits(is_valid, bitorder="little")
    held = [pyarrow.py_buffer(each) for each in (validity, *buffers)]
    return pyarrow.Array.from_buffers(kind, len(is_valid), held)
