"""CSV and TSV."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, repeat
from operator import contains
from typing import Any

from textcnn.formats.file_types.json_rows import JsonChunk
from textcnn.formats.opening.inputs import OpenFile
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.cells import cell_text, float_cells, row_by_row
from textcnn.formats.rows.chunks import (
    AddedColumn,
    Chunk,
    Record,
    Rejected,
    RowChunk,
    RowShape,
    row_chunk,
)
from textcnn.formats.rows.column_names import has_our_answers
from textcnn.formats.rows.csv_records import RecordReader, plain_rows
from textcnn.formats.rows.format import BaseWriter, Columns
from textcnn.formats.rows.formulas import escaped, escaped_if_it_runs, unescaped
from textcnn.formats.rows.text_lines import BadLine, codec_name, has_bom, line_blocks
from textcnn.formats.surveying.dialect import choose_dialect

_SAMPLE_LINES = 400
_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def read(file: OpenFile, format: str, options: ReadOptions) -> Iterator[RowChunk]:
    blocks = line_blocks(file, options.encoding)
    first_blocks = list(islice(blocks, 2))  # the first may be a single long line
    sample = list(islice(chain.from_iterable(first_blocks), _SAMPLE_LINES))
    if sample and isinstance(sample[0], BadLine):
        raise Rejected(file.name, 1, sample[0].reason).error()
    dialect = choose_dialect(sample, format, options)
    header, delimiter = dialect.header, dialect.delimiter
    header.check_sure(file.name)
    format = "tsv" if delimiter == "\t" else "csv"
    split_at = _DELIMITER_NAMES.get(delimiter, repr(delimiter))
    shape = RowShape(
        header.names,
        description=f"{format}, split at {split_at}, {header.description}",
        has_header=header.present,
        subtitles=header.subtitles,
        delimiter=delimiter,
        # We write UTF-8, which Excel takes for the local code page unless it is marked.
        needs_bom=has_bom(file.head, options.encoding) or codec_name(options.encoding) != "utf-8",
    )

    reader = RecordReader(chain(first_blocks, blocks), source=file.name, delimiter=delimiter)
    reader.skip_lines(dialect.lines_before)
    for skipped in islice(reader.records(), header.rows_before_data):
        if isinstance(skipped, Rejected):
            raise skipped.error()
    if not reader.has_lines():
        yield row_chunk([], source=file.name, format=format, shape=shape)
    is_escaped = has_our_answers(shape.titles)
    while reader.has_lines():
        chunk = _next_chunk(reader, source=file.name, format=format, shape=shape)
        if is_escaped:
            chunk.rows = [list(map(unescaped, cells)) for cells in chunk.rows]
        yield chunk


def _next_chunk(reader: RecordReader, *, source: str, format: str, shape: RowShape) -> RowChunk:
    """Read the records that start in the waiting lines: plain rows by the run, others singly."""
    lines, first = reader.waiting_lines(), reader.next_line
    plain: list[Any] = plain_rows(lines, delimiter=shape.delimiter, width=len(shape.titles))
    plain.append(None)
    numbers: list[int] = []
    chunk = RowChunk(source, format, numbers, shape=shape, rows=[])
    while (start := reader.next_line - first) < len(lines):
        if (end := plain.index(None, start)) > start:
            numbers += range(first + start, first + end)
            chunk.rows += plain[start:end]
            chunk.raw += map(str.rstrip, lines[start:end], repeat("\r\n"))
            reader.skip_lines(end - start)
            continue
        spanning = reader.plain_record(len(shape.titles))
        for record in [spanning] if spanning else reader.records(until_line=reader.next_line + 1):
            if len(shape.titles) > 1 and isinstance(record, Record) and record.raw == '""':
                continue
            if isinstance(fitted := _fitted(record, source, shape), Rejected):
                chunk.rejected.append(fitted)
            else:
                numbers.append(fitted.line)
                chunk.rows.append(fitted.cells)
                chunk.raw.append(fitted.raw)
    return chunk


def _fitted(record: Record | Rejected, source: str, shape: RowShape) -> Record | Rejected:
    """Fill up a short row, and drop empty cells beyond the header."""
    width, delimiter = len(shape.titles), shape.delimiter
    if isinstance(record, Rejected) or len(record.cells) == width:
        return record
    line, cells, raw = record
    if (missing := width - len(cells)) > 0:
        return Record(line, cells + [""] * missing, raw + delimiter * missing)
    if "".join(cells[width:]).strip():
        reason = (
            f"{len(cells)} fields, where the header has {width}. "
            f"Put quotes around a text that holds {delimiter!r}"
        )
        return Rejected(source, line, reason, raw)
    return Record(line, cells[:width], raw.rsplit(delimiter, len(cells) - width)[0])


class Writer(BaseWriter):
    has_header = True

    @property
    def _delimiter(self) -> str:
        return self.layout.delimiter or ("\t" if self.layout.format == "tsv" else ",")

    def opening(self) -> bytes:
        layout = self.layout
        is_from_csv = layout.delimiter and not layout.escape_formulas
        [header] = self._spelled([layout.header], str if is_from_csv else self._escape)
        return self.packed("\ufeff" * self.layout.bom + header + "\n")

    def encode(self, chunk: Chunk, added: Columns) -> bytes:
        if not len(chunk):
            return b""
        columns: list[list[str] | str] = [self._own_fields(chunk)]
        for column, values in zip(self.layout.added, added, strict=True):
            columns += [self._delimiter, self._spelled_column(column, values)]
        return self.packed(row_by_row([*columns, "\n"], len(chunk)))

    def count_escaped(self, chunk: Chunk, added: Columns) -> int:
        ours = zip(self.layout.added, added, strict=True)
        columns = [values for column, values in ours if column.kind is str and not column.is_list]
        texts = Counter(chain(*columns))
        if not self._keeps_cells(chunk):
            cells = chain(*map(chunk.column, chunk.columns))
            texts.update(cell for cell in cells if type(cell) is str)
        return sum(count for text, count in texts.items() if text and self._escape(text) != text)

    @property
    def _escape(self) -> Callable[[str], str]:
        if self.layout.escape_formulas is None:
            return escaped_if_it_runs
        return escaped if self.layout.escape_formulas else str

    def _keeps_cells(self, chunk: Chunk) -> bool:
        """A CSV's own cells are no more dangerous than they were, unless reading unescaped them."""
        is_delimited = chunk.format in ("csv", "tsv") and not has_our_answers(chunk.titles)
        return is_delimited and not self.layout.escape_formulas

    def _own_fields(self, chunk: Chunk) -> list[str]:
        """Spell each row's input fields, as its file did where that can be."""
        layout = self.layout
        if isinstance(chunk, RowChunk) and chunk.raw and not layout.escape_formulas:
            same_delimiter = chunk.shape.delimiter == self._delimiter
            same_shape = same_delimiter and tuple(chunk.columns) == layout.columns
            if same_shape and not any(map(contains, chunk.raw, repeat("\r"))):
                return chunk.raw
        self.check_no_new_column(chunk)
        escape = str if self._keeps_cells(chunk) else self._escape
        if isinstance(chunk, JsonChunk):
            rows = (map(row.get, layout.columns) for row in chunk.spelled_dicts())
            return self._spelled(rows, escape)
        return self._spelled(zip(*map(chunk.column, layout.columns), strict=True), escape)

    def _spelled_column(self, column: AddedColumn, values: list[Any]) -> list[str]:
        if column.is_list:
            return self._spelled(([value] for value in values), self._escape)
        if column.kind is float:
            return float_cells(values)
        distinct = list(set(values))
        spelled = self._spelled(([value] for value in distinct), self._escape)
        return list(map(dict(zip(distinct, spelled, strict=True)).__getitem__, values))

    def _spelled(self, rows: Iterable[Iterable[Any]], escape: Callable[[str], str]) -> list[str]:
        def spell(cell: Any) -> str:
            return escape(cell) if isinstance(cell, str) else cell_text(cell)

        lines = _Lines()
        writer = csv.writer(lines, delimiter=self._delimiter, lineterminator="\r\n")
        writer.writerows(map(spell, row) for row in rows)
        return lines


class _Lines(list[str]):
    """Collects what `csv.writer` writes, a row at a time, without the line ending."""

    def write(self, line: str) -> None:
        self.append(
            "" if line == '""\r\n' else line[:-2]
        )  # a lone empty field needs no quotes here
