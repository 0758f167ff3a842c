"""The writer for an output, which keeps what it can of the input's own shape."""

import io
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from textcnn.errors import InputError
from textcnn.formats.opening.compression import compression_by_name
from textcnn.formats.rows.chunks import AddedColumn, Chunk, Origin, RowChunk
from textcnn.formats.rows.format import UNWRITABLE, BaseWriter, Columns, FillIn, Layout
from textcnn.formats.rows.registry import FORMATS, format_by_name
from textcnn.storage.remote.path import Location


def open_writer(
    layout: Layout, target: Location | None, *, first: Chunk, titles: dict[str, str], streams: bool
) -> BaseWriter:
    """`first` is the input's first chunk, and `titles` maps every column to its title."""
    writer_type = FORMATS[layout.format].module().Writer
    compression = compression_by_name(target) if target else None
    if target and compression and writer_type.is_spooled:
        raise InputError(
            f"{target}: {layout.format} is compressed already. Leave out {target.suffix}."
        )
    layout = replace(layout, compression=compression)
    if writer_type.has_header:
        layout = replace(layout, columns=tuple(titles), titles=tuple(titles.values()))
    if isinstance(first, RowChunk) and first.shape.delimiter:
        # A spreadsheet that wrote semicolons or a byte-order mark needs them to read it back.
        delimiter = first.shape.delimiter if first.format == layout.format else None
        layout = replace(layout, delimiter=delimiter, bom=first.shape.needs_bom and not streams)
    return writer_type(layout)


def check_table_name(target: Location) -> str:
    """Return the format that a name stands for, if that has columns."""
    format = format_by_name(target)
    if format is None or format in ("lines", "fasttext"):
        raise InputError(
            f"{target}: end the name with .csv, .tsv, .jsonl, .json, .xlsx or .parquet."
        )
    FORMATS[format].module()  # which may need an extra
    return format


def picked_rows_file(
    target: Location,
    origins: list[Origin],
    *,
    picked: list[int],
    added: dict[AddedColumn, list[Any]],
    escape_formulas: bool,
) -> bytes:
    """Spell some of the rows, in any order, with all their fields and with the added values."""
    parts = [
        (origins[row].chunk.take([origins[row].row]), [[values[at]] for values in added.values()])
        for at, row in enumerate(picked)
    ]
    no_rows: tuple[Chunk, Columns] = origins[0].chunk.take([]), [[] for _ in added]
    return rows_file(target, parts or [no_rows], added=list(added), escape_formulas=escape_formulas)


def rows_file(
    target: Location,
    parts: list[tuple[Chunk, Columns]],
    *,
    added: list[AddedColumn],
    escape_formulas: bool,
    fill_in: FillIn | None = None,
) -> bytes:
    """Spell chunks, each with its added values. An added name that is taken gets a `_`."""
    titles = {
        name: title
        for each, _ in parts
        for name, title in zip(each.columns, each.titles, strict=True)
    }
    columns = tuple(replace(column, name=_free_name(column.name, titles)) for column in added)
    format = check_table_name(target)
    layout = Layout(format, columns, escape_formulas=escape_formulas, fill_in=fill_in)
    writer = open_writer(layout, target, first=parts[0][0], titles=titles, streams=False)
    rows = [_encoded(writer, *part) for part in parts]
    content = writer.opening() + writer.joint().join(rows) + writer.closing()
    if not writer.is_spooled:
        return content
    with tempfile.TemporaryDirectory() as folder:
        (spool := Path(folder, "spool")).write_bytes(content)
        writer.convert(spool, converted := io.BytesIO())
    return converted.getvalue()


def _free_name(name: str, taken: dict[str, str]) -> str:
    while name in taken:
        name += "_"
    return name


def _encoded(writer: BaseWriter, chunk: Chunk, added: Columns) -> bytes:
    try:
        return writer.encode(chunk, added)
    except UNWRITABLE as error:
        for row in range(len(chunk)) if len(chunk) > 1 else ():  # to name the very row
            _encoded(writer, chunk.take([row]), [[values[row]] for values in added])
        raise chunk.rejection(0, str(error)).error() from error
