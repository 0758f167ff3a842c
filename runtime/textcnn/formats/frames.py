"""Texts from a program's own table or objects, chosen and joined as they are from a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, NoReturn

from textcnn.data.labels import listed
from textcnn.data.texts import TextColumn, Texts, in_arrow, list_with_nulls
from textcnn.errors import InputError
from textcnn.formats.file_types.json_rows import JsonChunk
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.chunks import Chunk
from textcnn.formats.surveying.columns import find_column, take_texts, text_columns
from textcnn.model_file.manifest import Manifest


@dataclass
class _TableChunk(Chunk):
    """Only the columns that are asked for are ever converted."""

    table: Any

    @property
    def _titles(self) -> list[Any]:
        is_arrow = hasattr(type(self.table), "column_names")
        return list(self.table.column_names if is_arrow else self.table.columns)

    @property
    def columns(self) -> list[str]:
        return list(map(str, self._titles))

    def _cells(self, name: str) -> Any:
        return self.table[self._titles[self.columns.index(name)]]

    def column(self, name: str) -> list[Any]:
        return list_with_nulls(self._cells(name), "texts") if name in self.columns else []

    def texts_in_place(self, names: Sequence[str]) -> TextColumn | None:
        if not (set(names) <= set(self.columns) and find_spec("pyarrow")):
            return None
        from textcnn.formats.rows.arrow_texts import joined_in_place

        arrays = [in_arrow(self._cells(name)) for name in names]
        return joined_in_place(arrays) if all(hasattr(each, "type") for each in arrays) else None

    def reject(self, reasons: Mapping[int, str]) -> None:
        _refuse(reasons)

    def take(self, rows: list[int]) -> NoReturn:
        raise NotImplementedError

    def _add_constant(self, name: str, value: str | int | None) -> NoReturn:
        raise NotImplementedError


class _ObjectsChunk(JsonChunk):
    def reject(self, reasons: Mapping[int, str]) -> None:
        _refuse({self.lines[row]: reason for row, reason in reasons.items()})


def _refuse(reasons: Mapping[int, str]) -> None:
    for position, reason in reasons.items():
        raise InputError(f"position {position}: {reason.partition('. ')[0]}.")


def all_texts_of(table: Any) -> tuple[list[str], tuple[str, ...]]:
    """Join all of a table's columns, for a model to learn from. Also return their names."""
    chunk = _TableChunk("the table", "table", range(len(table)), table)
    options = ReadOptions(text_columns=tuple(chunk.columns))
    return list(_texts(chunk, options)), options.text_columns


def texts_of_table(table: Any, manifest: Manifest) -> Texts:
    chunk = _TableChunk("the table", "table", range(len(table)), table)
    return _texts(chunk, ReadOptions().for_model(manifest)) if len(table) else []


def texts_of_inputs(inputs: Sequence[str | dict[str, Any]], manifest: Manifest) -> list[str]:
    """A field that an object lacks is a missing cell, but some object must have one of them."""
    objects = {at: each for at, each in enumerate(inputs) if isinstance(each, dict)}
    rows = list(objects.values())
    chunk = _ObjectsChunk("inputs", "jsonl", list(objects), [""] * len(rows), rows)
    if "text_pair" in chunk.columns and "text_pair" not in manifest.text_columns:
        raise InputError("inputs: this model reads no text_pair. Join the two texts into one.")
    found = tuple(name for name in manifest.text_columns if find_column(chunk, name))
    options = ReadOptions(text_columns=found).for_model(manifest)
    texts = dict(zip(objects, _texts(chunk, options), strict=True))
    return [each if isinstance(each, str) else texts[at] for at, each in enumerate(inputs)]


def _texts(chunk: Chunk, options: ReadOptions) -> Texts:
    try:
        columns = text_columns(chunk, options)
    except InputError as error:
        wanted = listed(options.remembered_text_columns or ["text"])
        advice = f"The model reads {wanted}; or give it plain texts"
        raise InputError(str(error).replace("Choose one with --text-column", advice)) from None
    return take_texts(chunk, columns)
