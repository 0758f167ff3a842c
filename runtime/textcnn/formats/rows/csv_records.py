"""From lines to records, for CSV and TSV as spreadsheets, pandas and shell scripts write them."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache

from textcnn.formats.rows.chunks import Record, Rejected
from textcnn.formats.rows.text_lines import MAX_ROW_CHARACTERS, ROW_TOO_LONG, BadLine

_BAD_QUOTE = 'a quote is misplaced or never closed. Inside quotes, write each " as ""'
_LONE_RETURN = "a carriage return stands in a field without quotes. Put quotes around the field"


class RecordReader:
    """Reads records from blocks of lines. A bad one costs a single line, and linear time."""

    def __init__(self, blocks: Iterator[list[str]], *, source: str, delimiter: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
        self._blocks, self._source, self._delimiter = blocks, source, delimiter
        self._waiting = deque[str]()
        self.next_line = 1  # the number of the first waiting line
        self._taken: list[str] = []  # the lines of the record under way
        self._taken_size = 0
        # A quote that opens before this line is known to lead to no good record.
        self._hopeless_before = 0

    def has_lines(self) -> bool:
        if not self._waiting:
            self._waiting.extend(next(self._blocks, ()))
        return bool(self._waiting)

    def waiting_lines(self) -> list[str]:
        return list(self._waiting)

    def skip_lines(self, count: int) -> None:
        if self.has_lines():
            if count >= len(self._waiting):
                self._waiting.clear()
            for _ in range(min(count, len(self._waiting))):
                self._waiting.popleft()
            self.next_line += count

    def records(self, until_line: float = float("inf")) -> Iterator[Record | Rejected]:
        """Yield each record that is not empty, and starts before a line."""
        while self.next_line < until_line and self.has_lines():
            number = self.next_line
            cells = self._parse_record()
            self.next_line += len(self._taken)
            if record := self._judge(number, cells):
                yield record

    def plain_record(self, width: int) -> Record | None:
        """Take the next record if it is a plain row, with any line breaks inside quotes."""
        if (
            self._delimiter == "\t"
            or self.next_line < self._hopeless_before
            or not self.has_lines()
        ):
            return None
        lines, quotes = [], 0
        for line in self._waiting:
            lines.append(line)
            if '"' in line:
                quotes += line.count('"')
            if not quotes % 2:
                break
        raw = "".join(lines)
        [cells] = plain_rows([raw], delimiter=self._delimiter, width=width)
        if cells is None or BadLine in map(type, lines):
            return None
        record = Record(self.next_line, cells, raw.rstrip("\r\n"))
        self.skip_lines(len(lines))
        return record

    def _lines_of_record(self) -> Iterator[str]:
        while self.has_lines():
            self._taken.append(line := self._waiting.popleft())
            self._taken_size += len(line)
            if self._taken_size > MAX_ROW_CHARACTERS:
                raise csv.Error(ROW_TOO_LONG)
            yield line
            if self.next_line < self._hopeless_before:
                return

    def _parse_record(self) -> list[str] | None:
        """Return the cells, or None. Either way, `_taken` then holds the record's lines."""
        is_tsv = self._delimiter == "\t"
        self._taken, self._taken_size = [], 0
        reader = csv.reader(
            self._lines_of_record(),
            delimiter=self._delimiter,
            strict=True,
            skipinitialspace=not is_tsv,
        )
        try:
            cells = next(reader)
            if not (is_tsv and _are_whole_rows(self._taken, len(cells))):
                return cells
        except csv.Error:
            if self._taken_size > MAX_ROW_CHARACTERS and not is_tsv:
                reason = f"a quote is never closed, or {ROW_TOO_LONG}"
                raise Rejected(self._source, self.next_line, reason).error() from None
        self._keep_first_line()
        # A TSV is often written with no quoting at all, and then a quote is just a character.
        return self._taken[0].rstrip("\r\n").split("\t") if is_tsv else None

    def _keep_first_line(self) -> None:
        last_line = self.next_line + len(self._taken) - 1
        self._hopeless_before = max(self._hopeless_before, last_line)
        self._waiting.extendleft(reversed(self._taken[1:]))
        del self._taken[1:]

    def _judge(self, number: int, cells: list[str] | None) -> Record | Rejected | None:
        raw = "".join(self._taken).rstrip("\r\n")
        for offset, line in enumerate(self._taken):
            if isinstance(line, BadLine):
                return Rejected(self._source, number + offset, line.reason, raw)
        if cells is None:
            return Rejected(self._source, number, _LONE_RETURN if "\r" in raw else _BAD_QUOTE, raw)
        # With no other column to show that a row is there, a missing text is written as "".
        joined = "".join(cells)
        if not (joined.strip() or (len(cells) == 1 and raw.startswith('"'))):
            return None
        if self._delimiter != "\t" and joined.count(" ") < raw.count(" "):
            cells = self._with_spaces(cells)
        return Record(number, cells, raw)

    def _with_spaces(self, trimmed: list[str]) -> list[str]:
        """Keep the spaces that begin a cell, unless they only stand before its opening quote."""
        try:
            kept = next(csv.reader(self._taken, delimiter=self._delimiter))
        except csv.Error:
            return trimmed
        alike = [cell.lstrip(" ") for cell in kept] == [cell.lstrip(" ") for cell in trimmed]
        return kept if alike else trimmed


def _are_whole_rows(lines: list[str], cells: int) -> bool:
    """Two stray quotes can make several rows look like one; each line's tabs give that away."""
    if len(lines) == 1:
        return False
    tabs = {line.count("\t") for line in lines if line.strip()}
    return len(tabs) == 1 and tabs.pop() >= max(cells - 1, 1)


def plain_rows(lines: list[str], *, delimiter: str, width: int) -> list[list[str] | None]:
    """Split the lines that are each a full row, as `RecordReader` would but many times faster.

    The others get None, as all do without the kernel.
    """
    if delimiter.isascii() and delimiter != " " and (in_c := _plain_rows_in_c()):
        return in_c(lines, delimiter.encode(), width)
    return [None] * len(lines)


@cache
def _plain_rows_in_c() -> Callable[[list[str], bytes, int], list[list[str] | None]] | None:
    try:
        from textcnn._kernel import plain_rows
    except ImportError:
        return None
    return plain_rows
