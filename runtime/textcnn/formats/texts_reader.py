"""Reading whole files of texts, without their labels."""

from collections.abc import Iterator, Sequence

from textcnn.errors import InputError
from textcnn.formats.chunks import Chunk
from textcnn.formats.columns import describe_columns, take_texts, text_columns
from textcnn.formats.inputs import Input, names_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_chunks
from textcnn.formats.reading_log import ReadingLog


def chunks_with_rows(input: Input, options: ReadOptions, log: ReadingLog) -> Iterator[Chunk]:
    for chunk in read_chunks(input, options):
        chunk.parse()
        if len(chunk):
            yield chunk
        log.set_aside(chunk.rejected)


def read_texts(inputs: Sequence[Input], options: ReadOptions, log: ReadingLog) -> list[str]:
    return list(stream_texts(inputs, options, log))


def stream_texts(inputs: Sequence[Input], options: ReadOptions, log: ReadingLog) -> Iterator[str]:
    """Yield the texts that are not blank, and refuse inputs that have none."""
    found = 0
    for input in inputs:
        columns: tuple[str, ...] = ()
        for chunk in chunks_with_rows(input, options, log):
            if not columns:
                columns = text_columns(chunk, options)
                log.announce(chunk, describe_columns("text", columns))
            texts = list(filter(str.strip, take_texts(chunk, columns)))
            found += len(texts)
            yield from texts
    if not found:
        raise InputError(f"{names_of(inputs)}: no rows with a text.")
