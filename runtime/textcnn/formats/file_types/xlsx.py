"""Excel workbooks: reading one sheet, and writing one in which every text is a text cell."""

import datetime
import io
import json
import math
import re
import tempfile
import traceback
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from textcnn.errors import InputError
from textcnn.formats.opening.inputs import OpenFile
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.cells import cell_text
from textcnn.formats.rows.chunks import Chunk, Record, Rejected, RowChunk, RowShape, row_chunks
from textcnn.formats.rows.column_names import name_key
from textcnn.formats.rows.format import BaseWriter, Columns, FillIn, Layout
from textcnn.formats.surveying.header import SAMPLE_ROWS, find_header
from textcnn.tokenizing.words import without_surrogates

MAX_UNPACKED_BYTES = 2 << 30
MAX_CELL_CHARACTERS = 32_767
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
_LARGEST_EXACT_NUMBER = 10**15
_FIRST_SOUND_DAY = (1900, 3, 1)  # Excel has no earlier year, and a 29 February in this one
_TIME_FORMATS = {"datetime": "yyyy-mm-dd hh:mm:ss", "date": "yyyy-mm-dd", "time": "hh:mm:ss"}
# Only these characters are ever escaped. Some programs leave a text such as _x1234_ as it is.
_ESCAPE = re.compile("_x(00[0189][0-9A-F]|005F|007F|FFF[EF])_", re.IGNORECASE)


def read(file: OpenFile, format: str, options: ReadOptions) -> Iterator[RowChunk]:
    try:
        with file.seekable() as stream:
            sheet = _choose_sheet(_open_workbook(stream, file.name), file.name, options.sheet)
            yield from _read_sheet(sheet, file.name, options)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, IndexError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{file.name}: not a readable xlsx workbook ({error}). Save it again."
        ) from error


def _open_workbook(stream: IO[bytes], source: str) -> Any:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    class KeepingEscapes(ExcelReader):
        """openpyxl undoes one kind of escape, after which the others cannot be told from text."""

        def read_strings(self) -> None:
            if part := self.package.find(SHARED_STRINGS):  # type: ignore[no-untyped-call]
                for _, node in iterparse(self.archive.open(part.PartName[1:])):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)  # type: ignore[union-attr]
                        node.clear()

    if sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{source}: unpacks past the limit of 2 GiB. Save the sheet as CSV.")
    reader = KeepingEscapes(stream, read_only=True, data_only=True)
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        reader.read()
    book: Any = reader.wb
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers state wrong ones
    return book


def _choose_sheet(book: Any, source: str, wanted: str | None) -> Any:
    if wanted is None:
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        with_rows = [sheet for sheet in shown if any(map(any, sheet.iter_rows(values_only=True)))]
        found = with_rows or shown[:1]
    else:
        found = [sheet for sheet in book.worksheets if sheet.title.casefold() == wanted.casefold()]
    if len(found) != 1:
        names = ", ".join(f'"{sheet.title}"' for sheet in book.worksheets)
        problem = "several sheets have rows" if wanted is None else f'no sheet "{wanted}"'
        raise InputError(f"{source}: {problem}; found {names}. Choose one with --sheet.")
    return found[0]


def _read_sheet(sheet: Any, source: str, options: ReadOptions) -> Iterator[RowChunk]:
    records = _sheet_records(sheet)
    sample = list(islice(records, SAMPLE_ROWS))
    width = max((len(record.cells) for record in sample), default=0)

    def fitted(record: Record) -> Record | Rejected:
        line, cells, _ = record
        if len(cells) > width:
            reason = f"column {len(cells)} has a value but no title. Give it one"
            return Rejected(source, line, reason, "\t".join(map(cell_text, cells)))
        return Record(line, cells + [None] * (width - len(cells)))

    as_text = [
        Record(line, [*map(cell_text, cells), *[""] * (width - len(cells))])
        for line, cells, _ in sample
    ]
    header = find_header(as_text, options)
    header.check_sure(source)
    description = f'xlsx, sheet "{sheet.title}", {header.description}'
    shape = RowShape(
        header.names, description, has_header=header.present, subtitles=header.subtitles
    )
    rows = map(fitted, chain(sample[header.rows_before_data :], records))
    return row_chunks(rows, source=source, format="xlsx", shape=shape)


def _sheet_records(sheet: Any) -> Iterator[Record]:
    for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_unescaped(cell) if isinstance(cell, str) else cell for cell in row]
        while cells and not cell_text(cells[-1]).strip():
            cells.pop()
        if cells:
            yield Record(line, cells)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


class Writer(BaseWriter):
    """Spools each row as a line of JSON, which unlike a workbook can be appended to a file."""

    has_header = True
    is_spooled = True
    most_rows = MAX_ROWS - 1

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        if len(layout.header) > MAX_COLUMNS:
            raise InputError(
                f"{len(layout.header):,} columns, where a sheet holds only {MAX_COLUMNS:,}. "
                "Write CSV or Parquet instead."
            )
        if max(map(len, layout.header)) > MAX_CELL_CHARACTERS:
            raise InputError("a column's name is too long for an xlsx cell. Write CSV instead.")

    def opening(self) -> bytes:
        return _spooled_row(self.layout.header).encode()

    def encode(self, chunk: Chunk, added: Columns) -> bytes:
        self.check_no_new_column(chunk)
        columns = [*map(chunk.exact_column, self.layout.columns), *added]
        return "".join(map(_spooled_row, zip(*columns, strict=True))).encode()

    def convert(self, spool: Path, stream: IO[bytes]) -> None:
        with new_workbook(stream, in_memory=False) as book, spool.open("rb") as lines:
            sheet = book.add_worksheet("scored")
            sheet.freeze_panes(1, 0)
            if self.layout.fill_in:
                _lay_out_for_labelling(book, sheet, self.layout.header, self.layout.fill_in)
            styles = {
                kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
            }
            for row, line in enumerate(lines):
                if row > self.most_rows:
                    raise self.too_many_rows()
                for column, value in enumerate(json.loads(line, parse_float=_AllDigits)):
                    if isinstance(value, str):
                        write_text(sheet, row, column, value)
                    elif isinstance(value, list):
                        kind, spelling = value
                        moment = getattr(datetime, kind).fromisoformat(spelling)
                        sheet.write_datetime(row, column, moment, styles[kind])
                    elif value is not None:
                        sheet.write(row, column, value)


def _lay_out_for_labelling(book: Any, sheet: Any, header: list[str], fill_in: FillIn) -> None:
    """Wide and wrapped texts, and a column of labels with a list that also takes new ones."""
    wrapped, plain = (book.add_format({"text_wrap": wraps, "valign": "top"}) for wraps in (1, 0))
    for column, title in enumerate([*header, ""]):
        is_text = title in fill_in.text_columns
        sheet.set_column(column, column, 90 if is_text else 24, wrapped if is_text else plain)
    keys = list(map(name_key, header))
    column = keys.index("label") if "label" in keys else len(header)
    if column == len(header):
        write_text(sheet, 0, column, "label")
    if fill_in.labels:
        (listing := book.add_worksheet("labels")).hide()
        for row, name in enumerate(fill_in.labels):
            write_text(listing, row, 0, name)
        source = f"=labels!$A$1:$A${len(fill_in.labels)}"
        choice = {"validate": "list", "source": source, "show_error": False}
        sheet.data_validation(1, column, MAX_ROWS - 1, column, choice)


class _AllDigits(float):
    """XlsxWriter formats a number with 16 digits, and some need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).upper()


def _spooled_row(cells: Any) -> str:
    return json.dumps([_spooled_cell(cell) for cell in cells]) + "\n"


def _spooled_cell(value: Any) -> Any:
    """Keep a value's type if a cell holds it exactly, and otherwise make it text."""
    if value is None or (isinstance(value, int) and abs(value) < _LARGEST_EXACT_NUMBER):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, datetime.date | datetime.time) and _fits_a_cell(value):
        kind = "datetime" if isinstance(value, datetime.datetime) else type(value).__name__
        return [kind, value.isoformat()]
    text = cell_text(value)
    if len(text) > MAX_CELL_CHARACTERS:
        raise ValueError(
            f"a field is longer than the {MAX_CELL_CHARACTERS:,} characters of an xlsx cell. "
            "Write CSV instead"
        )
    return text


def _fits_a_cell(moment: datetime.date | datetime.time) -> bool:
    is_too_fine = getattr(moment, "microsecond", 0) % 1000 or getattr(moment, "nanosecond", 0)
    is_too_old = isinstance(moment, datetime.date) and moment.timetuple()[:3] < _FIRST_SOUND_DAY
    return not (is_too_fine or is_too_old or getattr(moment, "tzinfo", None))


@contextmanager
def new_workbook(stream: IO[bytes], *, in_memory: bool) -> Iterator[Any]:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    # Packed in memory: on a full disk, XlsxWriter leaves its archive open, to fail again later.
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        options = {"in_memory": True} if in_memory else {"constant_memory": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(packed, options | {"use_zip64": not in_memory})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # equal rows, equal bytes
        yield book
        try:
            book.close()
        except FileCreateError as error:
            os_error = error.args[0]  # such as a full disk
            traceback.clear_frames(os_error.__traceback__)  # closes the archive before its buffer
            raise os_error from None
    stream.write(packed.getbuffer())


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Write a cell that no spreadsheet takes for a formula, a link or markup."""
    text = without_surrogates(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass it on as XML
        styles = [style] if style else []
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], *styles)
    else:
        sheet.write_string(row, column, text, style)
