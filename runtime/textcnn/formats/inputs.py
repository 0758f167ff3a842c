"""What the command line names as input: files, folders of shards or of classes, standard input."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.errors import InputError
from textcnn.formats.options import ReadOptions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_FORMAT_OF_SUFFIX = {
    ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl",
    ".json": "json", ".txt": "lines", ".ft": "fasttext", ".parquet": "parquet", ".pq": "parquet",
    ".xlsx": "xlsx", ".xlsm": "xlsx",
}  # fmt: skip
_COMPRESSION_OF_SUFFIX = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}


@dataclass(frozen=True)
class Input:
    path: Path | None  # None is standard input
    relative: Path  # its name in an output folder

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    @property
    def rereadable(self) -> bool:
        return self.path is not None and (self.path.is_file() or self.path.is_dir())

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path and self.path.is_file() else 0


def compression_of(path: Path) -> str | None:
    return _COMPRESSION_OF_SUFFIX.get(path.suffix.lower())


def format_of(path: Path) -> str | None:
    bare = path.with_suffix("") if compression_of(path) else path
    return _FORMAT_OF_SUFFIX.get(bare.suffix.lower())


def compress(data: bytes, compression: str | None) -> bytes:
    """Return a whole gzip member or zstd frame. A file of those can be cut between them."""
    if compression == "gzip":
        return gzip.compress(data, compresslevel=4, mtime=0)
    return zstd.compress(data) if compression == "zstd" else data


def data_files(folder: Path) -> list[Path]:
    """List the files under a folder, but for hidden ones, READMEs and markers such as _SUCCESS."""
    found = []
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        skipped = (".", "_", "~$", "readme")
        found += [Path(parent, name) for name in names if not name.lower().startswith(skipped)]
    return sorted(found)


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot read the folder: {error.strerror}.")


def find_inputs(names: Sequence[str], options: ReadOptions) -> list[Input]:
    sources = []
    for name in names:
        path = Path(name)
        if name == "-":
            sources.append(Input(None, Path("stdin")))
        elif path.is_dir():
            sources += _folder_sources(path, options)
        elif path.exists():
            sources.append(Input(path, Path(path.name)))
        else:
            raise InputError(f"{name}: no such file or folder.")
    return sources


def _folder_sources(folder: Path, options: ReadOptions) -> list[Input]:
    files = data_files(folder)
    if not files:
        raise InputError(f"{folder}: the folder holds no data files.")
    documents = all(file.parent != folder and format_of(file) in ("lines", None) for file in files)
    if options.format == "folders" or (documents and options.format is None):
        return [Input(folder, Path(f"{folder.resolve().name}.tsv"))]
    if options.format is None and (odd := [file for file in files if format_of(file) is None]):
        raise InputError(
            f"{odd[0]}: cannot tell its format from its name. Give --format, or move it."
        )
    return [Input(file, file.relative_to(folder)) for file in files]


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
class Opened:
    stream: io.BufferedReader  # decompressed
    counter: _Counted
    compressed: bool


@contextmanager
def opened(source: Input) -> Iterator[Opened]:
    """Open a source, and turn whatever goes wrong in reading it into a message that names it."""
    try:
        with ExitStack() as stack:
            counter = _Counted(
                stack.enter_context(source.path.open("rb")) if source.path else sys.stdin.buffer
            )
            stream: Any = io.BufferedReader(counter, 1 << 16)
            magic = stream.peek(4)
            unpack = (
                gzip.open
                if magic[:2] == b"\x1f\x8b"
                else zstd.open
                if magic[:4] == b"\x28\xb5\x2f\xfd"
                else None
            )
            if unpack:
                stream = io.BufferedReader(stack.enter_context(unpack(stream)), 1 << 16)
            yield Opened(stream, counter, unpack is not None)
    except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError) as error:
        raise InputError(
            f"{source.name}: truncated or damaged ({error}). Copy it again."
        ) from error
    except UnicodeError as error:
        raise InputError(
            f"{source.name}: {error}. Name the right encoding with --encoding."
        ) from error
    except OSError as error:
        raise InputError(f"{source.name}: cannot read it: {error.strerror or error}.") from error
