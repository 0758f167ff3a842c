"""A whole column of label cells: the shape that it has, and the kind of task that makes it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcnn.formats.label_cells import Cell, bare_items, read_cell
from textcnn.formats.numbers import read_numbers
from textcnn.formats.options import ReadOptions
from textcnn.formats.plain import FASTTEXT_PREFIX
from textcnn.labels import Label, is_multi_hot, label_name
from textcnn.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL, Task

_MISSING_VALUES = {"NA", "N/A", "n/a", "<NA>", "nan", "NaN", "NULL", "null", "None", "\\N"}
_SEPARATORS = "#|;,/+& "
_ROUNDING = 0.05  # how far from 1 the sum of a row's probabilities may be
_WHOLE_FLOAT = re.compile(r"(-?\d+)[.,]0+")


@dataclass
class LabelColumn:
    rows: list[tuple[Label, ...] | None]  # None for a row that nobody labelled
    task: Task
    shape: str  # in words
    declared: tuple[Label, ...] = ()  # labels that the shape names, whether rows have them or not
    reasons: dict[int, str] = field(default_factory=dict)  # for the rows that cannot be read
    probabilities: list[dict[Label, float]] | None = None  # where some are between 0 and 1


def read_label_column(values: list[Any], options: ReadOptions) -> LabelColumn:
    if options.numeric:
        read = read_numbers(values)
        rows = [None if number is None else (number,) for number in read.numbers]
        return LabelColumn(list(rows), NUMERIC, "a number a row", reasons=read.reasons)
    bare_lists = _are_bare_lists(values)
    cells: list[Cell] = []
    reasons = {}
    for row, value in enumerate(values):
        try:
            cells.append(read_cell(value, separator=options.label_separator, bare_lists=bare_lists))
        except ValueError as error:
            cells.append(None)
            reasons[row] = str(error)
    column = _in_its_shape(cells, options)
    column.reasons = reasons
    _rename(column, _plain_names(column, options))
    return column


def _are_bare_lists(values: list[Any]) -> bool:
    """Brackets may belong to a name, as in [bug] or [0, 5). Those of a list are on every row."""
    cells = {value for value in values if isinstance(value, str) and value.strip()}
    lists = []
    for cell in cells:
        if (items := bare_items(cell)) is None:
            return False
        lists.append(items)
    return any(len(items) != 1 or not isinstance(items[0], str) for items in lists)


def _in_its_shape(cells: list[Cell], options: ReadOptions) -> LabelColumn:
    given = [cell for cell in cells if cell is not None]
    lists = [cell for cell in given if isinstance(cell, list)]
    if any(isinstance(cell, dict) for cell in given):
        return _indicators(cells, "a value for each label", options)
    if len(lists) == len(given) and not options.label_separator and is_multi_hot(lists):
        by_position = [_by_position(cell) if isinstance(cell, list) else None for cell in cells]
        return _indicators(by_position, "a 0 or 1 for each label, numbered from 0", options)
    rows = list(map(_labels_of, cells))
    if not lists:
        return LabelColumn(rows, SINGLE_LABEL, "one label a row")
    if options.remembered_task == SINGLE_LABEL and all(len(row or ()) <= 1 for row in rows):
        return LabelColumn([row or None for row in rows], SINGLE_LABEL, "lists of one label")
    return LabelColumn(rows, MULTI_LABEL, "lists of labels, in which an empty one means none")


def _by_position(flags: list[Label]) -> Cell:
    return {position: float(flag) for position, flag in enumerate(flags)}


def _labels_of(cell: Cell) -> tuple[Label, ...] | None:
    if isinstance(cell, dict):
        return tuple(label for label, value in cell.items() if value >= 0.5)
    if isinstance(cell, list):
        return tuple(dict.fromkeys(cell))
    return None if cell is None else (cell,)


def _indicators(cells: Sequence[Cell], shape: str, options: ReadOptions) -> LabelColumn:
    """Labels exclude one another if each row's values add up to 1, or exactly one applies."""
    objects = [cell for cell in cells if isinstance(cell, dict) and cell]
    declared = tuple(dict.fromkeys(label for cell in objects for label in cell))
    rows = [None if cell == {} else _labels_of(cell) for cell in cells]
    probabilities = None
    if any(0 < value < 1 for cell in objects for value in cell.values()):
        probabilities = [_probabilities(cell) for cell in cells]
        add_up = all(abs(sum(row.values()) - 1) <= _ROUNDING for row in probabilities if row)
        if add_up and options.remembered_task != MULTI_LABEL:
            rows = [(max(row, key=row.__getitem__),) if row else None for row in probabilities]
            shape += ", as probabilities that add up to 1"
        else:
            shape += ", as a probability, which applies from 0.5"
    counts = {len(row) for row in rows if row is not None}
    is_exclusive = counts == {1} and options.remembered_task != MULTI_LABEL
    if options.remembered_task == SINGLE_LABEL and counts <= {0, 1}:
        rows, is_exclusive = [row or None for row in rows], True
    task = SINGLE_LABEL if is_exclusive else MULTI_LABEL
    return LabelColumn(rows, task, shape, declared, probabilities=probabilities)


def _probabilities(cell: Cell) -> dict[Label, float]:
    return cell if isinstance(cell, dict) else dict.fromkeys(_labels_of(cell) or (), 1.0)


def _plain_names(column: LabelColumn, options: ReadOptions) -> dict[Label, Label]:
    """Map __label__a to a, and 1.0 to 1 where both are used; but not a name that the model has."""
    labels = {label for row in column.rows if row for label in row} | set(column.declared)
    names, known = set(map(label_name, labels)), set(map(label_name, options.remembered_labels))
    renamed: dict[Label, Label] = {}
    for name in names - known:
        whole = _WHOLE_FLOAT.fullmatch(name)
        if whole and whole[1] in names:
            renamed[name] = whole[1]
        elif name.startswith(FASTTEXT_PREFIX) and name != FASTTEXT_PREFIX:
            renamed[name] = name.removeprefix(FASTTEXT_PREFIX)
    return renamed


def _rename(column: LabelColumn, new_names: dict[Label, Label]) -> None:
    if new_names:
        column.rows = [
            row and tuple(dict.fromkeys(new_names.get(label, label) for label in row))
            for row in column.rows
        ]
        column.declared = tuple(
            dict.fromkeys(new_names.get(each, each) for each in column.declared)
        )
        column.probabilities = column.probabilities and [
            {new_names.get(label, label): value for label, value in row.items()}
            for row in column.probabilities
        ]


def warn_about_names(counts: Counter[str], warn: Callable[[str], None]) -> None:
    """Point out labels that are probably something else."""
    for name in sorted(_MISSING_VALUES & counts.keys()):
        warn(
            f'"{name}" is taken for a label, on {counts[name]:,} row(s). '
            "If it marks a missing one, leave those cells empty"
        )
    for separator in _SEPARATORS:
        parts_of = {name: name.split(separator) for name in counts if separator in name}
        joined = [
            name
            for name, parts in parts_of.items()
            if all(part.strip() in counts for part in parts)
        ]
        if joined:
            warn(
                f'"{joined[0]}" is taken for one label, but looks like several. '
                f"If it is, give --label-separator '{separator}'"
            )
