"""From a job to a stream of work items, each with the writer of its output."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from textcnn.errors import InputError
from textcnn.formats.chunks import AddedColumn, Chunk, RowChunk
from textcnn.formats.columns import describe_columns, text_columns
from textcnn.formats.compression import compression_by_name
from textcnn.formats.format import BaseWriter, Layout
from textcnn.formats.inputs import Input
from textcnn.formats.reader import read_chunks
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.registry import FORMATS, format_by_name
from textcnn.scoring.job import Job
from textcnn.scoring.predictions import refuse_clash
from textcnn.scoring.work_item import WorkItem


@dataclass(frozen=True)
class Step:
    """Which chunk of which input a work item is."""

    input: int
    chunk: int
    position: int  # bytes into the input
    writer: BaseWriter


class Plan:
    def __init__(self, job: Job, added: list[AddedColumn], log: ReadingLog) -> None:
        self._job, self._added, self._log = job, tuple(added), log

    def work_items(self, inputs: range, first_chunk: int = 0) -> Iterator[tuple[Step, WorkItem]]:
        """Yield the chunks of some inputs, but not those of the first before `first_chunk`."""
        job, writer = self._job, None
        if inputs.start:  # a resumed run says the same as one that was never stopped
            next(self._with_text_columns(job.inputs[0]))
        for number in inputs:
            chunks = self._with_text_columns(job.inputs[number])
            first, first_columns = next(chunks)
            if job.folder or writer is None:
                writer = self._writer(number, first)
            for at, (chunk, columns) in enumerate(chain([(first, first_columns)], chunks)):
                if number > inputs.start or at >= first_chunk:
                    step = Step(input=number, chunk=at, position=chunk.position, writer=writer)
                    yield step, WorkItem(chunk, columns, writer=writer, options=job.options)

    def _read(self, input: Input) -> Iterator[Chunk]:
        # A mirrored shard keeps its folders' names, and so the columns that they stand for.
        return read_chunks(
            replace(input, partitions=()) if self._job.folder else input, self._job.read
        )

    def _with_text_columns(self, input: Input) -> Iterator[tuple[Chunk, tuple[str, ...]]]:
        """The first chunk that has rows decides the text columns. Workers parse the later ones."""
        columns: tuple[str, ...] = ()
        for chunk in self._read(input):
            if not columns:
                chunk.parse()
            if not columns and len(chunk):
                columns = text_columns(chunk, self._job.read)
                self._log.announce(chunk, describe_columns("text", columns))
            yield chunk, columns

    def _writer(self, number: int, first: Chunk) -> BaseWriter:
        """Return the writer for an input's output. `first` is that input's first chunk."""
        job, target = self._job, self._job.targets[number]
        sharing = [job.inputs[number]] if job.folder else job.inputs
        if number and not job.folder:  # a resumed run, whose output began with another input
            first = next(self._read(sharing[0]))
        format = self._output_format(target, first_input=sharing[0], first=first)
        writer_type = FORMATS[format].module().Writer
        compression = compression_by_name(target) if target else None
        if target and compression and writer_type.is_spooled:
            raise InputError(
                f"{target}: {format} is compressed already. Leave out {target.suffix}."
            )
        layout = Layout(
            format, self._added, compression=compression, escape_formulas=job.escape_formulas
        )
        if writer_type.has_header:
            titles = self._titles(sharing, first)
            refuse_clash(list(titles), self._added, first.source)
            layout = replace(layout, columns=tuple(titles), titles=tuple(titles.values()))
        if isinstance(first, RowChunk) and first.shape.delimiter:
            # A spreadsheet that wrote semicolons or a byte-order mark needs them to read it back.
            delimiter = first.shape.delimiter if first.format == format else None
            layout = replace(
                layout, delimiter=delimiter, bom=first.shape.needs_bom and not job.streams
            )
        return writer_type(layout)

    def _output_format(self, target: Path | None, *, first_input: Input, first: Chunk) -> str:
        own = FORMATS[first.format].written_as or first.format
        named = format_by_name(target) if target else None
        named_alike = first_input.path is not None and named == format_by_name(first_input.path)
        # Dolma and others keep JSON Lines in files named .json, and need them back as such.
        keeps_lines = (named, own) == ("json", "jsonl") and named_alike
        return own if named is None or self._job.folder or keeps_lines else named

    def _titles(self, inputs: list[Input], first: Chunk) -> dict[str, str]:
        """Map every column of every input to its title. JSON can bring a new one on any row."""
        titles: dict[str, str] = {}
        for input in inputs:
            for chunk in self._read(input) if input.rereadable else [first]:
                chunk.parse()
                titles |= zip(chunk.columns, chunk.titles, strict=True)
                if chunk.format not in ("json", "jsonl"):
                    break
        return titles
