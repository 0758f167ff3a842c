"""A folder for each class. Each file is one text, and the folder that it is in is its label."""

from collections.abc import Iterator

from textcnn.formats.opening.inputs import Input, opened
from textcnn.formats.rows.chunks import Record, Rejected, RowChunk, RowShape, row_chunks
from textcnn.formats.rows.text_lines import (
    MAX_ROW_CHARACTERS,
    ROW_TOO_LONG,
    checked_head,
    open_text,
    undecoded,
    wrong_encoding,
)
from textcnn.storage.remote.path import Location, name_within


def read_class_folders(input: Input, encoding: str) -> Iterator[RowChunk]:
    assert input.path is not None
    records = (
        _record(file, number, folder=input.path, encoding=encoding)
        for number, file in enumerate(input.documents, 1)
    )
    shape = RowShape(
        ["file", "label", "text"], description="a folder for each class, a text a file"
    )
    return row_chunks(records, source=input.name, format="folders", shape=shape)


def _record(file: Location, number: int, *, folder: Location, encoding: str) -> Record | Rejected:
    relative = name_within(file, folder)
    with opened(Input(file, relative)) as document:
        checked_head(document, encoding)
        stream = open_text(document.stream, head=document.head, encoding=encoding)
        text = stream.read(MAX_ROW_CHARACTERS + 1)
    if len(text) > MAX_ROW_CHARACTERS:
        return Rejected(str(file), 1, ROW_TOO_LONG, text[:1000])
    if undecoded(text):
        return Rejected(str(file), 1, wrong_encoding(encoding), text)
    label = relative.parts[0] if len(relative.parts) > 1 else ""
    return Record(number, [relative.as_posix(), label, text])
