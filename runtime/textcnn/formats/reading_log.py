"""Saying how the data were read, and what becomes of bad rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textcnn.data.labels import listed
from textcnn.formats.opening.inputs import Input, files_of
from textcnn.formats.rows.chunks import Chunk, Rejected


@dataclass
class ReadingLog:
    """Where the reader says how it read. Given a list for rejects, it goes on past bad rows."""

    say: Callable[[str], None] = lambda _: None
    warn: Callable[[str], None] = lambda _: None
    rejects: list[Rejected] | None = None
    advice: str = ""  # after the message about a bad row
    _last_way: str = ""

    def count_files(self, inputs: Sequence[Input]) -> None:
        if len(names := list(map(str, files_of(inputs)))) > 1:
            self.say(f"{len(names):,} files: {listed(names, most=3)}")

    def announce(self, chunk: Chunk, *details: str) -> None:
        """Say how an input is read, unless the one before it was read the same way."""
        way = "; ".join([chunk.description, *details])
        if way != self._last_way:
            self.say(f"reading {chunk.source}: {way}")
        self._last_way = way

    def set_aside(self, rejected: list[Rejected]) -> None:
        in_order = sorted(rejected, key=lambda row: row.line)
        if self.rejects is not None:
            self.rejects += in_order
        elif in_order:
            raise in_order[0].error(self.advice)
