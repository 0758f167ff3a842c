"""Reading files of labelled texts: gather all the cells, survey their labels, and read by that."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from textcnn.data.examples import Examples, Place
from textcnn.data.labels import Label, listed
from textcnn.data.task import MULTI_LABEL, NUMERIC, Task
from textcnn.formats.labels.blocks import BlockReader, LabelledBlock, Remarks
from textcnn.formats.labels.gathering import Cells, LabelColumn
from textcnn.formats.labels.label_list import MOST_NAMES
from textcnn.formats.labels.marks import Marks
from textcnn.formats.labels.sampling import TextSample
from textcnn.formats.labels.shapes import LabelShape
from textcnn.formats.labels.spellings import (
    merged_counts,
    refuse_sentences,
    unified_spellings,
    warn_about_names,
)
from textcnn.formats.opening.inputs import Input, names_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import chunks_with_rows
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.surveying.columns import NoLabelColumnError, take_texts
from textcnn.formats.surveying.reading import survey
from textcnn.storage.spool import Spool

ROWS_A_BLOCK = 100_000  # fewer where texts are long. A lone block has up to twice as many.
_LABELS_SHOWN = 6
_ROWS_NAMED = 5
_CHARACTERS_LIKE_A_ROW = 400  # in memory


@dataclass(frozen=True)
class LabelledFile:
    """Iterating gives its blocks, as often as needed."""

    rows: int
    task: Task
    label_counts: Counter[str]
    skipped: Counter[str]  # rows, by the reason
    stored: "list[LabelledBlock] | _Reread"
    new_names: dict[Label, Label]
    # As the first file's header names them, for a model to remember.
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    weight_column: str | None = None
    marks: Marks = field(default_factory=Marks)
    withdrawn: frozenset[Place] = frozenset()  # rows whose label a tool's user took back

    def __iter__(self) -> Iterator[LabelledBlock]:
        for block in self.stored:
            yield replace(block, examples=block.examples.renamed(self.new_names))

    def first_place_of(self, name: str) -> str:
        blocks = (block.examples for block in self)
        return next(
            each.place_of(row)
            for each in blocks
            for row, labels in enumerate(each.labels)
            if name in labels
        )

    @property
    def block_count(self) -> int:
        return len(self.stored)

    @property
    def examples(self) -> Examples:
        """All of them, where the file is one block."""
        [block] = self
        return block.examples


@dataclass
class _Census:
    """What the blocks have held so far."""

    rows: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    without_labels: int = 0
    partly_labelled: int = 0
    quantiles: list[list[float]] = field(default_factory=list)  # of each block's numbers
    negative_numbers: set[float] = field(default_factory=set)  # a few of each block

    def add(self, block: LabelledBlock) -> bool:
        """Tell whether it has any examples."""
        examples = block.examples
        self.rows += len(examples)
        self.without_labels += examples.labels.count(())
        if examples.task != NUMERIC:
            self.counts.update(examples.label_counts())
        elif len(examples):
            values = examples.values()
            self.quantiles.append(np.quantile(values, [0, 0.5, 1]).tolist())
            self.negative_numbers.update(np.unique(values[values < 0])[:2].tolist())
        if examples.absent_is_unknown and examples.soft_labels:
            labels = len(examples.declared_labels)
            self.partly_labelled += sum(len(row) < labels for row in examples.soft_labels)
        if len(self.counts) > MOST_NAMES:
            reason = f"over {MOST_NAMES:,} different labels. Choose another --label-column"
            raise examples.error_at(len(examples) - 1, reason)
        return bool(len(examples))


def read_examples(
    inputs: Sequence[Input],
    options: ReadOptions,
    log: ReadingLog,
    group_by: str | None = None,
    *,
    other_columns: tuple[str, ...] = (),
    keeps_chunks: bool = False,
    unlabelled: TextSample | None = None,
    working_folder: Path | None = None,
) -> LabelledFile:
    """`other_columns` are the text columns of a second model, which is judged on the same rows.

    `unlabelled` takes the texts that have no label. With it, only `options.needs_labels` says
    whether some row must have one. Without a `working_folder`, all rows are one block, in memory.
    """
    options = replace(options, needs_labels=options.needs_labels or unlabelled is None)
    columns, remarks, census = list[LabelColumn](), Remarks(), _Census()
    marks = Marks()
    rows_a_block, without_labels = ROWS_A_BLOCK if working_folder else math.inf, list[str]()

    def gathered() -> Iterator[Cells]:
        for input in inputs:
            chunks = chunks_with_rows(input, options, log)
            if (first := next(chunks, None)) is None:
                continue
            reading = survey(first, options, group_by=group_by, other_columns=other_columns)
            if reading.why_no_labels and unlabelled is None:
                raise NoLabelColumnError(reading.why_no_labels)
            log.announce(first, *reading.details)
            chunks = marks.usable(chain([first], chunks), reading, options, remarks.skipped)
            if reading.labels:
                columns.append(column := LabelColumn(reading, options, remarks.skipped))
                for chunk in chunks:
                    yield column.gather(chunk, input=len(columns) - 1, keeps_chunk=keeps_chunks)
                column.check_blanks()
            elif unlabelled is not None:
                without_labels.append(reading.why_no_labels)
                for chunk in chunks:
                    unlabelled.add(take_texts(chunk, reading.texts))

    log.count_files(inputs)
    parts = _Spooled(_stored(_in_blocks(gathered(), rows_a_block), working_folder))
    reader = BlockReader(parts, columns, options, log=log, remarks=remarks, unlabelled=unlabelled)
    stored = _counted(parts.blocks, reader, census)
    if not census.rows and options.needs_labels:
        skipped = "".join(f" Skipped {rows:,} {why}." for why, rows in remarks.skipped.items())
        problem = f"{names_of(inputs)}: no rows with both a text and a label.{skipped}"
        advice = " To train without labelled rows, list the labels with --labels."
        raise NoLabelColumnError(
            (without_labels[0] if without_labels and not columns else problem)
            + advice * (unlabelled is not None)
        )
    shape = reader.shape
    new_names = unified_spellings(census.counts, shape.declared, options, log)
    census.counts = merged_counts(census.counts, new_names)
    first = columns[0].reading if columns and columns[0].reading.is_named else None
    file = LabelledFile(
        census.rows,
        task=shape.task,
        label_counts=census.counts,
        skipped=remarks.skipped,
        text_columns=first.texts if first else (),
        label_column=first.labels[0] if first and len(first.labels) == 1 else None,
        weight_column=next(filter(None, (column.reading.weight for column in columns)), None),
        stored=stored or [LabelledBlock(Examples([], [], shape.task), [], [], [])],
        new_names=new_names,
        marks=marks,
        withdrawn=frozenset(
            Place(each.reading.source, line) for each in columns for line in each.withdrawn
        ),
    )
    if census.rows:
        _report(census, shape, log)
        refuse_sentences(census.counts, options, file.first_place_of)
    _report_remarks(remarks, columns, options, log)
    return file


def _in_blocks(parts: Iterable[Cells], rows_a_block: float) -> Iterator[list[Cells]]:
    """The last block takes the rest, so that a file just past one block stays in memory."""
    full, filling, size = list[Cells](), list[Cells](), 0.0
    for cells in parts:
        filling.append(cells)
        size += len(cells.texts) + sum(map(len, cells.texts)) / _CHARACTERS_LIKE_A_ROW
        if size >= rows_a_block:
            yield from [full] if full else []
            full, filling, size = filling, [], 0.0
    yield full + filling


@dataclass(frozen=True)
class _Spooled:
    blocks: list[list[Cells]] | Spool[list[Cells]]

    def __iter__(self) -> Iterator[Cells]:
        return chain.from_iterable(self.blocks)


@dataclass(frozen=True)
class _Reread:
    """Making examples of the cells again is quicker than spooling those too."""

    cells: Spool[list[Cells]]
    with_examples: list[int]  # the blocks that have any
    reader: BlockReader

    def __len__(self) -> int:
        return len(self.with_examples)

    def __iter__(self) -> Iterator[LabelledBlock]:
        return (self.reader.read(self.cells[at]) for at in self.with_examples)


def _counted(
    blocks: list[list[Cells]] | Spool[list[Cells]], reader: BlockReader, census: _Census
) -> list[LabelledBlock] | _Reread:
    if isinstance(blocks, list):
        return list(filter(census.add, map(reader.read, filter(None, blocks))))
    with_examples = [at for at, block in enumerate(blocks) if census.add(reader.read(block))]
    return _Reread(blocks, with_examples, reader.silenced())


def _stored(
    blocks: Iterable[list[Cells]], folder: Path | None
) -> list[list[Cells]] | Spool[list[Cells]]:
    """A lone block stays in memory."""
    blocks = iter(blocks)
    first = list(islice(blocks, 2))
    if len(first) < 2 or folder is None:
        return [*first, *blocks]
    spool = Spool[list[Cells]](folder)
    while first:
        spool.append(first.pop(0))
    for block in blocks:
        spool.append(block)
    return spool


def _report(census: _Census, shape: LabelShape, log: ReadingLog) -> None:
    log.say(f"  {census.rows:,} rows, {shape.task.name}: {shape.description}")
    counts = census.counts
    if shape.task == NUMERIC:
        lows, medians, highs = zip(*census.quantiles, strict=True)
        median = "about " * (len(medians) > 1) + f"{np.median(medians):g}"
        log.say(f"  from {min(lows):g} to {max(highs):g}, with a median of {median}")
        if census.negative_numbers in ({-1}, {-9}, {-99}, {-999}) and max(highs) > 1:
            log.warn(
                f'{min(lows):g} is the only negative number. If it means "no answer", give '
                f"--missing {min(lows):g}"
            )
    else:
        shown = [
            f"{' '.join(name[:40].split())} ({count:,})"
            for name, count in counts.most_common(_LABELS_SHOWN)
        ]
        shown += ["…"] * (len(counts) > _LABELS_SHOWN)
        log.say(f"  {len(counts):,} labels: {', '.join(shown)}")
    if shape.task == MULTI_LABEL and census.without_labels:
        log.say(f"  {census.without_labels:,} row(s) say that no label applies")
    if partly := census.partly_labelled:
        log.say(f"  {partly:,} row(s) leave some labels open, which count neither way")
    warn_about_names(counts, shape.options, log, may_be_joined=shape.holds == "names")


def _report_remarks(
    remarks: Remarks, columns: list[LabelColumn], options: ReadOptions, log: ReadingLog
) -> None:
    if remarks.unwrapped:
        log.say(f"  removed a <think> block or a code fence from {remarks.unwrapped:,} label(s)")
    for column in columns:
        if column.withdrawn:
            log.say(
                f"  {len(column.withdrawn):,} row(s) are unlabelled, since their labels were "
                f"turned down or not submitted in {column.reading.tool.name}"
            )
    if unlisted := [name[:80] for name, _ in remarks.unlisted.most_common()]:
        log.say(
            f"  {remarks.unlisted.total():,} label(s) are not on the list, and are left out: "
            f"{listed(unlisted)}"
        )
    for reason, count in remarks.skipped.items():
        log.say(f"  skipped {count:,} row(s) {reason}")
    if (
        (places := remarks.exceptions)
        and options.remembered_task is None
        and not options.label_shape
    ):
        named = "; ".join(map(str, places[:_ROWS_NAMED])) + "; …" * (len(places) > _ROWS_NAMED)
        log.warn(
            f"only {len(places):,} row(s) make this task multi-label: {named}. "
            "If each text has one label, mend those"
        )
