"""The one reader: any source, as chunks that the input alone decides."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

from textcnn.errors import InputError
from textcnn.formats.chunks import Chunk
from textcnn.formats.delimited import choose_dialect, read_delimited, sample_lines
from textcnn.formats.inputs import Input, Opened, format_of, opened
from textcnn.formats.json_rows import array_rows, json_tables
from textcnn.formats.options import ReadOptions
from textcnn.formats.plain import FASTTEXT_LABEL, read_class_folders, read_plain
from textcnn.formats.text_lines import BadLine, read_lines, text_stream
from textcnn.formats.xlsx import read_xlsx

_PEEK = 1 << 16


def read_tables(source: Input, options: ReadOptions) -> Iterator[Chunk]:
    """Yield at least one chunk. Call `parse` on a chunk before using its rows."""
    if source.path and source.path.is_dir():
        yield from read_class_folders(source.path, options.encoding)
        return
    with opened(source) as file:
        format = options.format or (format_of(source.path) if source.path else None)
        magic = file.stream.peek(4)
        if magic[:4] == b"\xd0\xcf\x11\xe0":
            raise InputError(
                f"{source.name}: an old or password-protected workbook. Save it as xlsx or CSV."
            )
        if format == "folders":
            raise InputError(f"{source.name}: --format folders needs a folder.")
        if format == "parquet" or (format is None and magic[:4] == b"PAR1"):
            from textcnn.formats.parquet import read_parquet

            with _seekable(source, file) as stream:
                yield from read_parquet(stream, source.name, source.size)
        elif format == "xlsx" or magic[:4] == b"PK\x03\x04":
            with _seekable(source, file) as stream:
                yield from read_xlsx(stream, source.name, options)
        else:
            for table in _read_text(file, source.name, format, options):
                table.position = file.counter.taken
                yield table


@contextmanager
def _seekable(source: Input, file: Opened) -> Iterator[IO[bytes]]:
    """Parquet and xlsx are read from the end, which a pipe or a compressed stream cannot do."""
    if source.path and source.rereadable and not file.compressed:
        with source.path.open("rb") as stream:
            yield stream
    else:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file.stream, copy)
            yield copy


def _read_text(
    file: Opened, name: str, format: str | None, options: ReadOptions
) -> Iterator[Chunk]:
    text = text_stream(file.stream, options.encoding)
    start = file.stream.peek(_PEEK).decode(text.encoding, "ignore")
    has_bom = start.startswith("\ufeff")
    if has_bom and text.encoding not in ("utf-16", "utf-32"):
        text.read(1)
    start = start.removeprefix("\ufeff").lstrip()
    is_array = start[:1] == "[" and start[1:].lstrip()[:1] in '{"]'
    if is_array and format in (None, "json", "jsonl"):
        return json_tables(array_rows(text.read, name, options.encoding), name, "json")
    if start[1:6:2] == "\0\0\0" or start[:6:2] == "\0\0\0":
        raise InputError(
            f"{name}, line 1: the bytes are not {options.encoding.upper()} text. "
            "If it is UTF-16, give --encoding utf-16, or utf-16-le."
        )
    lines = read_lines(text)
    if format is None or (format == "lines" and options.format is None):
        sample = sample_lines(lines)
        format, lines = _guess_format(sample, options, format == "lines"), chain(sample, lines)
    if format in ("json", "jsonl"):
        return json_tables(enumerate(lines, 1), name, "jsonl")
    if format in ("lines", "fasttext"):
        return read_plain(lines, name, format)
    return read_delimited(lines, name, format, options, has_bom)


def _guess_format(sample: list[str], options: ReadOptions, named_txt: bool) -> str:
    """Tell the format of a `.txt`, or of a nameless stream, from its first lines."""
    first = next((line for line in sample if line.strip() and not isinstance(line, BadLine)), "")
    if FASTTEXT_LABEL.search(first):
        return "fasttext"
    try:
        if isinstance(json.loads(first), dict):
            return "jsonl"
    except (ValueError, RecursionError):
        pass
    delimiter, header = choose_dialect(sample, "csv", options)
    # Prose has commas too, so only a header of short names, one of them known, makes it a table.
    is_table = header.recognised and all(len(name.split()) <= 3 for name in header.names)
    if is_table and (len(header.names) > 1 or (not named_txt and header.rows_before_data == 1)):
        return "tsv" if delimiter == "\t" else "csv"
    return "lines"
