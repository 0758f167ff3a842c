"""Turning a chunk and its added columns into bytes that can be appended to an output."""

import csv
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from textcnn.formats.cells import cell_text, escape_formula, json_text
from textcnn.formats.chunks import AddedColumn, Chunk, Rejected, RowChunk
from textcnn.formats.inputs import compress
from textcnn.formats.json_rows import JsonChunk
from textcnn.formats.xlsx import spooled_row, write_xlsx

# These cannot be appended to, so chunks go to a spool, which is converted at the end.
SPOOLED_FORMATS = ("parquet", "xlsx")


@dataclass(frozen=True)
class Layout:
    """All that decides an output's bytes, besides its rows."""

    format: str
    added: tuple[AddedColumn, ...]
    columns: tuple[str, ...] = ()  # the input's, for formats with a header
    titles: tuple[str, ...] = ()  # how the header spells them
    compression: str | None = None
    delimiter: str = ","
    escape_formulas: bool = False
    bom: bool = False

    def opening(self) -> bytes:
        titles = [*self.titles, *(column.name for column in self.added)]
        if self.format == "xlsx":
            return spooled_row(titles).encode()
        if self.format in ("csv", "tsv"):
            return self._packed("\ufeff" * self.bom + "".join(self._spelled([titles])) + "\n")
        return b"" if self.format == "parquet" else self._packed("[" * (self.format == "json"))

    def joint(self) -> bytes:
        """What stands between two chunks that both have rows."""
        return self._packed(",") if self.format == "json" else b""

    def closing(self) -> bytes:
        return self._packed("\n]\n") if self.format == "json" else b""

    def encode(self, table: Chunk, values: list[list[Any]]) -> bytes:
        if self.format == "parquet":
            from textcnn.formats import parquet

            return parquet.spooled(
                parquet.with_columns(parquet.to_arrow(table), self.added, values)
            )
        if not table.lines:
            return b""
        if self.format == "xlsx":
            return self._xlsx_rows(table, values)
        if self.format == "json":
            return self._packed("\n" + ",\n".join(self._json_rows(table, values)))
        rows = (
            self._json_rows(table, values)
            if self.format == "jsonl"
            else self._text_rows(table, values)
        )
        return self._packed("\n".join(rows) + "\n")

    def convert(self, spool: Path, stream: IO[bytes]) -> None:
        if self.format == "xlsx":
            write_xlsx(spool, stream)
        else:
            from textcnn.formats.parquet import write_parquet

            write_parquet(spool, stream, [column.name for column in self.added])

    def _packed(self, text: str) -> bytes:
        # A lone surrogate comes out as \udXXX, which is also how JSON spells it.
        return compress(text.encode(errors="backslashreplace"), self.compression)

    def _json_rows(self, table: Chunk, values: list[list[Any]]) -> list[str]:
        """Append our fields to each row's own text: faster than writing it anew, and exact."""
        raw = table.raw if isinstance(table, JsonChunk) else list(map(json_text, table.dicts()))
        heads = [row[:-1] + ", " if '"' in row else "{" for row in raw]
        names = [json_text(column.name).replace("%", "%%") for column in self.added]
        template = "%s" + ", ".join(f"{name}: %s" for name in names) + "}"
        spelled = [
            _json_values(column, cells) for column, cells in zip(self.added, values, strict=True)
        ]
        return list(map(template.__mod__, zip(heads, *spelled, strict=True)))

    def _text_rows(self, table: Chunk, values: list[list[Any]]) -> list[str]:
        if self.format in ("lines", "fasttext"):
            return self._plain_rows(table, values)
        same_shape = isinstance(table, RowChunk) and (table.delimiter, *table.columns) == (
            self.delimiter,
            *self.columns,
        )
        if isinstance(table, RowChunk) and same_shape and not self.escape_formulas:
            tails = self._spelled(zip(*values, strict=True))
            return list(map(self.delimiter.join, zip(table.raw, tails, strict=True)))
        return self._spelled(zip(*self._cells(table), *values, strict=True))

    def _plain_rows(self, table: Chunk, values: list[list[Any]]) -> list[str]:
        """A line for each row, its fields between tabs, with no header and no quoting."""
        fields = (
            [table.raw]
            if isinstance(table, RowChunk) and table.format == "fasttext"
            else map(table.column, table.columns)
        )
        escape = escape_formula if self.escape_formulas else str
        return [
            "\t".join(escape(cell_text(cell)) for cell in row).replace("\r", " ").replace("\n", " ")
            for row in zip(*fields, *values, strict=True)
        ]

    def _cells(self, table: Chunk) -> list[list[Any]]:
        """Return the input's values, a list for each column of the output's header."""
        if extra := [name for name in table.columns if name not in self.columns]:
            reason = (
                f'"{extra[0]}" is a new field, which the output\'s header lacks. '
                "Write JSON Lines, or read from a file"
            )
            row = next((at for at, record in enumerate(table.dicts()) if extra[0] in record), 0)
            raise Rejected(table.source, table.lines[row], reason, "").error()
        if isinstance(table, JsonChunk):
            # Numbers keep their spelling where the output is text.
            records = (
                table.dicts()
                if self.format == "xlsx"
                else [json.loads(row, parse_float=_Spelled) for row in table.raw]
            )
            return [[record.get(name) for record in records] for name in self.columns]
        return [table.column(name) for name in self.columns]

    def _spelled(self, rows: Iterable[Iterable[Any]]) -> list[str]:
        lines = _Lines()
        writer = csv.writer(lines, delimiter=self.delimiter, lineterminator="\r\n")
        if self.escape_formulas:
            writer.writerows(
                [escape_formula(cell) if isinstance(cell, str) else cell_text(cell) for cell in row]
                for row in rows
            )
        else:
            writer.writerows(map(cell_text, row) for row in rows)
        return lines

    def _xlsx_rows(self, table: Chunk, values: list[list[Any]]) -> bytes:
        rows = []
        for line, *cells in zip(table.lines, *self._cells(table), *values, strict=True):
            try:
                rows.append(spooled_row(cells))
            except ValueError as error:
                raise Rejected(table.source, line, str(error), "").error() from None
        return "".join(rows).encode()


class _Lines(list[str]):
    """Collects what `csv.writer` writes, a row at a time, without the line ending."""

    def write(self, line: str) -> None:
        self.append(line[:-2])


class _Spelled(float):
    """A JSON number that prints as it was written."""

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def __str__(self) -> str:
        return self._spelling


def _json_values(column: AddedColumn, cells: list[Any]) -> Iterable[Any]:
    if column.is_list:
        return map(json_text, cells)
    if column.kind is float:
        return ["null" if cell is None else cell for cell in cells]
    return map(lru_cache(None)(json_text), cells)
