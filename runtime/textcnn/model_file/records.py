"""Frozen dataclasses to JSON values and back, with every type checked on the way in."""

from dataclasses import MISSING, fields, is_dataclass
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

Record = TypeVar("Record")


def record_from(kind: type[Record], stored: Any, where: str) -> Record:
    """Build a dataclass from a JSON object, ignoring unknown fields; or raise ValueError."""
    assert is_dataclass(kind)
    if not isinstance(stored, dict):
        raise ValueError(f"{where} must be an object")
    values = {}
    for field in fields(kind):
        name = f"{where}.{field.name}".lstrip(".")
        if where and field.default is None and stored.get(field.name, MISSING) is None:
            raise ValueError(f"{name} cannot be None")  # a writer leaves it out
        if field.name in stored:
            values[field.name] = _value_from(field.type, stored[field.name], name)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise ValueError(f"{name} is missing")
    record: Record = kind(**values)
    return record


def _value_from(kind: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    is_compound = arguments and (is_dataclass(arguments[0]) or get_origin(arguments[0]) is tuple)
    if origin is UnionType and is_compound and value is not None:
        return _value_from(arguments[0], value, where)
    if origin is tuple and isinstance(value, list):
        return tuple(_value_from(arguments[0], each, where) for each in value)
    if isinstance(kind, type) and is_dataclass(kind):
        return value if isinstance(value, kind) else record_from(kind, value, where)
    if not _fits(kind, value):
        raise ValueError(f"{where} cannot be {value!r:.40}")
    return value


def _fits(kind: Any, value: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_fits(each, value) for each in arguments)
    if origin is Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict) and all(_fits(arguments[1], each) for each in value.values())
    return kind is Any or type(value) is kind or (kind is float and type(value) is int)


def to_json_value(value: Any) -> Any:
    """Turn records into objects. An optional field that holds None is left out."""
    if isinstance(value, tuple | list):
        return [to_json_value(each) for each in value]
    if isinstance(value, dict):
        return {key: to_json_value(each) for key, each in value.items()}
    if not is_dataclass(value):
        return value
    return {
        field.name: to_json_value(getattr(value, field.name))
        for field in fields(value)
        if not (field.default is None and getattr(value, field.name) is None)
    }
