"""Parquet, through Arrow."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson

from textcnn.errors import InputError
from textcnn.formats.opening.inputs import OpenFile
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.arrow_chunks import ArrowChunk, to_arrow, with_columns
from textcnn.formats.rows.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, Chunk, Rejected
from textcnn.formats.rows.format import BaseWriter, Columns
from textcnn.system.extras import needs_extra

with needs_extra("parquet", "Parquet"):
    import pyarrow
    import pyarrow.compute
    import pyarrow.parquet

    from textcnn.formats.rows.arrow_arrays import numbers_of

_ROW_GROUP_BYTES = 32 << 20
_INDEX_BYTES = 4  # the most that a row takes in a column that only points into a dictionary
_ORIGIN = b"textcnn.origin"  # in a spooled chunk's metadata
_SIZE_BYTES = 8  # before each spooled chunk, so that a look at its schema can skip its rows
_STRING_TYPES = ("string", "large_string", "binary", "large_binary")


def read(file: OpenFile, format: str, options: ReadOptions) -> Iterator[ArrowChunk]:
    try:
        with file.seekable() as stream:
            yield from _read_chunks(stream, file)
    except pyarrow.ArrowException as error:
        raise InputError(f"{file.name}: not a readable Parquet file ({error}).") from error


def _read_chunks(stream: IO[bytes], file: OpenFile) -> Iterator[ArrowChunk]:
    whole = pyarrow.parquet.ParquetFile(stream)
    metadata, schema = whole.metadata, whole.schema_arrow
    if twin := next((name for name, count in Counter(schema.names).items() if count > 1), None):
        raise InputError(f'{file.name}: two columns are named "{twin}". Rename one of them.')
    if not metadata.num_rows:
        yield ArrowChunk(file.name, "parquet", [], schema.empty_table())
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    row_bytes = sum(group.total_byte_size for group in groups) / max(metadata.num_rows, 1)
    batch_size = int(np.clip(CHUNK_CHARACTERS / max(row_bytes, 1), 1, CHUNK_ROWS))
    repetitive = _repetitive_columns(groups, schema)
    reader = pyarrow.parquet.ParquetFile(
        stream, metadata=metadata, read_dictionary=repetitive, buffer_size=1 << 20, pre_buffer=False
    )
    done = 0
    for batch in reader.iter_batches(batch_size, use_threads=False):
        for part in _written_out(batch, repetitive, schema):
            lines = range(done + 1, done + len(part) + 1)
            done += len(part)
            position = file.input.size * done // metadata.num_rows
            yield ArrowChunk(file.name, "parquet", lines, part, position=position)


def _repetitive_columns(groups: list[Any], schema: Any) -> list[str]:
    """Name the columns whose rows point into a dictionary: the file does not tell their size."""
    strings = {field.name for field in schema if str(field.type) in _STRING_TYPES}
    found = set()
    for group in groups:
        for column in map(group.column, range(group.num_columns)):
            if column.path_in_schema in strings and column.has_dictionary_page:
                dictionary_bytes = column.data_page_offset - column.dictionary_page_offset
                row_bytes = column.total_compressed_size - dictionary_bytes
                if row_bytes <= _INDEX_BYTES * column.num_values + 10_000:  # and pages' headers
                    found.add(column.path_in_schema)
    return sorted(found)


def _written_out(batch: Any, repetitive: list[str], schema: Any) -> Iterator[Any]:
    """Yield a batch with its dictionaries resolved, in parts of a chunk's size."""
    sizes = np.zeros(len(batch), np.int64)
    for name in repetitive:
        column = batch.column(name)
        if len(column.dictionary):
            lengths = pyarrow.compute.binary_length(column.dictionary).take(column.indices)
            sizes += numbers_of(lengths)
    starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // CHUNK_CHARACTERS, prepend=-1))
    resolved = set(repetitive)
    for start, end in pairwise([*starts.tolist(), len(batch)]):
        columns = [
            column.dictionary_decode().cast(field.type) if field.name in resolved else column
            for field, column in zip(schema, batch.slice(start, end - start).columns, strict=True)
        ]
        yield pyarrow.table(columns, schema=schema)


class Writer(BaseWriter):
    """Spools each chunk as an Arrow stream, which unlike Parquet can be appended to a file."""

    is_spooled = True

    def encode(self, chunk: Chunk, added: Columns) -> bytes:
        arrow = with_columns(to_arrow(chunk), self.layout.added, added)
        origin = f"[{json.dumps(chunk.source)}, ".encode() + orjson.dumps([*chunk.lines]) + b"]"
        arrow = arrow.replace_schema_metadata((arrow.schema.metadata or {}) | {_ORIGIN: origin})
        sink = pyarrow.BufferOutputStream()
        with pyarrow.ipc.new_stream(sink, arrow.schema) as writer:
            writer.write_table(arrow)
        spooled = sink.getvalue()
        return b"".join([len(spooled).to_bytes(_SIZE_BYTES), spooled])

    def convert(self, spool: Path, stream: IO[bytes]) -> None:
        schema = self._common_schema(spool)
        try:
            with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
                for group in _row_groups(spool, schema):
                    writer.write_table(group)
        except pyarrow.ArrowException as error:
            raise InputError(
                f"Parquet cannot hold these rows ({error}). Write JSON Lines instead."
            ) from error

    def _common_schema(self, spool: Path) -> Any:
        """Take every column that any chunk has, and put the added ones last."""
        fields: dict[str, Any] = {}
        metadata = {}
        for chunk in _unspooled(spool):
            metadata = chunk.schema.metadata
            for field in chunk.schema:
                known = fields.setdefault(field.name, field)
                if known != field:
                    fields[field.name] = _unified(known, field, chunk)
        last = {column.name for column in self.layout.added}
        ordered = sorted(fields.values(), key=lambda field: field.name in last)
        return pyarrow.schema(ordered, {key: metadata[key] for key in metadata if key != _ORIGIN})


def _unspooled(spool: Path) -> Iterator[Any]:
    """Yield a reader of each chunk."""
    with pyarrow.OSFile(str(spool)) as stream:
        while size := stream.read(_SIZE_BYTES):
            end = stream.tell() + int.from_bytes(size)
            yield pyarrow.ipc.open_stream(stream)
            stream.seek(end)


def _unified(known: Any, field: Any, chunk: Any) -> Any:
    schemas = [pyarrow.schema([known]), pyarrow.schema([field])]
    try:
        return pyarrow.unify_schemas(schemas, promote_options="permissive").field(0)
    except pyarrow.ArrowException:
        table = chunk.read_all()
        row = (
            table[field.name].is_valid().to_pylist().index(True)
            if len(table) > table[field.name].null_count
            else 0
        )
        raise _misfit(
            table, row, f'"{field.name}" is {field.type} here, and {known.type} above'
        ) from None


def _misfit(table: Any, row: int, problem: str) -> InputError:
    source, lines = json.loads(table.schema.metadata[_ORIGIN])
    reason = f"{problem}, which one Parquet column cannot hold. Write JSON Lines instead"
    return Rejected(source, lines[row] if lines else 1, reason).error()


def _row_groups(spool: Path, schema: Any) -> Iterator[Any]:
    waiting, size = [], 0
    for table in (chunk.read_all() for chunk in _unspooled(spool)):
        names = set(table.column_names)
        columns = [
            _cast(table, field) if field.name in names else pyarrow.nulls(len(table), field.type)
            for field in schema
        ]
        waiting.append(pyarrow.table(columns, schema=schema))
        size += table.nbytes
        if size > _ROW_GROUP_BYTES:
            yield pyarrow.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pyarrow.concat_tables(waiting)


def _cast(table: Any, field: Any) -> Any:
    column = table[field.name]
    if column.type == field.type:
        return column
    try:
        return column.cast(field.type)
    except pyarrow.ArrowException:
        row = next(
            (at for at in range(len(column)) if not _casts(column.slice(at, 1), field.type)), 0
        )
        raise _misfit(
            table, row, f'"{field.name}" is {column.type} here, and {field.type} elsewhere'
        ) from None


def _casts(column: Any, kind: Any) -> bool:
    try:
        column.cast(kind)
    except pyarrow.ArrowException:
        return False
    return True
