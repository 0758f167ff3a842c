"""Formats without a header: a text a line, fastText's lines, and a folder for each class."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from textcnn.formats.chunks import Record, Rejected, RowChunk, row_tables
from textcnn.formats.inputs import Input, data_files, opened
from textcnn.formats.text_lines import (
    MAX_ROW_CHARACTERS,
    ROW_TOO_LONG,
    BadLine,
    text_stream,
    undecoded,
    wrong_encoding,
)

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]?")


def read_plain(lines: Iterable[str], source: str, format: str) -> Iterator[RowChunk]:
    def records() -> Iterator[Record | Rejected]:
        for number, line in enumerate(lines, 1):
            text = line.rstrip("\r\n")
            if isinstance(line, BadLine):
                yield Rejected(source, number, line.reason, text)
            elif format == "lines":
                yield number, [text], ""
            elif text.strip():
                labels = FASTTEXT_LABEL.findall(text)
                label = labels if len(labels) > 1 else "".join(labels)
                yield number, [label, FASTTEXT_LABEL.sub("", text)], text

    header = ["text"] if format == "lines" else ["label", "text"]
    return row_tables(records(), source, format, header)


def read_class_folders(folder: Path, encoding: str) -> Iterator[RowChunk]:
    """Each file is one text, and the folder that it is in, under this one, is its label."""

    def records() -> Iterator[Record | Rejected]:
        for number, file in enumerate(data_files(folder), 1):
            relative = file.relative_to(folder)
            with opened(Input(file, relative)) as document:
                text = text_stream(document.stream, encoding).read(MAX_ROW_CHARACTERS + 1)
            if len(text) > MAX_ROW_CHARACTERS:
                yield Rejected(str(file), 1, ROW_TOO_LONG, text[:1000])
            elif undecoded(text):
                yield Rejected(str(file), 1, wrong_encoding(encoding), text)
            else:
                label = relative.parts[0] if len(relative.parts) > 1 else ""
                yield number, [relative.as_posix(), label, text.removeprefix("\ufeff")], ""

    return row_tables(records(), str(folder), "folders", ["file", "label", "text"])
