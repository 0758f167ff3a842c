"""The layout of `kernel.bin`: named arrays that need no parser. docs/format.md specifies it."""

import struct
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Named = tuple[str, Array]  # a name may occur several times

_MAGIC, _VERSIONS = b"textcnn\0", (3, 4)
_HEADER = struct.Struct("<8sII")  # the magic, the version, and the number of arrays
_ENTRY = struct.Struct("<40s6I")  # name, type, member, offset, rows, columns, row stride
_TYPES = {1: "<f4", 2: "u1", 3: "i1", 6: "<i4", 11: "<f8"}  # by ONNX's numbers
_TYPE_NUMBERS = {np.dtype(name): number for number, name in _TYPES.items()}
_ALIGNMENT = 8


def int32s(numbers: Any) -> Array:
    return np.asarray(numbers, np.int32)


def strings(name: str, texts: Iterable[str]) -> list[Named]:
    """Lay texts end to end as UTF-8, and note where each ends."""
    encoded = [text.encode(errors="surrogatepass") for text in texts]
    return [
        (f"{name}.bytes", np.frombuffer(b"".join(encoded), np.uint8)),
        (f"{name}.ends", np.cumsum(list(map(len, encoded)), dtype=np.int32)),
    ]


def offset_within(view: Array, whole: bytes) -> int | None:
    """Return where an array begins in these bytes, if it is a view of them."""
    offset = int(view.ctypes.data - np.frombuffer(whole, np.uint8).ctypes.data)
    return offset if 0 <= offset < len(whole) else None


def pack(arrays: Sequence[Named], graph: bytes = b"", version: int = _VERSIONS[0]) -> bytes:
    """An array that is a view of `graph` stays there, and only its place is noted."""
    entries, data = [], bytearray()
    data_start = _HEADER.size + len(arrays) * _ENTRY.size
    for name, array in arrays:
        table = np.atleast_2d(array)
        rows, columns = table.shape
        offset, row_stride = offset_within(table, graph), columns * table.itemsize
        is_in_graph = offset is not None
        if not is_in_graph:
            offset = data_start + len(data)
            data += table.tobytes() + bytes(-table.nbytes % _ALIGNMENT)
        elif rows > 1:
            row_stride = table.strides[0]
        kind = _TYPE_NUMBERS[table.dtype]
        entries.append(
            _ENTRY.pack(name.encode(), kind, is_in_graph, offset, rows, columns, row_stride)
        )
    return b"".join([_HEADER.pack(_MAGIC, version, len(arrays)), *entries, data])


def unpack(index: bytes, name: str) -> Array | None:
    """Return a flat array that lies in the index itself, or None if it has no sound one."""
    try:
        magic, version, count = _HEADER.unpack_from(index)
        entries = index[_HEADER.size : _HEADER.size + count * _ENTRY.size]
        for found, kind, _, offset, rows, columns, _ in _ENTRY.iter_unpack(entries):
            if magic == _MAGIC and version in _VERSIONS and found.rstrip(b"\0") == name.encode():
                return np.frombuffer(index, _TYPES[kind], rows * columns, offset)
    except (struct.error, KeyError, OverflowError, ValueError):
        return None
    return None
