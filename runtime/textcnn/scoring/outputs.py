"""Where scored chunks go: a partial file that takes its final name only when whole, or a pipe."""

import filecmp
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO

from textcnn.errors import InputError
from textcnn.formats.writer import SPOOLED_FORMATS, Layout
from textcnn.reports.terminal import printable


def partial_name(target: Path, ending: str = "partial") -> Path:
    # Hidden, so that nothing which lists the folder takes it for a shard.
    return target.with_name(f".{target.name}.{ending}")


class PartialFile:
    """An output under way. Opening it cuts off whatever was written after the last checkpoint."""

    def __init__(self, target: Path, size: int) -> None:
        self.target, self.path = target, partial_name(target)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.stream: IO[bytes] = self.path.open("ab", buffering=0)
        _lock(self.stream, target)
        if self.path.stat().st_size < size:
            raise InputError(
                f"{self.path}: is shorter than when the run stopped. Start again without --resume."
            )
        self.stream.truncate(size)
        self.size = size

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.stream.write(rest) :]
        self.size += len(data)

    def sync(self) -> None:
        os.fsync(self.stream.fileno())


def _lock(stream: IO[bytes], target: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError) as error:
            raise InputError(
                f"{target}: another run is writing it. Wait for that one, or choose another name."
            ) from error
        except OSError:
            pass  # a file system without locks


def publish(target: Path, layout: Layout | None, force: bool) -> None:
    """Give a whole partial file its final name. Repeating this after a crash does no harm."""
    partial = whole = partial_name(target)
    if not partial.exists():
        return
    if layout and layout.format in SPOOLED_FORMATS:
        whole = partial_name(target, "converting")
        with whole.open("wb") as stream:
            layout.convert(partial, stream)
            stream.flush()
            os.fsync(stream.fileno())
    # An output that is there already may be this very run's, finished before.
    if not force and target.exists() and not filecmp.cmp(whole, target, shallow=False):
        raise InputError(
            f"{target}: already exists, and differs from this run's output. "
            "Replace it with --force."
        )
    whole.replace(target)
    partial.unlink(missing_ok=True)


class StandardOutput:
    """Streams text formats as they come, and sends Parquet or xlsx once it is whole."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self.size = layout, 0
        self._spool = tempfile.TemporaryDirectory() if layout.format in SPOOLED_FORMATS else None
        if self._spool and sys.stdout.isatty():
            raise InputError(f"{layout.format} cannot be shown in a terminal. Give a file with -o.")
        self.stream: IO[bytes] = (
            Path(self._spool.name, "spool").open("wb") if self._spool else sys.stdout.buffer  # noqa: SIM115
        )

    def write(self, data: bytes) -> None:
        self.stream.write(
            printable(data.decode(), keep="\t\r\n").encode() if self.stream.isatty() else data
        )
        self.stream.flush()

    def finish(self) -> None:
        if self._spool:
            with self._spool as folder, self.stream, tempfile.TemporaryFile() as whole:
                self._layout.convert(Path(folder, "spool"), whole)
                whole.seek(0)
                shutil.copyfileobj(whole, sys.stdout.buffer)
