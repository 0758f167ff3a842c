"""From a block of cells to examples. What one block has settled holds for those after it."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby

from textcnn.data.examples import Examples, Place
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL, Task
from textcnn.formats.chunks import Origin
from textcnn.formats.gathering import Cells, Gatherer
from textcnn.formats.label_shapes import LISTS, ONE_A_ROW, LabelColumn, read_label_column
from textcnn.formats.numbers import (
    AmbiguousCellError,
    read_weights,
    shown_decimal_mark,
    total_among,
)


@dataclass(frozen=True)
class LabelledBlock:
    examples: Examples
    groups: list[str]  # each example's value in the column to group by
    origins: list[Origin]  # of each example, if they were asked for
    other_texts: list[str]  # each example's text as the other model reads it


class BlockReader:
    def __init__(self, gatherer: Gatherer) -> None:
        self._gatherer, self._options = gatherer, gatherer.options
        self._weights_mark = self._options.decimal_mark
        self._sums = dict[str, float]()  # of each file's numbers so far
        self._has_names_in_brackets = False
        self.task: Task = NUMERIC if self._options.numeric else SINGLE_LABEL
        self.shape, self.joins_labels = "", True
        self.exceptions: list[Place] = []  # rows that make the task multi-label, where they are few
        self.has_many_lists = False

    def read(self, cells: Cells) -> LabelledBlock:
        column, weights = self._labels_and_weights(cells)
        kept = self._examples_among(cells, column, weights)
        if kept:
            self._settle(column, cells, first_row=kept[0])
        examples = Examples(
            texts=[cells.texts[at] for at in kept],
            labels=[column.rows[at] or () for at in kept],
            task=column.task,
            places=[cells.places[at] for at in kept],
            declared_labels=column.declared,
            soft_labels=column.probabilities and [column.probabilities[at] for at in kept],
            absent_is_unknown=column.absent_is_unknown,
            weights=[weights[at] or 0.0 for at in kept] if weights else None,
        )
        return LabelledBlock(
            examples,
            groups=cells.groups and [cells.groups[at] for at in kept],
            origins=cells.origins and [cells.origins[at] for at in kept],
            other_texts=[cells.other_texts[at] for at in kept],
        )

    def _labels_and_weights(self, cells: Cells) -> tuple[LabelColumn, list[float | None] | None]:
        gatherer, options, weights = self._gatherer, self._options, None
        names = gatherer.named_columns[0][1] if gatherer.named_columns else ()
        try:
            column = read_label_column(cells.labels, options, names[0] if names else "label")
            if gatherer.weight_column:
                weights = read_weights(cells.weights, self._weights_mark)
        except AmbiguousCellError as error:
            raise cells.rejection(error.row, str(error)).error() from error
        if options.numeric and not options.decimal_mark:
            self._options = replace(options, decimal_mark=shown_decimal_mark(cells.labels))
        if weights:  # a row that nobody labelled needs none
            self._weights_mark = self._weights_mark or shown_decimal_mark(cells.weights)
            column.reasons |= {
                at: why for at, why in weights.reasons.items() if column.rows[at] is not None
            }
        gatherer.log.set_aside([cells.rejection(at, why) for at, why in column.reasons.items()])
        return column, weights.numbers if weights else None

    def _examples_among(
        self, cells: Cells, column: LabelColumn, weights: list[float | None] | None
    ) -> list[int]:
        skipped: Counter[str] = self._gatherer.skipped
        unlabelled = self._gatherer.unlabelled
        kept, totals = [], self._rows_of_totals(cells, column)
        for at, text in enumerate(cells.texts):
            if at in column.reasons:
                continue
            if column.rows[at] is None and unlabelled is not None and text.strip():
                unlabelled.add([text])
            elif column.rows[at] is None:
                skipped["without a label"] += 1
            elif at in totals:
                skipped["that hold the sum of the others"] += 1
            elif not text.strip():
                skipped["without a text"] += 1
            elif weights and not weights[at]:
                skipped["with a weight of 0"] += 1
            else:
                kept.append(at)
        return kept

    def _rows_of_totals(self, cells: Cells, column: LabelColumn) -> set[int]:
        if column.task != NUMERIC:
            return set()
        numbers = {at: float(row[0]) for at, row in enumerate(column.rows) if row}
        totals = set()
        for file, group in groupby(numbers, key=lambda at: cells.places[at].file):
            of_file, earlier_sum = list(group), self._sums.get(file, 0.0)
            values = [numbers[at] for at in of_file]
            if (total := total_among(values, earlier_sum)) is not None:
                totals.add(of_file[total])
            self._sums[file] = earlier_sum + math.fsum(values)
        return totals

    def _settle(self, column: LabelColumn, cells: Cells, *, first_row: int) -> None:
        """Single labels may stand among lists, unless their brackets may have been a list's."""
        if column.shape == ONE_A_ROW and not self._has_names_in_brackets:
            names = {str(row[0]) for row in column.rows if row}
            self._has_names_in_brackets = all(name.endswith(("]", "}", ")")) for name in names)
        may_mix = {self.shape, column.shape} == {ONE_A_ROW, LISTS}
        if self.shape not in ("", column.shape) and (self._has_names_in_brackets or not may_mix):
            reason = (
                f"the rows from here on have {column.shape}, and those before had {self.shape}. "
                "Write all labels in one way, or shuffle the rows"
            )
            raise cells.rejection(first_row, reason).error()
        self.shape = LISTS if may_mix else column.shape
        self.joins_labels &= column.joins_labels
        if column.task == MULTI_LABEL:
            self.task = MULTI_LABEL
            self.has_many_lists |= not column.exceptions
            self.exceptions += [cells.places[at] for at in column.exceptions]
