"""CSV and TSV, as spreadsheets, pandas and shell scripts write them."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from textcnn.formats.chunks import Record, Rejected, RowChunk, row_tables
from textcnn.formats.header import SAMPLE_ROWS, Header, find_header
from textcnn.formats.options import ReadOptions
from textcnn.formats.text_lines import MAX_ROW_CHARACTERS, ROW_TOO_LONG, BadLine

_SAMPLE_LINES = 400
_SAMPLE_CHARACTERS = 1 << 20


class _Feed:
    """Hands lines to the csv module, keeps those of the current record, and can take some back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines, self._returned = iter(lines), deque[str]()
        self.taken: list[str] = []
        self.size = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append(line)
        self.size += len(line)
        if self.size > MAX_ROW_CHARACTERS:
            raise csv.Error(ROW_TOO_LONG)
        return line

    def keep_first(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def _records(lines: Iterable[str], source: str, delimiter: str) -> Iterator[Record | Rejected]:
    """Yield every record that is not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    feed = _Feed(lines)
    reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
    number = 1
    while True:
        number += len(feed.taken)
        feed.taken, feed.size = [], 0
        try:
            cells = next(reader, None)
            if cells is None:
                return
            if (
                delimiter == "\t"
                and len(feed.taken) > 1
                and _are_whole_rows(feed.taken, len(cells))
            ):
                raise csv.Error
        except csv.Error:
            if feed.size > MAX_ROW_CHARACTERS and delimiter != "\t":
                raise Rejected(
                    source, number, f"a quote is never closed, or {ROW_TOO_LONG}", ""
                ).error() from None
            feed.keep_first()
            # A TSV is often written with no quoting at all, and then a quote is just a character.
            cells = feed.taken[0].rstrip("\r\n").split("\t") if delimiter == "\t" else None
        raw = "".join(feed.taken).rstrip("\r\n")
        if BadLine in map(type, feed.taken):
            at, bad = next(
                (at, line) for at, line in enumerate(feed.taken) if isinstance(line, BadLine)
            )
            yield Rejected(source, number + at, bad.reason, raw)
        elif cells is None:
            reason = 'a quote is misplaced or never closed. Inside quotes, write each " as ""'
            yield Rejected(source, number, reason, raw)
        elif "".join(cells).strip():
            if f"{delimiter} " in raw or raw[0] == " ":
                cells = _with_spaces(feed.taken, delimiter, cells)
            yield number, cells, raw


def _with_spaces(lines: list[str], delimiter: str, trimmed: list[str]) -> list[str]:
    """Keep the spaces that begin a cell, unless they only stand before its opening quote."""
    if delimiter == "\t" or not any(cell for cell in trimmed):
        return trimmed
    kept = next(csv.reader(lines, delimiter=delimiter))
    return (
        kept
        if [cell.lstrip(" ") for cell in kept] == [cell.lstrip(" ") for cell in trimmed]
        else trimmed
    )


def _are_whole_rows(lines: list[str], cells: int) -> bool:
    """Two stray quotes can make several rows look like one; each line's tabs give that away."""
    tabs = {line.count("\t") for line in lines if line.strip()}
    return len(tabs) == 1 and tabs.pop() >= max(cells - 1, 1)


def sample_lines(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) > 1:
            break
    return sample


def choose_dialect(sample: list[str], format: str, options: ReadOptions) -> tuple[str, Header]:
    """Take the delimiter that yields a known header or, failing that, rows of one width."""

    def trial(delimiter: str) -> tuple[tuple[bool, bool, float], str, Header]:
        records = islice(_records(sample, "", delimiter), SAMPLE_ROWS)
        rows = [record[1] for record in records if not isinstance(record, Rejected)]
        header = find_header(rows, options)
        widths = [len(row) for row in rows[header.rows_before_data :]] or [len(header.names)]
        even = widths.count(len(header.names)) / len(widths)
        return (header.recognised, len(header.names) > 1 and even > 0.6, even), delimiter, header

    trials = map(trial, "\t,;|" if format == "tsv" else ",;\t|")
    return max(trials, key=lambda each: each[0])[1:]


def read_delimited(
    lines: Iterator[str], source: str, format: str, options: ReadOptions, has_bom: bool
) -> Iterator[RowChunk]:
    sample = sample_lines(lines)
    if sample and isinstance(sample[0], BadLine):
        raise Rejected(source, 1, sample[0].reason, "").error()
    delimiter, header = choose_dialect(sample, format, options)
    records = _records(chain(sample, lines), source, delimiter)
    for skipped in islice(records, header.rows_before_data):
        if isinstance(skipped, Rejected):
            raise skipped.error()
    width = len(header.names)

    def fitted(record: Record | Rejected) -> Record | Rejected:
        if isinstance(record, Rejected) or len(record[1]) == width:
            return record
        line, cells, raw = record
        if len(cells) < width:
            return line, cells + [""] * (width - len(cells)), raw + delimiter * (width - len(cells))
        if "".join(cells[width:]).strip():
            reason = (
                f"{len(cells)} fields, where the header has {width}. "
                f"Put quotes around a text that holds {delimiter!r}"
            )
            return Rejected(source, line, reason, raw)
        return line, cells[:width], raw.rsplit(delimiter, len(cells) - width)[0]

    traits = {"delimiter": delimiter, "has_header": header.present, "has_bom": has_bom}
    return row_tables(
        map(fitted, records), source, "tsv" if delimiter == "\t" else "csv", header.names, **traits
    )
