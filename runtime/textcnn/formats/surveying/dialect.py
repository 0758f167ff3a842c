"""A CSV's delimiter and header, from its first lines."""

import re
from dataclasses import dataclass
from itertools import islice

from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.chunks import Record
from textcnn.formats.rows.csv_records import RecordReader
from textcnn.formats.surveying.header import SAMPLE_ROWS, Header, find_header

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?\1*\s*', re.IGNORECASE)  # Excel's


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: Header
    lines_before: int = 0  # that are no records
    evenness: float = 1  # the share of rows that are as wide as the header

    @property
    def evidence(self) -> tuple[bool, bool, float]:
        has_columns = len(self.header.names) > 1 and self.evenness > 0.6
        return self.header.recognised, has_columns, self.evenness


def choose_dialect(lines: list[str], format: str, options: ReadOptions) -> Dialect:
    """Take the delimiter that yields a known header or, failing that, rows of one width."""
    if stated := lines and _SEPARATOR_LINE.fullmatch(lines[0]):
        return _try_delimiter(lines, stated[1], options, lines_before=1)
    delimiters = options.separator or ("\t,;|" if format == "tsv" else ",;\t|")
    trials = [_try_delimiter(lines, delimiter, options) for delimiter in delimiters]
    return max(trials, key=lambda dialect: dialect.evidence)


def _try_delimiter(
    lines: list[str], delimiter: str, options: ReadOptions, lines_before: int = 0
) -> Dialect:
    reader = RecordReader(iter([lines]), source="", delimiter=delimiter)
    reader.skip_lines(lines_before)
    records = [each for each in islice(reader.records(), SAMPLE_ROWS) if isinstance(each, Record)]
    header = find_header(records, options)
    widths = [len(record.cells) for record in records[header.rows_before_data :]]
    evenness = widths.count(len(header.names)) / len(widths) if widths else 1
    return Dialect(delimiter, header, lines_before, evenness)
