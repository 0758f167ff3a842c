"""The little of ONNX's protobuf that the runtime reads itself: a graph's constant tensors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

# For each kind of message, its fields that can lead to a tensor, by their numbers in onnx.proto.
_CHILDREN = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}
_SHAPE, _ELEMENT_TYPE, _NAME, _RAW_DATA, _EXTERNAL_DATA, _DATA_LOCATION = 1, 2, 8, 9, 13, 14
_ELEMENT_TYPES = {1: "<f4", 3: "i1"}  # all that weights come in
_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


def graph_constants(graph: bytes) -> dict[str, NDArray[Any]]:
    """Return the float32 and int8 tensors by name, as views of these bytes.

    Raises ValueError for what is no graph, and for a tensor whose data are in another file.
    """
    constants = {}
    for tensor in _tensors(memoryview(graph), "model"):
        listed = list(_fields(tensor))
        fields: dict[int, Any] = dict(listed)
        if _EXTERNAL_DATA in fields or fields.get(_DATA_LOCATION):
            raise ValueError("it names external data, and a model may hold only its own members")
        if (
            element_type := _ELEMENT_TYPES.get(fields.get(_ELEMENT_TYPE, 0))
        ) and _RAW_DATA in fields:
            values = np.frombuffer(fields[_RAW_DATA], element_type)
            shape = [size for number, value in listed if number == _SHAPE for size in _sizes(value)]
            constants[str(fields.get(_NAME, b""), "utf-8")] = values.reshape(shape)
    return constants


def _tensors(message: memoryview, kind: str) -> Iterator[memoryview]:
    for number, value in _fields(message):
        child = _CHILDREN[kind].get(number)
        if child and isinstance(value, memoryview):
            yield from [value] if child == "tensor" else _tensors(value, child)


def _fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = tag >> 3, tag & 7
        if not 0 < number < 2**29 or wire_type not in (_VARINT, _SIZED, *_FIXED_SIZES):
            raise ValueError("it is no ONNX graph")
        if wire_type == _VARINT:
            value, at = _varint(message, at)
            yield number, value
            continue
        size, at = _varint(message, at) if wire_type == _SIZED else (_FIXED_SIZES[wire_type], at)
        if at + size > len(message):
            raise ValueError("it ends too soon")
        yield number, message[at : at + size]
        at += size


def _sizes(value: int | memoryview) -> Iterator[int]:
    """A shape is written as one field for each size, or packed into one."""
    if isinstance(value, int):
        yield value
        return
    at = 0
    while at < len(value):
        size, at = _varint(value, at)
        yield size


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """Return a number of up to ten bytes, and the place after it."""
    value = 0
    for place, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise ValueError("it is no ONNX graph")
