"""Making data files, and reading them as the commands do."""

import io
from pathlib import Path

import openpyxl

from textcnn.formats.examples_reader import read_examples
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_chunks
from textcnn.formats.reading_log import ReadingLog


def saved(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def workbook(rows, *more_sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for title in more_sheets:
        book.create_sheet(title).append(["notes"])
    book.save(data)
    return data.getvalue()


def examples_in(name, log=None, working_folder=None, **options):
    options = ReadOptions(needs_labels=True, **options)
    return read_examples(
        find_inputs([str(name)], options),
        options,
        log or ReadingLog(),
        working_folder=working_folder,
    )


def records(name):
    rows = []
    for chunk in read_chunks(Input.of_file(Path(name)), ReadOptions()):
        chunk.parse()
        assert not chunk.rejected
        rows += chunk.dicts()
    return rows
