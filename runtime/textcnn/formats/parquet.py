"""Parquet, through Arrow, so that every column keeps its type."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from textcnn.errors import InputError
from textcnn.extras import needs_extra
from textcnn.formats.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, AddedColumn, Chunk, pick

with needs_extra("parquet", "Parquet"):
    import pyarrow
    import pyarrow.parquet

_ROW_GROUP_BYTES = 32 << 20
_ADDED_TYPES = {
    str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_(),
}  # fmt: skip


@dataclass
class ArrowChunk(Chunk):
    arrow: Any

    @property
    def columns(self) -> list[str]:
        return list(self.arrow.column_names)

    def column(self, name: str) -> list[Any]:
        return (
            list(self.arrow[name].to_pylist()) if name in self.columns else [None] * len(self.lines)
        )

    def has_path(self, path: list[str]) -> bool:
        kind = pyarrow.struct(self.arrow.schema)
        for name in path:
            if not pyarrow.types.is_struct(kind) or kind.get_field_index(name) < 0:
                return False
            kind = kind.field(name).type
        return True

    def keep(self, rows: list[int]) -> None:
        self.lines, self.arrow = (
            pick(self.lines, rows),
            self.arrow.take(pyarrow.array(rows, pyarrow.int64())),
        )


def read_parquet(stream: IO[bytes], source: str, size: int) -> Iterator[ArrowChunk]:
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        rows, done = file.metadata.num_rows, 0
        unpacked = sum(
            file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)
        )
        batch_size = min(max(CHUNK_CHARACTERS * rows // max(unpacked, 1), 1), CHUNK_ROWS)
        for batch in file.iter_batches(batch_size, use_threads=False):
            lines = list(range(done + 1, done + len(batch) + 1))
            done += len(batch)
            yield ArrowChunk(
                source, "parquet", lines, pyarrow.table(batch), position=size * done // rows
            )
        if not rows:
            yield ArrowChunk(source, "parquet", [], file.schema_arrow.empty_table())
    except pyarrow.ArrowException as error:
        raise InputError(f"{source}: not a readable Parquet file ({error}).") from error


def with_columns(arrow: Any, added: Sequence[AddedColumn], values: list[list[Any]]) -> Any:
    for column, cells in zip(added, values, strict=True):
        kind = _ADDED_TYPES[column.kind]
        arrow = arrow.append_column(
            column.name, pyarrow.array(cells, pyarrow.list_(kind) if column.is_list else kind)
        )
    return arrow


def to_arrow(table: Chunk) -> Any:
    if isinstance(table, ArrowChunk):
        return table.arrow
    records, arrays = table.dicts(), {}
    for name in table.columns:
        try:
            arrays[name] = pyarrow.array([record.get(name) for record in records])
        except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
            raise InputError(
                f'{table.source}, from line {table.lines[0]}: Parquet cannot hold column "{name}" '
                f"({error}). Write JSON Lines instead."
            ) from error
    return pyarrow.table(arrays)


def spooled(arrow: Any) -> bytes:
    """Return a chunk as an Arrow stream. Unlike Parquet, such streams can be appended to a file."""
    sink = io.BytesIO()
    with pyarrow.ipc.new_stream(
        sink,
        arrow.schema,
        options=pyarrow.ipc.IpcWriteOptions(compression="zstd", use_threads=False),
    ) as writer:
        writer.write_table(arrow)
    return sink.getvalue()


def _unspooled(spool: Path) -> Iterator[Any]:
    with pyarrow.OSFile(str(spool)) as stream:
        while stream.tell() < stream.size():
            yield pyarrow.ipc.open_stream(stream).read_all()


def write_parquet(spool: Path, stream: IO[bytes], last: list[str]) -> None:
    """Turn spooled chunks into one file, with every column that any has, and `last` at the end."""
    try:
        schema = pyarrow.schema([])
        for chunk in _unspooled(spool):
            schema = pyarrow.unify_schemas(
                [schema, chunk.schema], promote_options="permissive"
            ).with_metadata(chunk.schema.metadata or {})
        schema = pyarrow.schema(
            sorted(schema, key=lambda field: field.name in last), schema.metadata
        )
        with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
            group, size = [], 0
            for chunk in _unspooled(spool):
                group.append(_conformed(chunk, schema))
                size += chunk.nbytes
                if size > _ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.concat_tables(group))
                    group, size = [], 0
            if group:
                writer.write_table(pyarrow.concat_tables(group))
    except pyarrow.ArrowException as error:
        raise InputError(
            f"the rows do not fit one Parquet schema ({error}). Write JSON Lines instead."
        ) from error


def _conformed(chunk: Any, schema: Any) -> Any:
    columns = [
        chunk[field.name].cast(field.type)
        if field.name in chunk.column_names
        else pyarrow.nulls(len(chunk), field.type)
        for field in schema
    ]
    return pyarrow.table(columns, schema=schema)
