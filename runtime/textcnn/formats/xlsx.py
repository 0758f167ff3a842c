"""Excel workbooks: reading one sheet, and writing one in which every text is a text cell."""

import datetime
import json
import math
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from textcnn.errors import InputError
from textcnn.formats.cells import cell_text
from textcnn.formats.chunks import Record, Rejected, RowChunk, row_tables
from textcnn.formats.header import SAMPLE_ROWS, find_header
from textcnn.formats.options import ReadOptions
from textcnn.tokenizing.words import without_surrogates

MAX_UNPACKED_BYTES = 2 << 30
MAX_CELL_CHARACTERS = 32_767
MAX_ROWS = 1_048_576
_LARGEST_EXACT_NUMBER = 10**15
_TIME_FORMATS = {"datetime": "yyyy-mm-dd hh:mm:ss", "date": "yyyy-mm-dd", "time": "hh:mm:ss"}


def read_xlsx(stream: IO[bytes], source: str, options: ReadOptions) -> Iterator[RowChunk]:
    records = _sheet_records(stream, source, options.sheet)
    sample = list(islice(records, SAMPLE_ROWS))
    width = max((len(cells) for _, cells, _ in sample), default=0)
    texts = [
        [cell_text(cell) for cell in cells] + [""] * (width - len(cells)) for _, cells, _ in sample
    ]
    header = find_header(texts, options)

    def fitted(record: Record) -> Record | Rejected:
        line, cells, _ = record
        if len(cells) > width:
            reason = f"column {len(cells)} has a value but no title. Give it one"
            return Rejected(source, line, reason, "\t".join(map(cell_text, cells)))
        return line, cells + [None] * (width - len(cells)), ""

    rows = map(fitted, chain(sample[header.rows_before_data :], records))
    return row_tables(rows, source, "xlsx", header.names, has_header=header.present)


def _sheet_records(stream: IO[bytes], source: str, wanted: str | None) -> Iterator[Record]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    try:
        if (
            sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist())
            > MAX_UNPACKED_BYTES
        ):
            raise InputError(f"{source}: unpacks past the limit of 2 GiB. Save the sheet as CSV.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state wrong ones
        for line, row in enumerate(
            _choose_sheet(book, source, wanted).iter_rows(values_only=True), 1
        ):
            cells = [unescape(cell) if isinstance(cell, str) else cell for cell in row]
            while cells and not cell_text(cells[-1]).strip():
                cells.pop()
            if cells:
                yield line, cells, ""
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{source}: not a readable xlsx workbook ({error}). Save it again."
        ) from error


def _choose_sheet(book: Any, source: str, wanted: str | None) -> Any:
    if wanted is None:
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        found = [
            sheet for sheet in shown if any(map(any, sheet.iter_rows(values_only=True)))
        ] or shown[:1]
    else:
        found = [sheet for sheet in book.worksheets if sheet.title.casefold() == wanted.casefold()]
    if len(found) != 1:
        names = ", ".join(f'"{sheet.title}"' for sheet in book.worksheets)
        problem = "several sheets have rows" if wanted is None else f'no sheet "{wanted}"'
        raise InputError(f"{source}: {problem}; found {names}. Choose one with --sheet.")
    return found[0]


def spooled_row(cells: list[Any]) -> str:
    """Return a row as a line of JSON, which can be appended to a file where a workbook cannot."""
    return json.dumps([_spooled_cell(cell) for cell in cells]) + "\n"


def _spooled_cell(value: Any) -> Any:
    if value is None or (isinstance(value, int | float) and abs(value) < _LARGEST_EXACT_NUMBER):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, datetime.date | datetime.time) and getattr(value, "tzinfo", None) is None:
        return [type(value).__name__.replace("Timestamp", "datetime"), value.isoformat()]
    text = cell_text(value)
    if len(text) > MAX_CELL_CHARACTERS:
        raise ValueError(
            f"a field is longer than the {MAX_CELL_CHARACTERS:,} characters of an xlsx cell. "
            "Write CSV instead"
        )
    return text


def new_workbook(stream: IO[bytes], **options: bool) -> Any:
    import xlsxwriter

    book = xlsxwriter.Workbook(stream, options)
    book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # equal rows, equal bytes
    return book


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Write a cell that no spreadsheet takes for a formula, a link or markup."""
    text = without_surrogates(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass it on as XML
        sheet.write_rich_string(
            row, column, text[:1], text[1:2], text[2:], *([style] if style else [])
        )
    else:
        sheet.write_string(row, column, text, style)


def write_xlsx(spool: Path, stream: IO[bytes]) -> None:
    with new_workbook(stream, constant_memory=True) as book, spool.open("rb") as lines:
        sheet = book.add_worksheet("scored")
        sheet.freeze_panes(1, 0)
        styles = {
            kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        for row, line in enumerate(lines):
            if row == MAX_ROWS:
                raise InputError(
                    f"a sheet holds only {MAX_ROWS:,} rows. Write CSV or Parquet instead."
                )
            for column, value in enumerate(json.loads(line)):
                if isinstance(value, str):
                    write_text(sheet, row, column, value)
                elif isinstance(value, list):
                    moment = getattr(datetime, value[0]).fromisoformat(value[1])
                    sheet.write_datetime(row, column, moment, styles[value[0]])
                elif value is not None:
                    sheet.write(row, column, value)
