"""Formats without a header: a text a line, and fastText's lines."""

from collections.abc import Iterable, Iterator
from itertools import chain

from textcnn.formats.opening.inputs import OpenFile
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.cells import cell_text
from textcnn.formats.rows.chunks import Chunk, Record, Rejected, RowChunk, RowShape, row_chunks
from textcnn.formats.rows.format import BaseWriter, Columns
from textcnn.formats.rows.formulas import escaped
from textcnn.formats.rows.tagged_lines import labels_in, without_labels
from textcnn.formats.rows.text_lines import BadLine, head_lines, line_blocks


def read(file: OpenFile, format: str, options: ReadOptions) -> Iterator[RowChunk]:
    if format == "fasttext":
        shape = RowShape(["label", "text"], description="fastText's lines")
    else:
        head = head_lines(file, options.encoding)
        all_have_tabs = head and not options.format and all("\t" in line for line in head)
        hint = ", tabs and all; if those part columns, give --format tsv" if all_have_tabs else ""
        shape = RowShape(["text"], description=f"a text a line{hint}")
    lines = chain.from_iterable(line_blocks(file, options.encoding))
    records = _records(lines, source=file.name, format=format)
    return row_chunks(records, source=file.name, format=format, shape=shape)


def _records(lines: Iterable[str], *, source: str, format: str) -> Iterator[Record | Rejected]:
    for number, line in enumerate(lines, 1):
        text = line.rstrip("\r\n")
        if isinstance(line, BadLine):
            yield Rejected(source, number, line.reason, text)
        elif format == "lines":
            yield Record(number, [text])
        elif text.strip():
            labels = labels_in(text)
            label = labels if len(labels) > 1 else "".join(labels)
            yield Record(number, [label, without_labels(text)], raw=text)


class Writer(BaseWriter):
    """A line for each row, its fields between tabs, with no header and no quoting."""

    def encode(self, chunk: Chunk, added: Columns) -> bytes:
        if not len(chunk):
            return b""
        if isinstance(chunk, RowChunk) and chunk.format == "fasttext":
            fields: Columns = [chunk.raw]
        else:
            fields = list(map(chunk.exact_column, chunk.columns))
        spelled = [self._spelled(column) for column in fields + added]
        lines = map("\t".join, zip(*spelled, strict=True))
        return self.packed("".join(_on_one_line(line) + "\n" for line in lines))

    def _spelled(self, column: list[object]) -> Iterable[str]:
        texts = map(cell_text, column)
        return map(escaped, texts) if self.layout.escape_formulas else texts


def _on_one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")
