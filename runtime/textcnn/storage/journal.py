"""A file that grows by a line of JSON at a time, each on the disk before anything uses it."""

import json
import os
from pathlib import Path
from typing import Any

from textcnn.errors import InputError
from textcnn.storage.output_file import write_file

Line = dict[str, Any]


class Journal:
    def __init__(self, path: Path, format: str, version: int) -> None:
        """A new one gets this version. One that is there may have an earlier one."""
        if not path.exists():
            write_journal(path, format, version, [])
        self.path, stored = path, path.read_bytes()
        # A line without its end was never shown as saved.
        self._size = stored.rfind(b"\n") + 1
        lines = stored[: self._size].splitlines() or [b""]
        header, *self.stored = (self._parsed(line, at) for at, line in enumerate(lines, 1))
        self.version = header.get("format_version")
        if header.get("format") != format or self.version not in range(1, version + 1):
            raise InputError(f"{path}: was saved by a later version, or by none. Upgrade textcnn.")

    def _parsed(self, line: bytes, number: int) -> Line:
        try:
            return dict(json.loads(line))
        except (TypeError, ValueError) as error:
            raise self.damaged_at(number) from error

    def damaged_at(self, line: int) -> InputError:
        return InputError(f"{self.path}, line {line}: is damaged. Mend or remove that line.")

    def append(self, change: Line) -> None:
        """When this returns, the change is on the disk. If it raises OSError, it never happened."""
        line = _line(change)
        try:
            with self.path.open("r+b") as stream:
                stream.truncate(self._size)
                stream.seek(self._size)
                stream.write(line)
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        self._size += len(line)


def write_journal(path: Path, format: str, version: int, lines: list[Line]) -> None:
    header = {"format": format, "format_version": version}
    write_file(path, b"".join(map(_line, [header, *lines])), force=True)


def _line(change: Line) -> bytes:
    return json.dumps(change).encode() + b"\n"
