"""The second pass: from cells to examples, by a shape that is settled. It infers nothing."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, groupby, repeat
from operator import attrgetter
from typing import Any

import numpy as np

from textcnn.data.examples import Examples, Place, Places
from textcnn.data.labels import Label, label_name
from textcnn.data.sequences import pick
from textcnn.data.task import NUMERIC
from textcnn.data.texts import blank_rows
from textcnn.formats.labels.cells import NestedCellError, without_wrapping
from textcnn.formats.labels.gathering import Cells, LabelColumn
from textcnn.formats.labels.numbers import (
    AmbiguousCellError,
    read_number,
    read_weight,
    survey_decimal_mark,
    total_among,
)
from textcnn.formats.labels.sampling import TextSample
from textcnn.formats.labels.shapes import LabelShape, RowLabels, survey_labels
from textcnn.formats.labels.spellings import label_key
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.chunks import Origin, Rejected
from textcnn.formats.rows.paths import path_advice

_NAMES_A_TOTAL = re.compile(
    r"\W*((\w+ )?(totals?|totaal|totale|sum|summe|suma|gesamt|итого|合计|合計))?\W*", re.IGNORECASE
)


@dataclass(frozen=True)
class LabelledBlock:
    examples: Examples
    groups: list[str]  # each example's value in the column to group by
    origins: list[Origin]  # of each example, if they were asked for
    other_texts: list[str]  # each example's text as the other model reads it


@dataclass
class Remarks:
    """What the rows held that the user should hear of."""

    skipped: Counter[str] = field(default_factory=Counter)  # rows, by the reason
    unlisted: Counter[str] = field(default_factory=Counter)  # labels that --only-labels lacks
    unwrapped: int = 0  # cells with a model's thoughts or a code fence
    exceptions: list[Place] = field(default_factory=list)


class _Unheard(ReadingLog):
    def set_aside(self, rejected: list[Rejected]) -> None:
        pass


class BlockReader:
    """Making one surveys all the cells."""

    def __init__(
        self,
        parts: Iterable[Cells],
        columns: list[LabelColumn],
        options: ReadOptions,
        *,
        log: ReadingLog,
        remarks: Remarks,
        unlabelled: TextSample | None,
    ) -> None:
        self._parts, self._columns, self._options = parts, columns, options
        self._log, self._remarks, self._unlabelled = log, remarks, unlabelled
        self._only = {label_key(name) for name in options.only_labels}
        self._totals = dict[Place, None]()
        has_weights = any(column.reading.weight for column in columns)
        self._weights_mark = (
            self._decimal_mark(lambda cells: cells.weights) if has_weights else None
        )
        if options.numeric:
            self._mark = self._decimal_mark(lambda cells: cells.labels)
            description = f'a number a row, with "{self._mark}" for the decimal mark'
            self.shape = LabelShape(options, NUMERIC, description)
            self._totals = dict.fromkeys(self._rows_of_totals())
        else:
            self.shape = survey_labels(self._distinct_labels, options)

    def _distinct_labels(self) -> Iterator[tuple[Any, int]]:
        for cells in self._parts:
            labels = self._columns[cells.input].filled(cells.labels)
            texts = _count_texts(labels)
            yield from texts.items()
            if texts.total() < len(labels):
                yield from ((each, 1) for each in labels if not isinstance(each, str | None))

    def _decimal_mark(self, column_of: Callable[[Cells], list[Any]]) -> str:
        try:
            every_cell = (cell for cells in self._parts for cell in column_of(cells))
            return self._options.decimal_mark or survey_decimal_mark(every_cell)
        except AmbiguousCellError as error:
            cells = next(cells for cells in self._parts if error.cell in column_of(cells))
            row = column_of(cells).index(error.cell)
            raise self._columns[cells.input].rejection(cells, row, str(error)).error() from error

    def _rows_of_totals(self) -> Iterator[Place]:
        for input, parts in groupby(
            self._parts if self._options.totals != "keep" else (), lambda cells: cells.input
        ):
            numbers, ends = [], list[tuple[Cells, int]]()
            for cells in parts:
                read = map(self._read_or_reason, self._columns[input].filled(cells.labels))
                found = {
                    at: row.labels[0]
                    for at, row in enumerate(read)
                    if isinstance(row, RowLabels) and row.labels
                }
                numbers.append(np.array(list(found.values()), np.float64))
                ends = (
                    [ends[0] if ends else (cells, min(found)), (cells, max(found))]
                    if found
                    else ends
                )
            if (total := total_among(np.concatenate(numbers))) is not None:
                (cells, row), column = ends[bool(total)], self._columns[input]
                if not (self._options.totals or _NAMES_A_TOTAL.fullmatch(cells.texts[row])):
                    reason = (
                        "the number is the sum of the others. Give --totals skip, or --totals keep"
                    )
                    raise column.rejection(cells, row, reason).error()
                yield column.place(cells, row)

    def _read_or_reason(self, cell: Any, column: str = "label") -> RowLabels | str:
        try:
            if not self._options.numeric:
                return self.shape.read(cell)
            number = read_number(cell, self._mark)
            return RowLabels(None if number is None else (number,), {})
        except NestedCellError as error:
            return f"{error}. {path_advice(cell, column, '--label-column')}"
        except ValueError as error:
            return str(error)

    def _rows_of(self, cells: Cells) -> list[RowLabels | str]:
        column = self._columns[cells.input]
        labels, name = column.filled(cells.labels), column.reading.labels[0]
        texts = _count_texts(labels)
        self._remarks.unwrapped += sum(
            rows for text, rows in texts.items() if without_wrapping(text) != text
        )
        known = {text: self._read_or_reason(text, name) for text in texts}
        if texts.total() == len(labels):
            return list(map(known.__getitem__, labels))
        return [
            known[each] if isinstance(each, str) else self._read_or_reason(each, name)
            for each in labels
        ]

    def _listed_only(self, row: RowLabels) -> RowLabels:
        """A row loses the labels that are not on the list. With none left, it is unlabelled."""
        unlisted = [label for label in row.labels or () if label_key(label) not in self._only]
        self._remarks.unlisted.update(map(label_name, unlisted))
        labels = tuple(label for label in row.labels or () if label not in unlisted)
        values = {
            label: value for label, value in row.values.items() if label_key(label) in self._only
        }
        return row._replace(labels=labels or None if unlisted else row.labels, values=values)

    def silenced(self) -> "BlockReader":
        """Return a reader for later passes, which would count and report each row again."""
        again = copy.copy(self)
        vars(again).update(_log=_Unheard(), _remarks=Remarks(), _unlabelled=None)
        return again

    def read(self, block: list[Cells]) -> LabelledBlock:
        parts = list(map(self._read_cells, block))
        lists = (
            list(chain.from_iterable(getattr(part, name) for part in parts))
            for name in ("groups", "origins", "other_texts")
        )
        return LabelledBlock(Examples.joined([part.examples for part in parts]), *lists)

    def _read_cells(self, cells: Cells) -> LabelledBlock:
        shape, source = self.shape, self._columns[cells.input].reading.source
        kept, rows, weights = self._examples_among(cells)
        places = Places.in_file(source, pick(cells.lines, kept))
        self._remarks.exceptions += [places[at] for at, row in enumerate(rows) if row.is_exception]
        examples = Examples(
            texts=pick(cells.texts, kept),
            labels=[row.labels or () for row in rows],
            task=shape.task,
            places=places,
            declared_labels=tuple(
                each for each in shape.declared if not self._only or label_key(each) in self._only
            ),
            soft_labels=[row.values for row in rows] if shape.keeps_values else None,
            absent_is_unknown=shape.absent_is_unknown,
            weights=weights if self._weights_mark else None,
        )
        return LabelledBlock(
            examples,
            groups=cells.groups and pick(cells.groups, kept),
            origins=[Origin(cells.chunk, at) for at in kept] if cells.chunk else [],
            other_texts=pick(cells.other_texts, kept),
        )

    def _examples_among(self, cells: Cells) -> tuple[Sequence[int], list[RowLabels], list[float]]:
        """Return their positions, labels and weights. Only doubtful rows are looked at alone."""
        rows: list[Any] = self._rows_of(cells)
        weights, dropped, rejected = [1.0] * len(rows), set[int](), []
        doubts_all = bool(self._only or self._totals or cells.weights)
        for at in range(len(rows)) if doubts_all else _doubtful(rows, cells.texts):
            try:
                rows[at], weights[at] = self._weighed(rows[at], cells, at)
            except ValueError as error:
                rejected.append(self._columns[cells.input].rejection(cells, at, str(error)))
                dropped.add(at)
            else:
                if not self._is_an_example(rows[at].labels, cells, at, weights[at]):
                    dropped.add(at)
        self._log.set_aside(rejected)
        every = range(len(rows))
        kept = [at for at in every if at not in dropped] if dropped else every
        return kept, pick(rows, kept), pick(weights, kept)

    def _weighed(self, row: RowLabels | str, cells: Cells, at: int) -> tuple[RowLabels, float]:
        if isinstance(row, str):
            raise ValueError(row)
        row = self._listed_only(row) if self._only else row
        if cells.weights and row.labels is not None:
            return row, read_weight(cells.weights[at], self._weights_mark or ".")
        return row, 1.0

    def _is_an_example(
        self, labels: tuple[Label, ...] | None, cells: Cells, at: int, weight: float
    ) -> bool:
        """If not, it is counted, or taken for an unlabelled text."""
        has_text = bool(cells.texts[at].strip())
        if labels is None and has_text and self._unlabelled is not None:
            self._unlabelled.add([cells.texts[at]])
        elif labels is None:
            self._remarks.skipped["without a label"] += 1
        elif (
            self._totals and (place := self._columns[cells.input].place(cells, at)) in self._totals
        ):
            self._remarks.skipped[f"that hold the sum of the others ({place})"] += 1
        elif not has_text:
            self._remarks.skipped["without a text"] += 1
        elif not weight:
            self._remarks.skipped["with a weight of 0"] += 1
        else:
            return True
        return False


def _doubtful(rows: list[RowLabels | str], texts: list[str]) -> list[int]:
    """List the rows that cannot be read, or lack a label or a text."""
    unreadable = str in set(map(type, rows))
    if not (unreadable or None in map(attrgetter("labels"), rows) or blank_rows(texts)):
        return []
    return [
        at
        for at, (row, text) in enumerate(zip(rows, texts, strict=True))
        if isinstance(row, str) or row.labels is None or not text.strip()
    ]


def _count_texts(cells: list[Any]) -> Counter[str]:
    return Counter(compress(cells, map(isinstance, cells, repeat(str))))
