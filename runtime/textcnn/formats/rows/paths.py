"""Paths into nested values: `meta.body`, `turns.-1.text` and `turns.role=user.*.text`."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from textcnn.formats.rows.column_names import name_key

EVERY = "*"


def matching(name: str, names: Sequence[str]) -> list[str]:
    if name in names:
        return [name]
    key = name_key(name)
    return [each for each in names if name_key(each) == key]


def first_step(path: list[str], names: Sequence[str]) -> tuple[str, list[str]] | None:
    """Return the name that a path begins with, which may hold dots itself, and the path's rest."""
    for steps in range(len(path), 0, -1):
        if len(found := matching(".".join(path[:steps]), names)) == 1:
            return found[0], path[steps:]
    return None


def followed(value: Any, path: list[str]) -> Any:
    """Return what a path leads to, or None. After a `*` that is a list."""
    if not path:
        return value
    value, (step, *rest) = parsed(value), path
    if isinstance(value, str):
        return value if path == ["choices"] else None  # Label Studio writes a lone choice bare
    if not isinstance(value, dict | list):
        return None
    if step == EVERY:
        items = value.values() if isinstance(value, dict) else value
        return _flattened(followed(item, rest) for item in items)
    if isinstance(value, list):
        key, is_filter, wanted = step.partition("=")
        if is_filter:
            return followed([item for item in value if followed(item, [key]) == wanted], rest)
        is_there = step.removeprefix("-").isdecimal() and -len(value) <= int(step) < len(value)
        return followed(value[int(step)], rest) if is_there else None
    found = first_step(path, list(value))
    return followed(value[found[0]], found[1]) if found else None


def parsed(value: Any) -> Any:
    """A CSV's cell can hold JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _flattened(values: Iterable[Any]) -> list[Any]:
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [item for items in lists for item in items if item is not None]


def paths_to_texts(value: Any, start: str, depth: int = 8) -> list[str]:
    """List the paths from `start` that lead to strings, for a message to suggest."""
    value = parsed(value)
    if isinstance(value, str):
        return [start]
    if not depth or not isinstance(value, dict | list):
        return []
    steps = value.items() if isinstance(value, dict) else ((EVERY, item) for item in value[:20])
    paths = (paths_to_texts(item, f"{start}.{step}", depth - 1) for step, item in steps)
    return list(dict.fromkeys(path for found in paths for path in found))


def path_advice(value: Any, column: str, flag: str) -> str:
    paths = [f"'{path}'" for path in paths_to_texts(value, column)[:6]]
    if not paths:
        return f"Name another column with {flag}"
    return f"Reach inside it with {flag} {' or '.join(paths)}"
