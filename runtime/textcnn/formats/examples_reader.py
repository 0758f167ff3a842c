"""Reading whole files of labelled texts, for training and evaluating."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Any

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples, Place
from textcnn.formats.cells import cell_text, json_text
from textcnn.formats.chunks import Chunk, Origin, Rejected
from textcnn.formats.columns import (
    NoLabelColumnError,
    describe_columns,
    find_column,
    has_header,
    label_columns,
    require_column,
    take_texts,
    take_texts_of_each,
    text_columns,
    values_of,
)
from textcnn.formats.inputs import Input, names_of
from textcnn.formats.label_columns import LabelCells
from textcnn.formats.label_shapes import LabelColumn, read_label_column
from textcnn.formats.label_spellings import unify_spellings, warn_about_names
from textcnn.formats.numbers import AmbiguousCellError, read_weights, total_among
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.sampling import TextSample
from textcnn.formats.texts_reader import chunks_with_rows
from textcnn.task import MULTI_LABEL, NUMERIC

_LABELS_SHOWN = 6
_ROWS_NAMED = 5
_TURNED_DOWN = {"reject", "ignore"}  # Prodigy's answers, beside "accept"


@dataclass(frozen=True)
class LabelledFile:
    examples: Examples
    groups: list[str]  # each example's value in the column to group by
    skipped: Counter[str]  # rows, by the reason
    # As the first file's header names them, for a model to remember.
    text_columns: tuple[str, ...]
    label_column: str | None
    weight_column: str | None
    origins: list[Origin]  # of each example, if they were asked for
    other_texts: list[str]  # each example's text as the other model reads it


@dataclass(frozen=True, slots=True)
class _Row:
    text: str
    other_text: str
    place: Place
    group: str
    weight_cell: Any
    origin: Origin | None


@dataclass
class _Gatherer:
    options: ReadOptions
    log: ReadingLog
    group_by: str | None
    other_columns: tuple[str, ...]
    keeps_chunks: bool
    unlabelled: TextSample | None
    rows: list[_Row] = field(default_factory=list)
    label_cells: list[Any] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    named_columns: list[tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=list)
    weight_column: str | None = None
    without_labels: list[NoLabelColumnError] = field(default_factory=list)  # one for each such file

    def gather(self, input: Input) -> None:
        options = self.options
        chunks = chunks_with_rows(input, options, self.log)
        if (first := next(chunks, None)) is None:
            return
        texts = text_columns(first, options)
        other_texts = self._other_text_columns(first) or texts
        try:
            labels = label_columns(first, options, texts)
        except NoLabelColumnError as error:
            if self.unlabelled is None:
                raise
            self.without_labels.append(error)
            self.log.announce(first, describe_columns("text", texts), "no labels")
            for chunk in chain([first], chunks):
                self.unlabelled.add(take_texts(chunk, texts))
            return
        group = require_column(first, self.group_by, "--by") if self.group_by else None
        weight = _weight_column(first, options)
        cells = LabelCells(first, labels, options)
        details = [describe_columns("text", texts)]
        details += [describe_columns("the old model's", other_texts)] * (other_texts != texts)
        named = " by the names in the file" if cells.class_names else ""
        details.append(describe_columns("label", labels) + named)
        details += [describe_columns("weight", (weight,))] if weight else []
        self.log.announce(first, *details)
        self.named_columns.append((texts, labels) if has_header(first) else ((), ()))
        self.weight_column = self.weight_column or weight

        for chunk in chain([first], chunks):
            skipped = _reasons_to_skip(chunk, texts + labels)
            self.skipped.update(skipped.values())
            chunk.drop(skipped)
            chunk.reject(cells.unreadable_rows(chunk))
            own, other = map(list, take_texts_of_each(chunk, [texts, other_texts]))
            cells.add(chunk)
            groups = values_of(chunk, group) if group else [None] * len(chunk)
            weights = values_of(chunk, weight) if weight else [1] * len(chunk)
            for at, line in enumerate(chunk.lines):
                place, member = Place(chunk.source, line), cell_text(groups[at]).strip()
                origin = Origin(chunk, at) if self.keeps_chunks else None
                self.rows.append(_Row(own[at], other[at], place, member, weights[at], origin))
        self.label_cells += cells.cells()

    def _other_text_columns(self, chunk: Chunk) -> tuple[str, ...]:
        if not any(find_column(chunk, name) for name in self.other_columns):
            return ()
        options = replace(self.options, remembered_text_columns=self.other_columns)
        return text_columns(chunk, options)

    def rejection(self, row: int, reason: str) -> Rejected:
        content = json_text({"text": self.rows[row].text, "label": self.label_cells[row]})
        return Rejected(*self.rows[row].place, reason, content)


def read_examples(
    inputs: Sequence[Input],
    options: ReadOptions,
    log: ReadingLog,
    group_by: str | None = None,
    *,
    other_columns: tuple[str, ...] = (),
    keeps_chunks: bool = False,
    unlabelled: TextSample | None = None,
) -> LabelledFile:
    """`other_columns` are the text columns of a second model, which is judged on the same rows.

    `unlabelled` takes the texts that have no label. With it, only `options.needs_labels` says
    whether some row must have one.
    """
    options = replace(options, needs_labels=options.needs_labels or unlabelled is None)
    gathered = _Gatherer(options, log, group_by, other_columns, keeps_chunks, unlabelled)
    for input in inputs:
        gathered.gather(input)
    rows, skipped = gathered.rows, gathered.skipped
    texts, labels = gathered.named_columns[0] if gathered.named_columns else ((), ())
    column, weights = _labels_and_weights(gathered, name=labels[0] if labels else "label")

    kept, totals = [], _rows_of_totals(rows, column)
    for at, row in enumerate(rows):
        if at in column.reasons:
            continue
        if column.rows[at] is None and unlabelled is not None and row.text.strip():
            unlabelled.add([row.text])
        elif column.rows[at] is None:
            skipped["without a label"] += 1
        elif at in totals:
            skipped["that hold the sum of the others"] += 1
        elif not row.text.strip():
            skipped["without a text"] += 1
        elif weights and not weights[at]:
            skipped["with a weight of 0"] += 1
        else:
            kept.append(at)
    if not kept and options.needs_labels:
        raise _no_labels(inputs, gathered)
    examples = Examples(
        texts=[rows[at].text for at in kept],
        labels=[column.rows[at] or () for at in kept],
        task=column.task,
        places=[rows[at].place for at in kept],
        declared_labels=column.declared,
        soft_labels=column.probabilities and [column.probabilities[at] for at in kept],
        absent_is_unknown=column.absent_is_unknown,
        weights=[weights[at] or 0.0 for at in kept] if weights else None,
    )
    if kept:
        _report(examples, column, log)
    for reason, count in skipped.items():
        log.say(f"  skipped {count:,} row(s) {reason}")
    if column.exceptions and options.remembered_task is None:
        _name_exceptions([rows[at].place for at in column.exceptions], log)
    return LabelledFile(
        examples,
        groups=[rows[at].group for at in kept],
        skipped=skipped,
        text_columns=texts,
        label_column=labels[0] if len(labels) == 1 else None,
        weight_column=gathered.weight_column,
        origins=[origin for at in kept if (origin := rows[at].origin)],
        other_texts=[rows[at].other_text for at in kept],
    )


def _no_labels(inputs: Sequence[Input], gathered: _Gatherer) -> InputError:
    problem = f"{names_of(inputs)}: no rows with both a text and a label."
    if gathered.without_labels and not gathered.rows:
        problem = str(gathered.without_labels[0])
    if gathered.unlabelled is None:
        return InputError(problem)
    return InputError(f"{problem} To train without labelled rows, list the labels with --labels.")


def _labels_and_weights(
    gathered: _Gatherer, *, name: str
) -> tuple[LabelColumn, list[float | None] | None]:
    options, weights = gathered.options, None
    try:
        column = read_label_column(gathered.label_cells, options, name)
        if gathered.weight_column:
            weights = read_weights([row.weight_cell for row in gathered.rows], options.decimal_mark)
    except AmbiguousCellError as error:
        raise gathered.rejection(error.row, str(error)).error() from error
    if weights:  # a row that nobody labelled needs none
        column.reasons |= {
            at: why for at, why in weights.reasons.items() if column.rows[at] is not None
        }
    gathered.log.set_aside([gathered.rejection(at, why) for at, why in column.reasons.items()])
    if column.task != NUMERIC:
        unify_spellings(column, known=options.remembered_labels, say=gathered.log.say)
    return column, weights.numbers if weights else None


def _weight_column(chunk: Chunk, options: ReadOptions) -> str | None:
    remembered = options.remembered_weight_column
    name = options.weight_column or (remembered and find_column(chunk, remembered))
    return require_column(chunk, name, "--weight-column") if name else None


def _rows_of_totals(rows: list[_Row], column: LabelColumn) -> set[int]:
    if column.task != NUMERIC:
        return set()
    numbers = {at: float(row[0]) for at, row in enumerate(column.rows) if row}
    totals = set()
    for _, group in groupby(numbers, key=lambda at: rows[at].place.file):
        of_file = list(group)
        if (total := total_among([numbers[at] for at in of_file])) is not None:
            totals.add(of_file[total])
    return totals


def _reasons_to_skip(chunk: Chunk, columns: tuple[str, ...]) -> dict[int, str]:
    """Find the rows that are no examples: a header that comes again, and labels turned down."""
    reasons = {}
    for at, cells in enumerate(zip(*(values_of(chunk, name) for name in columns), strict=True)):
        if cells[-1] in (columns[-1], f"\ufeff{columns[-1]}") and _is_header(cells, columns):
            reasons[at] = "that repeat the header"
    answers = chunk.column("answer") if "answer" not in columns else []
    if all(answer in ("accept", None, "", *_TURNED_DOWN) for answer in answers):
        turned_down = [at for at, answer in enumerate(answers) if answer in _TURNED_DOWN]
        reasons |= dict.fromkeys(turned_down, 'whose "answer" is reject or ignore')
    return reasons


def _is_header(cells: tuple[Any, ...], columns: tuple[str, ...]) -> bool:
    return tuple(cell_text(cell).removeprefix("\ufeff") for cell in cells) == columns


def _report(examples: Examples, column: LabelColumn, log: ReadingLog) -> None:
    log.say(f"  {len(examples):,} rows, {examples.task.name}: {column.shape}")
    counts = Counter[str]() if examples.task == NUMERIC else examples.label_counts()
    commonest = [f"{name[:40]} ({count:,})" for name, count in counts.most_common(_LABELS_SHOWN)]
    commonest += ["…"] * (len(counts) > _LABELS_SHOWN)
    if examples.task == NUMERIC:
        low, median, high = np.quantile(examples.values(), [0, 0.5, 1])
        log.say(f"  from {low:g} to {high:g}, with a median of {median:g}")
    else:
        log.say(f"  {len(counts):,} labels: {', '.join(commonest)}")
    if examples.task == MULTI_LABEL and (without := examples.labels.count(())):
        log.say(f"  {without:,} row(s) say that no label applies")
    if examples.absent_is_unknown and examples.soft_labels:
        labels = len(examples.declared_labels)
        if partly := sum(len(row) < labels for row in examples.soft_labels):
            log.say(f"  {partly:,} row(s) leave some labels open, which count neither way")
    warn_about_names(counts, log.warn, may_be_joined=column.joins_labels)


def _name_exceptions(places: list[Place], log: ReadingLog) -> None:
    named = "; ".join(map(str, places[:_ROWS_NAMED])) + "; …" * (len(places) > _ROWS_NAMED)
    log.warn(
        f"only {len(places):,} row(s) make this task multi-label: {named}. "
        "If each text has one label, mend those"
    )
