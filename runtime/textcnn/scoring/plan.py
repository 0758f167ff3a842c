"""From the command line to a stream of tasks: which input goes to which output, in what layout."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from textcnn.engine import Engine
from textcnn.errors import InputError
from textcnn.formats.chunks import Chunk, RowChunk
from textcnn.formats.columns import text_columns
from textcnn.formats.inputs import Input, compression_of, format_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_tables
from textcnn.formats.writer import SPOOLED_FORMATS, Layout
from textcnn.scoring.chunk import WorkItem
from textcnn.scoring.predictions import ScoreOptions, added_columns, refuse_clash


@dataclass(frozen=True)
class Job:
    sources: list[Input]
    output: str | None  # None is standard output
    read: ReadOptions
    options: ScoreOptions
    escape_formulas: bool = False

    @property
    def folder(self) -> Path | None:
        """The output folder, when the output mirrors the input's shards."""
        named = self.output and (self.output.endswith(("/", os.sep)) or Path(self.output).is_dir())
        return Path(self.output) if self.output and named else None


@dataclass(frozen=True)
class Place:
    """Which chunk of which source a task is."""

    source: int
    chunk: int
    position: int  # bytes into the source
    layout: Layout


def targets_of(job: Job) -> list[Path | None]:
    """Return each source's output."""
    if job.folder is None:
        if (
            job.output
            and format_of(Path(job.output)) is None
            and Path(job.output).suffix
            and not compression_of(Path(job.output))
        ):
            raise InputError(
                f"{job.output}: cannot tell the format from this name. "
                "End it with .csv, .tsv, .jsonl, "
                ".json, .txt, .parquet or .xlsx, or with / for a folder."
            )
        return [Path(job.output) if job.output else None] * len(job.sources)
    owners: dict[Path, Input] = {}
    for source in job.sources:
        target = job.folder / source.relative
        if target in owners:
            raise InputError(
                f"{owners[target].name} and {source.name} would both become {target}. "
                "Give their common folder instead."
            )
        owners[target] = source
    return list(owners)


def tasks_from(
    engine: Engine, job: Job, first_source: int, first_chunk: int
) -> Iterator[tuple[Place, WorkItem]]:
    layout = None
    for number, (source, target) in islice(
        enumerate(zip(job.sources, targets_of(job), strict=True)), first_source, None
    ):
        tables = read_tables(source, job.read)
        first = next(tables)
        first.parse()
        if job.folder or layout is None:
            group = [source] if job.folder else job.sources
            layout = _layout(engine, job, group, target, first if group[0] is source else None)
        columns: tuple[str, ...] = ()
        for chunk, table in enumerate(chain([first], tables)):
            if not columns:
                table.parse()
                columns = text_columns(table, job.read) if table.lines else ()
            if number > first_source or chunk >= first_chunk:
                yield (
                    Place(number, chunk, table.position, layout),
                    WorkItem(table, columns, layout, job.options),
                )


def _layout(
    engine: Engine, job: Job, group: list[Input], target: Path | None, first: Chunk | None
) -> Layout:
    first = first or next(read_tables(group[0], job.read))
    added = tuple(added_columns(engine.manifest, job.options))
    format = (format_of(target) if target else None) or first.format.replace("folders", "tsv")
    if job.folder and first.format != "folders":
        format = first.format
    compression = compression_of(target) if target else None
    if compression and format in SPOOLED_FORMATS:
        raise InputError(
            f"{target}: {format} is compressed already. Leave out {target and target.suffix}."
        )
    layout = Layout(format, added, compression=compression, escape_formulas=job.escape_formulas)
    if format not in ("csv", "tsv", "xlsx"):
        return layout
    titles = _all_columns(job, group, first)
    refuse_clash(list(titles), added, first.source)
    layout = replace(
        layout,
        columns=tuple(titles),
        titles=tuple(titles.values()),
        delimiter="\t" if format == "tsv" else ",",
    )
    if isinstance(first, RowChunk) and first.format == format:
        # A spreadsheet that wrote semicolons or a byte-order mark needs them to read it back.
        return replace(layout, delimiter=first.delimiter, bom=first.has_bom and target is not None)
    return layout


def _all_columns(job: Job, group: list[Input], first: Chunk) -> dict[str, str]:
    """Map every column of every source to its title. JSON can bring a new one on any row."""
    titles: dict[str, str] = {}
    for source in group:
        for table in read_tables(source, job.read) if source.rereadable else [first]:
            table.parse()
            titles |= zip(
                table.columns,
                table.header if isinstance(table, RowChunk) else table.columns,
                strict=True,
            )
            if table.format not in ("json", "jsonl"):
                break
    return titles
