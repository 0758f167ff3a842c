"""The one reader: any input, as chunks that the input alone decides."""

from collections.abc import Iterator

from textcnn.formats.chunks import Chunk
from textcnn.formats.class_folders import read_class_folders
from textcnn.formats.detection import detect_format
from textcnn.formats.inputs import Input, opened
from textcnn.formats.options import ReadOptions
from textcnn.formats.registry import FORMATS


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
