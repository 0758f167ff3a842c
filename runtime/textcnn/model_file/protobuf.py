"""Protobuf's wire format: a message's fields, and back."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class Field(NamedTuple):
    number: int
    value: int | bytes | memoryview
    wire_type: int = _SIZED

    @classmethod
    def of_number(cls, number: int, value: int) -> "Field":
        return cls(number, value, _VARINT)


def fields_of(message: bytes | memoryview) -> Iterator[Field]:
    """The values are views of the message. Raises ValueError for what is none."""
    view, at = memoryview(message), 0
    while at < len(view):
        tag, at = _read_varint(view, at)
        number, wire_type = tag >> 3, tag & 7
        if not 0 < number < 2**29 or wire_type not in (_VARINT, _SIZED, *_FIXED_SIZES):
            raise ValueError("it is no ONNX graph")
        if wire_type == _VARINT:
            value, at = _read_varint(view, at)
            yield Field.of_number(number, value)
            continue
        size, at = _read_varint(view, at) if wire_type == _SIZED else (_FIXED_SIZES[wire_type], at)
        if at + size > len(view):
            raise ValueError("it ends too soon")
        yield Field(number, view[at : at + size], wire_type)
        at += size


def message_of(fields: Iterable[Field]) -> bytes:
    parts: list[bytes | memoryview] = []
    for number, value, wire_type in fields:
        parts.append(_varint(number << 3 | wire_type))
        if isinstance(value, int):
            parts.append(_varint(value))
        else:
            parts += [_varint(len(value)), value] if wire_type == _SIZED else [value]
    return b"".join(parts)


def numbers_in(field: Field) -> Iterator[int]:
    """A list of numbers is written as one field for each, or packed into one."""
    if isinstance(field.value, int):
        yield field.value
        return
    at = 0
    while at < len(field.value):
        number, at = _read_varint(field.value, at)
        yield number


def _read_varint(message: bytes | memoryview, at: int) -> tuple[int, int]:
    """Return a number of up to ten bytes, and the place after it."""
    value = 0
    for place, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise ValueError("it is no ONNX graph")


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
