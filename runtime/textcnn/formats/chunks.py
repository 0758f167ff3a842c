"""A chunk of rows in memory, in the shape closest to its file, so that fields stay as they were."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcnn.errors import InputError

CHUNK_ROWS = 4096
CHUNK_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Rejected:
    """A row that cannot be read or scored."""

    file: str
    line: int
    reason: str
    content: str

    def error(self, advice: str = "") -> InputError:
        return InputError(f"{self.file}, line {self.line}: {self.reason}.{advice}")


@dataclass(frozen=True)
class AddedColumn:
    name: str
    kind: type  # of its values, or of their elements if they are lists
    is_list: bool = False


@dataclass
class Chunk(ABC):
    source: str
    format: str
    lines: list[int]  # where each row starts in its file
    rejected: list[Rejected] = field(default_factory=list, kw_only=True)
    position: int = field(default=0, kw_only=True)  # bytes of the file read so far

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @abstractmethod
    def column(self, name: str) -> list[Any]:
        """Return a column's values, with None where a row has none."""

    @abstractmethod
    def keep(self, rows: list[int]) -> None:
        """Drop all rows but these."""

    def parse(self) -> None:  # noqa: B027
        """Do the part of reading that a worker can do."""

    def has_path(self, path: list[str]) -> bool:
        """Tell whether a schema promises this nested field, whatever the rows hold."""
        return False

    def dicts(self) -> list[dict[str, Any]]:
        names = self.columns
        return [
            dict(zip(names, row, strict=True)) for row in zip(*map(self.column, names), strict=True)
        ]

    def reject(self, reasons: dict[int, str]) -> None:
        """Move rows, given by position, to `rejected`."""
        if reasons:
            records = self.dicts()
            for row, reason in reasons.items():
                content = json.dumps(records[row], default=str, ensure_ascii=False)
                self.rejected.append(Rejected(self.source, self.lines[row], reason, content))
            self.keep([row for row in range(len(records)) if row not in reasons])


@dataclass
class RowChunk(Chunk):
    """Rows of cells under one header."""

    header: list[str]
    rows: list[list[Any]]
    # Each row's own spelling, delimiter and all, where it has one.
    raw: list[str] = field(default_factory=list)
    delimiter: str = ""
    has_header: bool = True
    has_bom: bool = False

    @property
    def columns(self) -> list[str]:
        # A blank or repeated title is told apart by its place.
        return [
            name if name and name not in self.header[:at] else f"{name or 'column'}_{at + 1}"
            for at, name in enumerate(self.header)
        ]

    def column(self, name: str) -> list[Any]:
        columns = self.columns
        if name not in columns:
            return [None] * len(self.rows)
        at = columns.index(name)
        return [row[at] for row in self.rows]

    def keep(self, rows: list[int]) -> None:
        self.lines, self.rows = pick(self.lines, rows), pick(self.rows, rows)
        self.raw = self.raw and pick(self.raw, rows)


def pick(values: Sequence[Any], rows: list[int]) -> list[Any]:
    return [values[row] for row in rows]


Record = tuple[int, list[Any], str]  # line, cells, own spelling


def row_tables(
    records: Iterable[Record | Rejected], source: str, format: str, header: list[str], **traits: Any
) -> Iterator[RowChunk]:
    """Cut records into chunks, by nothing but their number and size. There is always one chunk."""
    table, size = RowChunk(source, format, [], header, [], **traits), 0
    for record in records:
        if size >= CHUNK_CHARACTERS or len(table.lines) + len(table.rejected) >= CHUNK_ROWS:
            yield table
            table, size = RowChunk(source, format, [], header, [], **traits), 0
        if isinstance(record, Rejected):
            table.rejected.append(record)
            size += len(record.content)
            continue
        line, cells, raw = record
        table.lines.append(line)
        table.rows.append(cells)
        if raw:
            table.raw.append(raw)
        size += len(raw) or sum(len(cell) for cell in cells if isinstance(cell, str))
    yield table
