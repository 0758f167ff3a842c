"""Chunks in Arrow's memory, where every column keeps its type."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from textcnn.data.sequences import pick
from textcnn.data.texts import TextColumn
from textcnn.formats.rows.arrow_texts import joined_in_place
from textcnn.formats.rows.cells import json_text
from textcnn.formats.rows.chunks import AddedColumn, Chunk
from textcnn.formats.rows.format import Columns
from textcnn.formats.rows.paths import EVERY, first_step
from textcnn.system.extras import needs_extra

with needs_extra("parquet", "Parquet"):
    import pyarrow

    from textcnn.formats.rows.arrow_arrays import added_array, positions_array


@dataclass
class ArrowChunk(Chunk):
    arrow: Any  # a table or a record batch

    @property
    def columns(self) -> list[str]:
        return list(self._positions)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.arrow.column_names)}

    @property
    def titles(self) -> list[str]:
        return list(self.arrow.column_names)

    def parse(self) -> None:
        if not _is_valid(self.arrow):
            bad_rows = _invalid_rows(self.arrow)
            reason = (
                "a field is damaged, or its bytes are not UTF-8. Mend it where the file was made"
            )
            self.reject(dict.fromkeys(bad_rows, reason))
        super().parse()

    def _add_constant(self, name: str, value: str | int | None) -> None:
        self.arrow = self.arrow.append_column(name, pyarrow.repeat(value, len(self)))
        vars(self).pop("_positions", None)

    def column(self, name: str) -> list[Any]:
        at = self._positions.get(name)
        return [None] * len(self) if at is None else list(self.arrow.column(at).to_pylist())

    def texts_in_place(self, names: Sequence[str]) -> TextColumn | None:
        if not self._positions.keys() >= set(names):
            return None
        return joined_in_place([self.arrow.column(self._positions[name]) for name in names])

    def has_path(self, path: list[str]) -> bool:
        return _leads_somewhere(pyarrow.struct(self.arrow.schema), path)

    def class_names(self, name: str) -> list[str] | None:
        """Hugging Face's data sets hold a ClassLabel, or a list of them, as numbers."""
        with suppress(KeyError, TypeError, ValueError, IndexError, AttributeError):
            feature = json.loads(self.arrow.schema.metadata[b"huggingface"])["info"]["features"][
                name
            ]
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            return [str(each) for each in feature["names"]]
        return None

    def take(self, rows: list[int]) -> Self:
        try:
            arrow = self.arrow.take(positions_array(rows))
        except pyarrow.ArrowNotImplementedError:  # as for string views
            slices = [pyarrow.table(self.arrow.slice(row, 1)) for row in rows]
            empty = self.arrow.schema.empty_table()
            arrow = pyarrow.concat_tables([empty, *slices]).combine_chunks()
        return replace(self, lines=pick(self.lines, rows), arrow=arrow)

    def row_content(self, row: int) -> str:
        cells = [_cell_or_bytes(column.slice(row, 1)) for column in self.arrow.columns]
        return json_text(dict(zip(self.titles, cells, strict=True)))


def _leads_somewhere(kind: Any, path: list[str]) -> bool:
    if not path:
        return True
    if hasattr(kind, "value_field"):
        is_item = path[0].isdecimal() or path[0] == EVERY
        return is_item and _leads_somewhere(kind.value_type, path[1:])
    names = [field.name for field in kind] if pyarrow.types.is_struct(kind) else []
    found = first_step(path, names)
    return found is not None and _leads_somewhere(kind.field(found[0]).type, found[1])


def _is_valid(arrow: Any) -> bool:
    try:
        arrow.validate(full=True)
    except pyarrow.ArrowInvalid:
        return False
    return True


def _invalid_rows(arrow: Any) -> list[int]:
    return [row for row in range(len(arrow)) if not _is_valid(arrow.slice(row, 1))]


def _cell_or_bytes(cell: Any) -> Any:
    """Return a lone value, or what Arrow stores for one that Python cannot hold."""
    for kind in (cell.type, pyarrow.large_binary(), pyarrow.int64(), pyarrow.int32()):
        with suppress(ValueError, OverflowError, pyarrow.ArrowException):
            [value] = cell.cast(kind).to_pylist()
            return (
                value.decode(errors="backslashreplace")
                if kind != cell.type and isinstance(value, bytes)
                else value
            )
    return f"(a damaged {cell.type})"


def with_columns(arrow: Any, added: Sequence[AddedColumn], values: Columns) -> Any:
    for column, cells in zip(added, values, strict=True):
        arrow = arrow.append_column(column.name, added_array(column, cells))
    return arrow


def to_arrow(chunk: Chunk) -> Any:
    """Return a table. Raise ValueError for a value that fits no type, or not that of its column."""
    if isinstance(chunk, ArrowChunk):
        return chunk.arrow
    return pyarrow.table({name: _array(name, chunk.exact_column(name)) for name in chunk.columns})


def _array(name: str, values: list[Any]) -> Any:
    try:
        name.encode()
        if _mixes_booleans(values):
            raise ValueError("true or false stands beside other kinds of value")
        return pyarrow.array(values)
    except (pyarrow.ArrowException, OverflowError, ValueError, TypeError) as error:
        raise ValueError(
            f'Parquet cannot hold "{name}" ({error}). Write JSON Lines instead'
        ) from None


def _mixes_booleans(values: list[Any]) -> bool:
    """Arrow would turn those into numbers without a word, at any depth."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        return _mixes_booleans([each for value in values if value for each in value])
    if kinds == {dict}:
        objects = [value for value in values if value]
        keys = {key for value in objects for key in value}
        return any(_mixes_booleans([value.get(key) for value in objects]) for key in keys)
    return bool in kinds and len(kinds) > 1
