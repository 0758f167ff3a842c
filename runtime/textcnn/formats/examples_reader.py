"""Reading whole files of texts, with or without their labels, for training and evaluating."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples, Place
from textcnn.formats.cells import cell_text, json_text
from textcnn.formats.chunks import Chunk, Origin, Rejected
from textcnn.formats.columns import (
    describe_columns,
    has_header,
    label_columns,
    require_column,
    take_texts,
    text_columns,
    values_of,
)
from textcnn.formats.inputs import Input
from textcnn.formats.label_cells import truth_of
from textcnn.formats.label_shapes import LabelColumn, read_label_column, warn_about_names
from textcnn.formats.numbers import read_weights
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_chunks
from textcnn.formats.reading_log import ReadingLog
from textcnn.labels import label_name
from textcnn.task import NUMERIC

_LABELS_SHOWN = 6
_TURNED_DOWN = {"reject", "ignore"}  # Prodigy's answers, beside "accept"


@dataclass(frozen=True)
class LabelledFile:
    examples: Examples
    groups: list[str]  # each example's value in the column to group by
    skipped: Counter[str]  # rows, by the reason
    # As the first file's header names them, for a model to remember.
    text_columns: tuple[str, ...]
    label_column: str | None
    origins: list[Origin]  # of each example, if they were asked for


@dataclass(frozen=True, slots=True)
class _Row:
    text: str
    label_cell: Any
    place: Place
    group: str
    weight_cell: Any
    origin: Origin | None


@dataclass
class _Gathered:
    keeps_chunks: bool
    rows: list[_Row] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    named_columns: list[tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=list)


def _chunks_with_rows(input: Input, options: ReadOptions, log: ReadingLog) -> Iterator[Chunk]:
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
        for chunk in _chunks_with_rows(input, options, log):
            if not columns:
                columns = text_columns(chunk, options)
                log.announce(chunk, describe_columns("text", columns))
            texts = list(filter(str.strip, take_texts(chunk, columns)))
            found += len(texts)
            yield from texts
    if not found:
        raise InputError(f"{_names_of(inputs)}: no rows with a text.")


def read_examples(
    inputs: Sequence[Input],
    options: ReadOptions,
    log: ReadingLog,
    group_by: str | None = None,
    *,
    keeps_chunks: bool = False,
) -> LabelledFile:
    options, gathered = replace(options, needs_labels=True), _Gathered(keeps_chunks)
    for input in inputs:
        _gather(input, gathered, options=options, log=log, group_by=group_by)
    rows, skipped = gathered.rows, gathered.skipped
    column = read_label_column([row.label_cell for row in rows], options)
    weights = read_weights([row.weight_cell for row in rows]) if options.weight_column else None
    if weights:  # a row that nobody labelled needs none
        column.reasons |= {
            at: why for at, why in weights.reasons.items() if column.rows[at] is not None
        }
    log.set_aside([_rejection(rows[at], reason) for at, reason in column.reasons.items()])

    kept = []
    for at, row in enumerate(rows):
        if at in column.reasons:
            continue
        if column.rows[at] is None:
            skipped["without a label"] += 1
        elif not row.text.strip():
            skipped["without a text"] += 1
        elif weights and not weights.numbers[at]:
            skipped["with a weight of 0"] += 1
        else:
            kept.append(at)
    if not kept:
        raise InputError(f"{_names_of(inputs)}: no rows with both a text and a label.")
    examples = Examples(
        texts=[rows[at].text for at in kept],
        labels=[column.rows[at] or () for at in kept],
        task=column.task,
        places=[rows[at].place for at in kept],
        declared_labels=column.declared,
        soft_labels=column.probabilities and [column.probabilities[at] for at in kept],
        weights=[weights.numbers[at] or 0.0 for at in kept] if weights else None,
    )
    _report(examples, column, skipped, log)
    texts, labels = gathered.named_columns[0]
    return LabelledFile(
        examples,
        groups=[rows[at].group for at in kept],
        skipped=skipped,
        text_columns=texts,
        label_column=labels[0] if len(labels) == 1 else None,
        origins=[origin for at in kept if (origin := rows[at].origin)],
    )


def _gather(
    input: Input,
    gathered: _Gathered,
    *,
    options: ReadOptions,
    log: ReadingLog,
    group_by: str | None,
) -> None:
    chunks = _chunks_with_rows(input, options, log)
    if (first := next(chunks, None)) is None:
        return
    texts = text_columns(first, options)
    labels = label_columns(first, options, texts)
    group = require_column(first, group_by, "--by") if group_by else None
    weight = options.weight_column and require_column(
        first, options.weight_column, "--weight-column"
    )
    class_names = None if options.numeric else _class_names(first, labels, options)
    named = " by the names in the file" if class_names else ""
    details = [describe_columns("text", texts), describe_columns("label", labels) + named]
    details += [describe_columns("weight", (weight,))] if weight else []
    log.announce(first, *details)
    gathered.named_columns.append((texts, labels) if has_header(first) else ((), ()))

    for chunk in chain([first], chunks):
        skipped = _reasons_to_skip(chunk, texts + labels)
        gathered.skipped.update(skipped.values())
        chunk.drop(skipped)
        if len(labels) > 1:
            chunk.reject(_unreadable_flags(chunk, labels))
        own_texts = list(take_texts(chunk, texts))
        cells = _label_cells(chunk, labels, class_names)
        groups = values_of(chunk, group) if group else [None] * len(chunk)
        weights = values_of(chunk, weight) if weight else [None] * len(chunk)
        for at, line in enumerate(chunk.lines):
            place, member = Place(chunk.source, line), cell_text(groups[at]).strip()
            origin = Origin(chunk, at) if gathered.keeps_chunks else None
            gathered.rows.append(_Row(own_texts[at], cells[at], place, member, weights[at], origin))


def _class_names(chunk: Chunk, labels: tuple[str, ...], options: ReadOptions) -> list[str] | None:
    """Return the file's names for its numbers, unless the model was trained on those numbers."""
    names = chunk.class_names(labels[0]) if len(labels) == 1 else None
    known = set(map(label_name, options.remembered_labels))
    numbers = list(map(str, range(len(names or ()))))
    if names and known.isdisjoint(names) and not known.isdisjoint(numbers):
        return numbers
    return names


def _label_cells(chunk: Chunk, labels: tuple[str, ...], class_names: list[str] | None) -> list[Any]:
    columns = [values_of(chunk, name, exact=True) for name in labels]
    if len(labels) == 1:
        return [_named(cell, class_names) for cell in columns[0]] if class_names else columns[0]
    flags = [list(map(truth_of, column)) for column in columns]
    # Among ticks and blanks, a blank row has no label that applies. Among zeros, it is unlabelled.
    has_zeros = any(0 in column for column in flags)
    return [
        None if has_zeros and set(row) == {None} else dict(zip(labels, row, strict=True))
        for row in zip(*flags, strict=True)
    ]


def _named(cell: Any, class_names: list[str]) -> Any:
    if isinstance(cell, list):
        return [_named(each, class_names) for each in cell]
    if not isinstance(cell, int) or cell >= len(class_names):
        return cell
    return class_names[cell] if cell >= 0 else None


def _unreadable_flags(chunk: Chunk, labels: tuple[str, ...]) -> dict[int, str]:
    reasons = {}
    for name in labels:
        for at, value in enumerate(values_of(chunk, name)):
            try:
                truth_of(value)
            except ValueError as error:
                reasons[at] = (
                    f'in "{name}", {error}. For a column of names, give --label-column once'
                )
    return reasons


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


def _rejection(row: _Row, reason: str) -> Rejected:
    return Rejected(*row.place, reason, json_text({"text": row.text, "label": row.label_cell}))


def _report(
    examples: Examples, column: LabelColumn, skipped: Counter[str], log: ReadingLog
) -> None:
    log.say(f"  {len(examples):,} rows, {examples.task.name}: {column.shape}")
    counts = Counter[str]() if examples.task == NUMERIC else examples.label_counts()
    commonest = [f"{name[:40]} ({count:,})" for name, count in counts.most_common(_LABELS_SHOWN)]
    commonest += ["…"] * (len(counts) > _LABELS_SHOWN)
    if examples.task == NUMERIC:
        low, median, high = np.quantile(examples.values(), [0, 0.5, 1])
        log.say(f"  from {low:g} to {high:g}, with a median of {median:g}")
    else:
        log.say(f"  {len(counts):,} labels: {', '.join(commonest)}")
    for reason, count in skipped.items():
        log.say(f"  skipped {count:,} row(s) {reason}")
    warn_about_names(counts, log.warn)


def _names_of(inputs: Sequence[Input]) -> str:
    return ", ".join(input.name for input in inputs[:3]) + (", …" if len(inputs) > 3 else "")
