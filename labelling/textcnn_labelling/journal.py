"""The saved labelling: a line of JSON for each change. docs/labelling.md specifies it."""

import json
import os
from pathlib import Path
from typing import Any

from textcnn.errors import InputError
from textcnn.storage.output_file import write_file

Change = dict[str, Any]
_HEADER = {"format": "textcnn-labelling", "format_version": 1}


class Journal:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            write_file(path, _line(_HEADER), force=True)
        self.path, stored = path, path.read_bytes()
        # A line without its end was never shown as saved.
        self._size = stored.rfind(b"\n") + 1
        lines = stored[: self._size].splitlines() or [b""]
        header, *self.stored = (self._parsed(line, at) for at, line in enumerate(lines, 1))
        if header != _HEADER:
            raise InputError(f"{path}: was saved by a later version, or by none. Upgrade textcnn.")

    def _parsed(self, line: bytes, number: int) -> Change:
        try:
            return dict(json.loads(line))
        except (TypeError, ValueError) as error:
            raise self.damaged_at(number) from error

    def damaged_at(self, line: int) -> InputError:
        return InputError(f"{self.path}, line {line}: is damaged. Mend or remove that line.")

    def append(self, change: Change) -> None:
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


def _line(change: Change) -> bytes:
    return json.dumps(change).encode() + b"\n"
