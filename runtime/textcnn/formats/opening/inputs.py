"""One input, and opening it."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

from textcnn.errors import InputError
from textcnn.formats.opening.compression import COMPRESSIONS, DAMAGE, compression_by_content
from textcnn.storage.remote.path import Location, RemotePath

HEAD_BYTES = 1 << 16
Partitions = tuple[tuple[str, str | int | None], ...]


@dataclass(frozen=True)
class Input:
    path: Location | None  # None is standard input
    relative: Path  # its name in an output folder
    size: int = 0  # of a file, when it was found
    version: int | str = 0
    partitions: Partitions = ()  # the columns that its folders' names hold, as in year=2020
    documents: tuple[Location, ...] = ()  # of a folder for each class

    @classmethod
    def of_file(
        cls, path: Location, relative: Path | None = None, partitions: Partitions = ()
    ) -> Self:
        size, version = size_and_version(path)
        return cls(path, relative or Path(path.name), size, version, partitions)

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    @property
    def rereadable(self) -> bool:
        return self.path is not None and (self.path.is_file() or self.path.is_dir())

    @property
    def files(self) -> tuple[Location, ...]:
        return self.documents or ((self.path,) if self.path else ())


def size_and_version(path: Location) -> tuple[int, int | str]:
    """Both are 0 for what is no file."""
    if isinstance(path, RemotePath):
        listed = path.listed or path.status()
        return (listed.size or 0, listed.version) if listed else (0, 0)
    if not path.is_file():
        return 0, 0
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def files_of(inputs: Iterable[Input]) -> list[Location]:
    return [file for input in inputs for file in input.files]


def names_of(inputs: Sequence[Input]) -> str:
    return ", ".join(input.name for input in inputs[:3]) + (", …" if len(inputs) > 3 else "")


class _Counted(io.RawIOBase):
    """Counts the bytes taken from a stream, for the progress bar; a pipe cannot tell."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.taken = stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self.taken += count
        return count


@dataclass(frozen=True)
class OpenFile:
    input: Input
    raw: IO[bytes]
    stream: io.BufferedReader  # decompressed
    head: bytes  # its beginning, which is still to be read
    counter: _Counted
    compressed: bool

    @property
    def name(self) -> str:
        return self.input.name

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Parquet and xlsx are read from the end, which a pipe or a compressed stream cannot do."""
        if self.raw.seekable() and self.input.rereadable and not self.compressed:
            self.raw.seek(0)
            yield self.raw
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(self.stream, copy)
                yield copy


@contextmanager
def opened(input: Input) -> Iterator[OpenFile]:
    """Open an input, and turn whatever goes wrong in reading it into a message that names it."""
    try:
        with ExitStack() as stack:
            raw = stack.enter_context(input.path.open("rb")) if input.path else sys.stdin.buffer
            counter = _Counted(raw)
            stream: Any = io.BufferedReader(counter, HEAD_BYTES)
            if compression := compression_by_content(stream.peek(16)):
                unpacked = stack.enter_context(COMPRESSIONS[compression].open(stream))
                stream = io.BufferedReader(unpacked, HEAD_BYTES)
            head = stream.peek(HEAD_BYTES)
            yield OpenFile(input, raw, stream, head, counter, bool(compression))
            if not _is_still_whole(input, raw):
                raise InputError(
                    f"{input.name}: was cut short or rewritten while it was being read. "
                    "Start again once nothing else writes to it."
                )
    except DAMAGE as error:
        raise InputError(f"{input.name}: truncated or damaged ({error}). Copy it again.") from error
    except UnicodeError as error:
        advice = "Name the right encoding with --encoding"
        raise InputError(f"{input.name}: {error}. {advice}.") from error
    except OSError as error:
        raise InputError(f"{input.name}: cannot read it: {error.strerror or error}.") from error


def _is_still_whole(input: Input, raw: IO[bytes]) -> bool:
    """A file may grow while it is read, as a log does. Any other change may have cost rows."""
    if isinstance(input.path, RemotePath):
        return input.path.is_as_listed()
    if not input.size:
        return True
    now = os.fstat(raw.fileno())
    return now.st_size > input.size or (now.st_size, now.st_mtime_ns) == (input.size, input.version)
