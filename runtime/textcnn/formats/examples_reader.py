"""Reading files of labelled texts, for training and evaluating."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from textcnn.data.examples import Examples, Place
from textcnn.data.labels import Label
from textcnn.data.task import MULTI_LABEL, NUMERIC, Task
from textcnn.errors import InputError
from textcnn.formats.block_reader import BlockReader, LabelledBlock
from textcnn.formats.gathering import Gatherer
from textcnn.formats.inputs import Input, names_of
from textcnn.formats.label_spellings import merged_counts, unified_spellings, warn_about_names
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.sampling import TextSample
from textcnn.storage.spool import Spool

ROWS_A_BLOCK = 100_000  # fewer where texts are long. A lone block has up to twice as many.
MOST_NAMES = 1_000_000
_LABELS_SHOWN = 6
_ROWS_NAMED = 5


@dataclass(frozen=True)
class LabelledFile:
    """Iterating gives its blocks, as often as needed."""

    rows: int
    task: Task
    label_counts: Counter[str]
    skipped: Counter[str]  # rows, by the reason
    # As the first file's header names them, for a model to remember.
    text_columns: tuple[str, ...]
    label_column: str | None
    weight_column: str | None
    stored: list[LabelledBlock] | Spool[LabelledBlock]
    new_names: dict[Label, Label]

    def __iter__(self) -> Iterator[LabelledBlock]:
        for block in self.stored:
            examples = replace(block.examples.renamed(self.new_names), task=self.task)
            yield replace(block, examples=examples)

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
    declared: dict[Label, None] = field(default_factory=dict)
    without_labels: int = 0
    partly_labelled: int = 0
    quantiles: list[list[float]] = field(default_factory=list)  # of each block's numbers

    def add(self, examples: Examples) -> None:
        self.rows += len(examples)
        self.declared |= dict.fromkeys(examples.declared_labels)
        self.without_labels += examples.labels.count(())
        if examples.task != NUMERIC:
            self.counts.update(examples.label_counts())
        elif len(examples):
            self.quantiles.append(np.quantile(examples.values(), [0, 0.5, 1]).tolist())
        if examples.absent_is_unknown and examples.soft_labels:
            labels = len(examples.declared_labels)
            self.partly_labelled += sum(len(row) < labels for row in examples.soft_labels)
        if len(self.counts) > MOST_NAMES:
            reason = f"over {MOST_NAMES:,} different labels. Choose another --label-column"
            raise examples.error_at(len(examples) - 1, reason)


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
    gatherer = Gatherer(options, log, group_by, other_columns, keeps_chunks, unlabelled)
    reader, census = BlockReader(gatherer), _Census()

    def blocks() -> Iterator[LabelledBlock]:
        for cells in gatherer.blocks(inputs, ROWS_A_BLOCK if working_folder else math.inf):
            block = reader.read(cells)
            census.add(block.examples)
            yield block

    stored = _stored(blocks(), working_folder) if working_folder else list(blocks())
    if not census.rows and options.needs_labels:
        raise _no_labels(inputs, gatherer)
    new_names = unified_spellings(
        census.counts, declared=tuple(census.declared), known=options.remembered_labels, say=log.say
    )
    census.counts = merged_counts(census.counts, new_names)
    if census.rows:
        _report(census, reader, log)
    for reason, count in gatherer.skipped.items():
        log.say(f"  skipped {count:,} row(s) {reason}")
    if reader.exceptions and not reader.has_many_lists and options.remembered_task is None:
        _name_exceptions(reader.exceptions, log)
    texts, labels = gatherer.named_columns[0] if gatherer.named_columns else ((), ())
    return LabelledFile(
        census.rows,
        task=reader.task,
        label_counts=census.counts,
        skipped=gatherer.skipped,
        text_columns=texts,
        label_column=labels[0] if len(labels) == 1 else None,
        weight_column=gatherer.weight_column,
        stored=stored,
        new_names=new_names,
    )


def _stored(
    blocks: Iterable[LabelledBlock], folder: Path
) -> list[LabelledBlock] | Spool[LabelledBlock]:
    """A lone block stays in memory, and a block without examples is kept only if it is that."""
    spool, last = None, list[LabelledBlock]()
    for block in blocks:
        if last and not len(block.examples):
            continue
        if last and len(last[0].examples):
            spool = spool or Spool[LabelledBlock](folder)
            spool.append(last[0])
        last = [block]
    if spool:
        spool.append(last[0])
    return spool or last


def _no_labels(inputs: Sequence[Input], gatherer: Gatherer) -> InputError:
    problem = f"{names_of(inputs)}: no rows with both a text and a label."
    if gatherer.without_labels and not gatherer.named_columns:
        problem = str(gatherer.without_labels[0])
    if gatherer.unlabelled is None:
        return InputError(problem)
    return InputError(f"{problem} To train without labelled rows, list the labels with --labels.")


def _report(census: _Census, reader: BlockReader, log: ReadingLog) -> None:
    log.say(f"  {census.rows:,} rows, {reader.task.name}: {reader.shape}")
    counts = census.counts
    if reader.task == NUMERIC:
        lows, medians, highs = zip(*census.quantiles, strict=True)
        median = "about " * (len(medians) > 1) + f"{np.median(medians):g}"
        log.say(f"  from {min(lows):g} to {max(highs):g}, with a median of {median}")
    else:
        shown = [f"{name[:40]} ({count:,})" for name, count in counts.most_common(_LABELS_SHOWN)]
        shown += ["…"] * (len(counts) > _LABELS_SHOWN)
        log.say(f"  {len(counts):,} labels: {', '.join(shown)}")
    if reader.task == MULTI_LABEL and census.without_labels:
        log.say(f"  {census.without_labels:,} row(s) say that no label applies")
    if partly := census.partly_labelled:
        log.say(f"  {partly:,} row(s) leave some labels open, which count neither way")
    warn_about_names(counts, log.warn, may_be_joined=reader.joins_labels)


def _name_exceptions(places: list[Place], log: ReadingLog) -> None:
    named = "; ".join(map(str, places[:_ROWS_NAMED])) + "; …" * (len(places) > _ROWS_NAMED)
    log.warn(
        f"only {len(places):,} row(s) make this task multi-label: {named}. "
        "If each text has one label, mend those"
    )
