"""What a format's module holds: a function `read`, and a class `Writer`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any, ClassVar, Protocol

from textcnn.errors import InputError
from textcnn.formats.opening.compression import compress
from textcnn.formats.opening.inputs import OpenFile
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.chunks import AddedColumn, Chunk

Columns = list[list[Any]]  # for each added column, a value for each row
# What a row can raise when a format has no way to hold it.
UNWRITABLE = (ValueError, OverflowError, RecursionError)


@dataclass(frozen=True)
class FillIn:
    """What makes a sheet easy to label by hand."""

    text_columns: tuple[str, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """All that decides an output's bytes, besides its rows."""

    format: str
    added: tuple[AddedColumn, ...]
    columns: tuple[str, ...] = ()  # the input's, for a format with a header
    titles: tuple[str, ...] = ()  # how the header spells them
    compression: str | None = None
    delimiter: str | None = None  # the input's, if it is of the same format
    bom: bool = False
    escape_formulas: bool | None = None  # all, none or, by default, those that would run
    fill_in: FillIn | None = None

    @property
    def header(self) -> list[str]:
        return [*self.titles, *(column.name for column in self.added)]


def layout_to_json(layout: Layout) -> dict[str, Any]:
    """The added columns are left out, since the models decide those."""
    return {name: value for name, value in asdict(layout).items() if name != "added"}


def layout_from_json(stored: dict[str, Any], added: tuple[AddedColumn, ...]) -> Layout:
    fill_in = stored["fill_in"] and FillIn(*map(tuple, stored["fill_in"].values()))
    columns, titles = tuple(stored["columns"]), tuple(stored["titles"])
    return replace(Layout(**stored, added=added), columns=columns, titles=titles, fill_in=fill_in)


class BaseWriter(ABC):
    """Turns chunks into bytes that can be appended to an output. It keeps no state."""

    has_header: ClassVar[bool] = False  # so all columns must be known before the first row
    # A format that cannot be appended to gets its chunks in a spool, and converts that at the end.
    is_spooled: ClassVar[bool] = False
    most_rows: ClassVar[float] = math.inf

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def opening(self) -> bytes:
        return b""

    def joint(self) -> bytes:
        """What stands between two chunks that both have rows."""
        return b""

    def closing(self) -> bytes:
        return b""

    @abstractmethod
    def encode(self, chunk: Chunk, added: Columns) -> bytes:
        """Raise one of UNWRITABLE for a row that cannot be held, with a reason for the user."""

    def count_escaped(self, chunk: Chunk, added: Columns) -> int:
        """Count the cells that `encode` changes so that no spreadsheet runs them."""
        return 0

    def convert(self, spool: Path, stream: IO[bytes]) -> None:
        raise NotImplementedError

    def packed(self, content: str | bytes) -> bytes:
        # A lone surrogate comes out as \udXXX, which is also how JSON spells it.
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        return compress(data, self.layout.compression)

    def too_many_rows(self) -> InputError:
        return InputError(
            f"{self.layout.format} holds only {self.most_rows:,} rows under its header. "
            "Write CSV or Parquet instead."
        )

    def check_no_new_column(self, chunk: Chunk) -> None:
        known = set(self.layout.columns)
        if new := next((name for name in chunk.columns if name not in known), None):
            raise ValueError(
                f'"{new}" is a new field, which the output\'s header lacks. '
                "Write JSON Lines, or read from a file"
            )


class FormatModule(Protocol):
    Writer: type[BaseWriter]

    def read(self, file: OpenFile, format: str, options: ReadOptions) -> Iterator[Chunk]:
        """Yield at least one chunk, cut by nothing but the input."""
