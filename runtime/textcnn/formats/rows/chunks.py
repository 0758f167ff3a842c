"""A chunk of rows in memory, in the shape closest to its file, so that fields stay as they were."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, Self

from textcnn.data.sequences import pick
from textcnn.data.texts import TextColumn
from textcnn.errors import InputError
from textcnn.formats.opening.inputs import Partitions
from textcnn.formats.rows.cells import json_text

CHUNK_ROWS = 4096
CHUNK_CHARACTERS = 1 << 20
SET_ASIDE = " To set such rows aside and go on, give --rejects FILE."


@dataclass(frozen=True)
class Rejected:
    """A row that cannot be read, scored or written."""

    file: str
    line: int
    reason: str
    content: str = ""

    def error(self, advice: str = "") -> InputError:
        return InputError(f"{self.file}, line {self.line}: {self.reason}.{advice}")


def rejects_lines(rows: Iterable[Rejected]) -> bytes:
    """Spell rows as a --rejects file holds them."""
    return "".join(json.dumps(asdict(row)) + "\n" for row in rows).encode()


@dataclass(frozen=True)
class AddedColumn:
    name: str
    kind: type  # of its values, or of their elements if they are lists
    is_list: bool = False


@dataclass
class Chunk(ABC):
    source: str  # its input's name
    format: str
    lines: Sequence[int]  # where each row starts in its file
    rejected: list[Rejected] = field(default_factory=list, kw_only=True)
    position: int = field(default=0, kw_only=True)  # bytes of the file read so far
    partitions: Partitions = field(default=(), kw_only=True)  # `parse` makes these columns

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def description(self) -> str:
        """How the file was read, for the user to check."""
        return self.format

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """Their names, each different."""

    @property
    def titles(self) -> list[str]:
        """The columns as the file spells them."""
        return self.columns

    @abstractmethod
    def column(self, name: str) -> list[Any]:
        """Return a column's values, with None where a row has none."""

    @abstractmethod
    def take(self, rows: list[int]) -> Self:
        """Return a chunk of only these rows."""

    @abstractmethod
    def _add_constant(self, name: str, value: str | int | None) -> None: ...

    def parse(self) -> None:
        """Do the part of reading that a worker can do. Doing it again does no harm."""
        partitions, self.partitions = self.partitions, ()
        for name, value in partitions:
            if name not in self.columns:
                self._add_constant(name, value)

    def texts_in_place(self, names: Sequence[str]) -> TextColumn | None:
        """Join columns of plain texts without making strings of them, if that can be."""
        return None

    def has_path(self, path: list[str]) -> bool:
        """Tell whether a schema promises this nested field, whatever the rows hold."""
        return False

    def class_names(self, name: str) -> list[str] | None:
        """Return the names that the file gives to a column's numbers."""
        return None

    def exact_column(self, name: str) -> list[Any]:
        """Return a column whose large numbers have all their digits, though that may be slower."""
        return self.column(name)

    def dicts(self) -> list[dict[str, Any]]:
        names = self.columns
        rows = zip(*map(self.column, names), strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def row_content(self, row: int) -> str:
        """Spell a row for the file of rejects."""
        return json_text(self.take([row]).dicts()[0])

    def rejection(self, row: int, reason: str) -> Rejected:
        return Rejected(self.source, self.lines[row], reason, self.row_content(row))

    def reject(self, reasons: Mapping[int, str]) -> None:
        """Move rows, given by position, to `rejected`."""
        self.rejected += [self.rejection(row, reason) for row, reason in reasons.items()]
        self.drop(reasons)

    def drop(self, rows: Collection[int]) -> None:
        if rows:
            kept = self.take([row for row in range(len(self)) if row not in rows])
            vars(self).update(vars(kept))


class Origin(NamedTuple):
    """Where all of a row's fields are."""

    chunk: Chunk
    row: int


@dataclass(frozen=True)
class RowShape:
    """What all chunks of one table share."""

    titles: list[str]
    description: str
    has_header: bool = True
    delimiter: str = ""
    needs_bom: bool = False  # for a spreadsheet to read the output as it read the input
    subtitles: tuple[str, ...] = ()  # a survey's second row of titles

    @cached_property
    def positions(self) -> dict[str, int]:
        """Name each column. A blank or repeated title is told apart by its place."""
        given, positions = set(self.titles), dict[str, int]()
        for at, title in enumerate(self.titles):
            name = title
            if not title or title in positions:
                name = f"{title or 'column'}_{at + 1}"
                while name in given or name in positions:
                    name += "_"
            positions[name] = at
        return positions


@dataclass
class RowChunk(Chunk):
    """Rows of cells under one header."""

    shape: RowShape
    rows: list[list[Any]]
    # Each row's own spelling, delimiter and all, if it has one.
    raw: list[str] = field(default_factory=list)

    @property
    def description(self) -> str:
        return self.shape.description

    @property
    def columns(self) -> list[str]:
        return list(self.shape.positions)

    @property
    def titles(self) -> list[str]:
        return self.shape.titles

    def column(self, name: str) -> list[Any]:
        at = self.shape.positions.get(name)
        return [None] * len(self) if at is None else list(map(itemgetter(at), self.rows))

    def take(self, rows: list[int]) -> Self:
        raw = pick(self.raw, rows) if self.raw else []
        return replace(self, lines=pick(self.lines, rows), rows=pick(self.rows, rows), raw=raw)

    def _add_constant(self, name: str, value: str | int | None) -> None:
        self.shape = replace(self.shape, titles=[*self.shape.titles, name])
        self.rows, self.raw = [[*cells, value] for cells in self.rows], []


class Record(NamedTuple):
    line: int
    cells: list[Any]
    raw: str = ""


def row_chunks(
    records: Iterable[Record | Rejected], *, source: str, format: str, shape: RowShape
) -> Iterator[RowChunk]:
    """Cut records into chunks, by nothing but their number and size. There is always one chunk."""
    waiting: list[Record | Rejected] = []
    size = 0
    for record in records:
        if size >= CHUNK_CHARACTERS or len(waiting) >= CHUNK_ROWS:
            yield row_chunk(waiting, source=source, format=format, shape=shape)
            waiting, size = [], 0
        waiting.append(record)
        if isinstance(record, Rejected):
            size += len(record.content)
        else:
            size += len(record.raw) or sum(
                len(c) if isinstance(c, str) else 1 for c in record.cells
            )
    yield row_chunk(waiting, source=source, format=format, shape=shape)


def row_chunk(
    records: list[Record | Rejected], *, source: str, format: str, shape: RowShape
) -> RowChunk:
    good = [record for record in records if isinstance(record, Record)]
    return RowChunk(
        source,
        format,
        lines=[record.line for record in good],
        shape=shape,
        rows=[record.cells for record in good],
        raw=[record.raw for record in good if record.raw],
        rejected=[record for record in records if isinstance(record, Rejected)],
    )
