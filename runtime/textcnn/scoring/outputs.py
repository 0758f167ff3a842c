"""Where scored chunks go: a partial file that takes its final name only when whole, or a pipe."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import IO

from textcnn.errors import InputError
from textcnn.formats.format import BaseWriter
from textcnn.output_file import move_into_place, open_draft, real_path
from textcnn.remote.local_copies import working_path
from textcnn.remote.path import Location
from textcnn.reports.terminal import printable


def beside(target: Location, ending: str) -> Path:
    """Name a working file of an output. It is hidden, so that nothing takes it for a shard."""
    place = real_path(working_path(target))
    return place.with_name(f".{place.name}.{ending}")


@contextmanager
def locked(target: Location) -> Iterator[None]:
    """Keep other runs from an output. The lock ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    path = beside(target, "lock")
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError(
            f"{target}: another run is writing it. Wait for that one, or choose another name."
        ) from error
    try:
        yield
    finally:
        try:
            with suppress(OSError):  # Windows removes it only on release
                path.unlink()
        finally:
            lock.release()


class PartialFile:
    """An output under way. Opening it cuts off whatever was written after the last checkpoint."""

    def __init__(self, target: Location, size: int, ending: str = "partial") -> None:
        self.path = beside(target, ending)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with open_draft(self.path, "ab", of=working_path(target)) as created:
            if created.tell() < size:
                raise InputError(
                    f"{self.path}: is shorter than when the run stopped. "
                    "Start again without --resume."
                )
            created.truncate(size)
        self._stream: IO[bytes] = self.path.open("ab", buffering=0)
        self.size = size

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._stream.write(rest) :]
        self.size += len(data)

    def sync(self) -> None:
        os.fsync(self._stream.fileno())

    def close(self) -> None:
        self._stream.close()


def publish(partial: Path, target: Location, *, writer: BaseWriter | None, force: bool) -> None:
    """Give a whole partial file its final name. Repeating this after a crash does no harm."""
    if not partial.exists():
        return
    whole = _converted(partial, target, writer) if writer and writer.is_spooled else partial
    # An output that is there already may be this very run's, finished before.
    if not force and target.exists() and not _are_equal(whole, target):
        raise InputError(
            f"{target}: already exists, and differs from this run's output. "
            "Replace it with --force."
        )
    if isinstance(target, Path):
        move_into_place(whole, real_path(target))
    else:
        target.upload(whole)
        whole.unlink()
    partial.unlink(missing_ok=True)


def _are_equal(one: Path, other: Location) -> bool:
    with one.open("rb") as first, other.open("rb") as second:
        return file_digest(first, "sha256").digest() == file_digest(second, "sha256").digest()


def _converted(spool: Path, target: Location, writer: BaseWriter) -> Path:
    whole = beside(target, "converting")
    try:
        with open_draft(whole, "wb", of=working_path(target)) as stream:
            writer.convert(spool, stream)
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        whole.unlink(missing_ok=True)
        raise
    return whole


class StandardOutput:
    """Streams text formats as they come, and sends Parquet or xlsx once it is whole."""

    def __init__(self, writer: BaseWriter) -> None:
        is_binary = writer.is_spooled or writer.layout.compression
        if is_binary and sys.stdout.isatty():
            raise InputError("this output cannot be shown in a terminal. Give a file with -o.")
        self._writer, self.size = writer, 0
        self._stream: IO[bytes] = sys.stdout.buffer
        self._scratch = tempfile.TemporaryDirectory() if writer.is_spooled else None
        if self._scratch:
            self._stream = Path(self._scratch.name, "spool").open("wb")  # noqa: SIM115

    def write(self, data: bytes) -> None:
        if self._stream.isatty():
            data = printable(data.decode(), keep="\t\r\n").encode()
        self._stream.write(data)
        self._stream.flush()

    def close(self) -> None:
        if self._scratch:
            with self._scratch as folder, self._stream, tempfile.TemporaryFile() as whole:
                self._writer.convert(Path(folder, "spool"), whole)
                whole.seek(0)
                shutil.copyfileobj(whole, sys.stdout.buffer)
