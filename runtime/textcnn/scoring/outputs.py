"""Where scored chunks go: a partial file that takes its final name only when whole, or a pipe."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO

from textcnn.errors import InputError
from textcnn.formats.rows.format import BaseWriter
from textcnn.reports.terminal import printable
from textcnn.storage.output_file import (
    beside,
    move_into_place,
    move_to_a_free_name,
    open_draft,
    taken_meanwhile,
)
from textcnn.storage.remote.local_copies import working_path
from textcnn.storage.remote.path import Location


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


def whole_file(partial: Path, target: Location, writer: BaseWriter | None) -> Path:
    return _converted(partial, target, writer) if writer and writer.is_spooled else partial


def publish(
    partial: Path, target: Location, *, writer: BaseWriter | None, force: bool, is_shard: bool
) -> Location:
    """Give a whole partial file its final name, and return that. Repeating this does no harm.

    If the name is taken it gets another; but not a shard, which would then be read twice.
    """
    if not partial.exists():
        return target
    whole, place = whole_file(partial, target, writer), target
    if not is_shard:
        place = move_to_a_free_name(whole, target, force=force)
    else:
        try:
            move_into_place(whole, target, force=force)
        except FileExistsError:
            advice = "To replace it, repeat the command with --resume and --force."
            raise taken_meanwhile({target: whole}, advice) from None
    partial.unlink(missing_ok=True)
    return place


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
