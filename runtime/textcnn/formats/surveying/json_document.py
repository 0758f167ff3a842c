"""Where the rows of a `.json` file are: on its lines, in an array, or in the object itself."""

import json
from collections.abc import Iterator
from typing import Any

from textcnn.data.labels import listed
from textcnn.errors import InputError
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.column_names import TEXT_NAMES, name_key


def is_a_row_a_line(lines: list[str]) -> bool:
    """`lines` are the first that are not blank. An indented object begins none but its first."""
    return (
        len(lines) > 1 and lines[1].startswith(("{", '"')) and lines[0].rstrip()[-1:] not in "{[,"
    )


def path_to_rows(document: str, source: str, options: ReadOptions) -> list[str]:
    """Return no steps where the object is itself a row."""
    try:
        top = json.loads(document)
    except (ValueError, RecursionError):  # reading it says where
        return []
    asked = [
        name.partition(".")[0] for name in options.text_columns or options.remembered_text_columns
    ]
    paths = list(_arrays_of_objects(top, []))
    fields = {name_key(key): value for key, value in top.items()} if paths else {}
    if not paths or any(key in fields for key in map(name_key, asked)):
        return []
    texts = [key for key in fields if key in TEXT_NAMES and isinstance(fields[key], str)]
    if texts and not any(TEXT_NAMES.keys() & set(map(name_key, first)) for _, first in paths):
        return []
    if len(paths) > 1 or texts:
        found = listed([".".join(path) for path, _ in paths])
        raise InputError(
            f"{source}: the rows could be in {found}. Choose with --rows, "
            "or give --rows . if the whole object is one row."
        )
    return paths[0][0]


def _arrays_of_objects(value: Any, path: list[str]) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Yield each one's path and first object. A chat's turns are one row."""
    if isinstance(value, dict) and len(path) < 4:
        for key, inner in value.items():
            yield from _arrays_of_objects(inner, [*path, key])
    elif (
        path
        and isinstance(value, list)
        and value
        and isinstance(value[0], dict)
        and "role" not in value[0]
    ):
        yield path, value[0]
