"""From a job to a stream of work items, each with the writer of its output."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from textcnn.data.labels import label_name
from textcnn.formats.opening.inputs import Input
from textcnn.formats.reader import read_chunks
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.chunks import Chunk
from textcnn.formats.rows.format import BaseWriter, FillIn, Layout, layout_from_json
from textcnn.formats.rows.registry import FORMATS, format_by_name
from textcnn.formats.surveying.columns import describe_columns, text_columns
from textcnn.formats.writing import open_writer
from textcnn.scoring.job import Job
from textcnn.scoring.panel import Panel
from textcnn.scoring.predictions import refuse_clash
from textcnn.scoring.work_item import WorkItem
from textcnn.storage.remote.path import Location

_TextColumns = tuple[tuple[str, ...], ...]  # for each model


@dataclass(frozen=True)
class Step:
    """Which chunk of which input a work item is."""

    input: int
    chunk: int
    position: int  # bytes into the input
    writer: BaseWriter


class Plan:
    def __init__(self, job: Job, panel: Panel, log: ReadingLog) -> None:
        self._job, self._added, self._log = job, tuple(panel.added), log
        self._readings = [job.read.for_model(each.engine.manifest) for each in panel.members]

    def work_items(
        self, inputs: range, first_chunk: int = 0, writer: BaseWriter | None = None
    ) -> Iterator[tuple[Step, WorkItem]]:
        """Yield the chunks of some inputs, but not those of the first before `first_chunk`.

        `writer` is that of the first one's output, if that is under way.
        """
        job = self._job
        if inputs.start:  # a resumed run says the same as one that was never stopped
            next(self._with_text_columns(job.inputs[0]))
        for number in inputs:
            chunks = self._with_text_columns(job.inputs[number])
            first, first_columns = next(chunks)
            if writer is None or (job.folder and number > inputs.start):
                writer = self._writer(number, first, first_columns[0])
            for at, (chunk, columns) in enumerate(chain([(first, first_columns)], chunks)):
                if number > inputs.start or at >= first_chunk:
                    step = Step(input=number, chunk=at, position=chunk.position, writer=writer)
                    yield step, WorkItem(chunk, [number, at], columns, writer, ranking=job.ranking)

    def stored_writer(self, layout: dict[str, Any]) -> BaseWriter:
        return FORMATS[layout["format"]].module().Writer(layout_from_json(layout, self._added))

    def _read(self, input: Input) -> Iterator[Chunk]:
        # A mirrored shard keeps its folders' names, and so the columns that they stand for.
        return read_chunks(
            replace(input, partitions=()) if self._job.folder else input, self._job.read
        )

    def _with_text_columns(self, input: Input) -> Iterator[tuple[Chunk, _TextColumns]]:
        """The first chunk that has rows decides the text columns. Workers parse the later ones."""
        columns: _TextColumns = ()
        for chunk in self._read(input):
            if not columns:
                chunk.parse()
            if not columns and len(chunk):
                columns = tuple(text_columns(chunk, reading) for reading in self._readings)
                ways = (describe_columns("text", own) for own in dict.fromkeys(columns))
                self._log.announce(chunk, *ways)
            yield chunk, columns or ((),) * len(self._readings)

    def _writer(self, number: int, first: Chunk, texts: tuple[str, ...]) -> BaseWriter:
        """Return the writer for an input's output. `first` is that input's first chunk."""
        job, target = self._job, self._job.targets[number]
        sharing = [job.inputs[number]] if job.folder else job.inputs
        format = self._output_format(target, first_input=sharing[0], first=first)
        has_header = FORMATS[format].module().Writer.has_header
        titles = self._titles(sharing, first) if has_header else {}
        refuse_clash(list(titles), self._added, first.source)
        escapes = job.escape_formulas
        if escapes is None and job.least_sure and has_header:  # for a person, in a spreadsheet
            escapes = True
        labels = tuple(map(label_name, self._readings[0].remembered_labels))
        fill_in = FillIn(texts, labels) if job.least_sure else None
        layout = Layout(format, self._added, escape_formulas=escapes, fill_in=fill_in)
        return open_writer(layout, target, first=first, titles=titles, streams=job.streams)

    def _output_format(self, target: Location | None, *, first_input: Input, first: Chunk) -> str:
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
