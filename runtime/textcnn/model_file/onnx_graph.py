"""The little of ONNX that the runtime handles itself: a graph's constant tensors.

A file has each weight once, in `model.onnx`. Its other graphs borrow it, as ONNX's external data.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from textcnn.data.named_arrays import Array, offset_within
from textcnn.model_file.protobuf import Field, fields_of, message_of, numbers_in

Tensor = list[Field]
LENDER = "model.onnx"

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
_KEY, _VALUE = 1, 2  # of an entry of external data
_EXTERNAL = 1
_FEWEST_BYTES_BORROWED = 128
_MOST_LOANS_OF_A_BYTE = 4  # so that a small file cannot grow into a huge graph


def graph_constants(graph: bytes, lender: bytes = b"") -> dict[str, Array]:
    """Return the float32 and int8 tensors by name, as views of the graph or of its lender.

    Raises ValueError for what is no graph, and for a tensor whose data are in any other file.
    """
    constants = {}
    for stored in _tensors(graph, "model"):
        tensor = _with_own_data(stored, lender)
        values: dict[int, Any] = {field.number: field.value for field in tensor}
        element_type = _ELEMENT_TYPES.get(values.get(_ELEMENT_TYPE, 0))
        if element_type and _RAW_DATA in values:
            shape = [size for each in tensor if each.number == _SHAPE for size in numbers_in(each)]
            array = np.frombuffer(values[_RAW_DATA], element_type).reshape(shape)
            constants[str(values.get(_NAME, b""), "utf-8")] = array
    return constants


def borrowing(graph: bytes, lender: bytes) -> bytes:
    """Return the graph without the data that the lender has too."""
    offsets = {
        array.tobytes(): offset_within(array, lender)
        for array in graph_constants(lender).values()
        if array.nbytes >= _FEWEST_BYTES_BORROWED
    }

    def borrow(tensor: Tensor) -> Tensor:
        data = next((bytes(each.value) for each in tensor if each.number == _RAW_DATA), b"")
        if data not in offsets:
            return tensor
        place = {"location": LENDER, "offset": offsets[data], "length": len(data)}
        entries = [Field(_EXTERNAL_DATA, _entry(key, value)) for key, value in place.items()]
        return [*_without_data(tensor), *entries, Field.of_number(_DATA_LOCATION, _EXTERNAL)]

    return _rewritten(graph, "model", borrow)


def self_contained(graph: bytes, lender: bytes) -> bytes:
    """Return the graph with all of its data, so that ONNX Runtime opens no file."""
    tensors = (_with_own_data(tensor, lender) for tensor in _tensors(graph, "model"))
    data = (each.value for tensor in tensors for each in tensor if each.number == _RAW_DATA)
    size = sum(len(each) for each in data if not isinstance(each, int))
    if size > len(graph) + _MOST_LOANS_OF_A_BYTE * len(lender):
        raise ValueError("it borrows too much")
    return _rewritten(graph, "model", lambda tensor: _with_own_data(tensor, lender))


def _entry(key: str, value: object) -> bytes:
    return message_of([Field(_KEY, key.encode()), Field(_VALUE, str(value).encode())])


def _without_data(tensor: Tensor) -> Tensor:
    data_fields = (_RAW_DATA, _EXTERNAL_DATA, _DATA_LOCATION)
    return [field for field in tensor if field.number not in data_fields]


def _with_own_data(tensor: Tensor, lender: bytes) -> Tensor:
    entries: list[Any] = [field.value for field in tensor if field.number == _EXTERNAL_DATA]
    if not entries and not any(each.number == _DATA_LOCATION and each.value for each in tensor):
        return tensor
    place = dict(map(_key_and_value, entries))
    offset, length = int(place.get("offset", 0)), int(place.get("length", 0))
    if place.get("location") != LENDER or not 0 <= offset < offset + length <= len(lender):
        raise ValueError("it names external data, and a model may hold only its own members")
    return [*_without_data(tensor), Field(_RAW_DATA, memoryview(lender)[offset : offset + length])]


def _key_and_value(entry: memoryview) -> tuple[str, str]:
    values: dict[int, Any] = {field.number: field.value for field in fields_of(entry)}
    return str(values.get(_KEY, b""), "utf-8"), str(values.get(_VALUE, b""), "utf-8")


def _tensors(message: bytes | memoryview, kind: str) -> Iterator[Tensor]:
    for number, value, _ in fields_of(message):
        child = _CHILDREN[kind].get(number)
        if child and not isinstance(value, int):
            yield from [list(fields_of(value))] if child == "tensor" else _tensors(value, child)


def _rewritten(message: bytes | memoryview, kind: str, change: Callable[[Tensor], Tensor]) -> bytes:
    """Apply a change to each tensor within a message."""
    if kind == "tensor":
        return message_of(change(list(fields_of(message))))
    fields = []
    for field in fields_of(message):
        child = _CHILDREN[kind].get(field.number)
        if child and not isinstance(field.value, int):
            field = field._replace(value=_rewritten(field.value, child, change))
        fields.append(field)
    return message_of(fields)
