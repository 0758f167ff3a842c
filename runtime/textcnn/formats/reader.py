"""The one reader: any input, as chunks that the input alone decides."""

from collections.abc import Callable, Iterator, Sequence

from textcnn.errors import InputError
from textcnn.formats.file_types.class_folders import read_class_folders
from textcnn.formats.opening.inputs import Input, names_of, opened
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.chunks import Chunk
from textcnn.formats.rows.registry import FORMATS
from textcnn.formats.surveying.columns import describe_columns, take_texts, text_columns
from textcnn.formats.surveying.detection import detect_format


def read_chunks(input: Input, options: ReadOptions) -> Iterator[Chunk]:
    """Yield at least one chunk. Call `parse` on a chunk before using its rows."""
    if input.documents:
        yield from read_class_folders(input, options.encoding)
        return
    with opened(input) as file:
        format = detect_format(file, options)
        for chunk in FORMATS[format].module().read(file, format, options):
            chunk.position = chunk.position or file.counter.taken
            if format not in ("lines", "fasttext"):  # which have no place for a column
                chunk.partitions = input.partitions
            yield chunk


def chunks_with_rows(input: Input, options: ReadOptions, log: ReadingLog) -> Iterator[Chunk]:
    for chunk in read_chunks(input, options):
        chunk.parse()
        if len(chunk):
            yield chunk
        log.set_aside(chunk.rejected)


def read_texts(inputs: Sequence[Input], options: ReadOptions, log: ReadingLog) -> list[str]:
    return list(stream_texts(inputs, options, log))


def stream_texts(
    inputs: Sequence[Input],
    options: ReadOptions,
    log: ReadingLog,
    note: Callable[[Chunk, tuple[str, ...]], object] = lambda chunk, columns: None,
) -> Iterator[str]:
    """Yield the texts that are not blank, and refuse inputs that have none.

    `note` gets each chunk, with its text columns.
    """
    found = 0
    log.count_files(inputs)
    for input in inputs:
        columns: tuple[str, ...] = ()
        for chunk in chunks_with_rows(input, options, log):
            if not columns:
                columns = text_columns(chunk, options)
                log.announce(chunk, describe_columns("text", columns))
            note(chunk, columns)
            texts = list(filter(str.strip, take_texts(chunk, columns)))
            found += len(texts)
            yield from texts
    if not found:
        raise InputError(f"{names_of(inputs)}: no rows with a text.")
