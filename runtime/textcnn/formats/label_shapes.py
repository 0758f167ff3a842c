"""A whole column of label cells: the shape that it has, and the kind of task that makes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from textcnn.data.labels import Label, are_by_position
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL, Task
from textcnn.formats.label_cells import Cell, NestedCellError, bare_items, no_truth, read_cell
from textcnn.formats.numbers import read_numbers
from textcnn.formats.options import ReadOptions
from textcnn.formats.paths import path_advice

_ROUNDING = 0.05  # how far from 1 the sum of a row's probabilities may be in any case
_FEW = 0.02  # a share of the rows
_SHARE_WITH_VOTES = 0.25  # where fewer rows have a count over 1, those are slips
ONE_A_ROW, LISTS = "one label a row", "lists of labels, in which an empty one means none"
Values = dict[Label, float]


@dataclass
class LabelColumn:
    rows: list[tuple[Label, ...] | None]  # None for a row that nobody labelled
    task: Task
    shape: str  # in words
    declared: tuple[Label, ...] = ()  # labels that the shape names, whether rows have them or not
    reasons: dict[int, str] = field(default_factory=dict)  # for the rows that cannot be read
    probabilities: list[Values] | None = None  # where they say more than `rows`
    absent_is_unknown: bool = False
    exceptions: list[int] = field(default_factory=list)  # the few rows that make it multi-label
    joins_labels: bool = False  # a cell is one name, which may really be several


def read_label_column(values: list[Any], options: ReadOptions, name: str = "label") -> LabelColumn:
    """None among the values is a row that nobody labelled."""
    if options.numeric:
        read = read_numbers(values, options.decimal_mark)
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
            if isinstance(error, NestedCellError):
                reasons[row] += f". {path_advice(value, name, '--label-column')}"
    column = _in_its_shape(cells, options)
    column.reasons |= reasons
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
        return _values_for_each_label(cells, "a value for each label", options)
    if len(lists) == len(given) and not options.label_separator and are_by_position(lists):
        by_position = [_by_position(cell) if isinstance(cell, list) else None for cell in cells]
        return _values_for_each_label(by_position, "a value for each label, from label 0", options)
    rows = list(map(_labels_of, cells))
    if not lists:
        return LabelColumn(rows, SINGLE_LABEL, ONE_A_ROW, joins_labels=True)
    if options.remembered_task == SINGLE_LABEL and all(len(row or ()) <= 1 for row in rows):
        return LabelColumn([row or None for row in rows], SINGLE_LABEL, "lists of one label")
    exceptions = _if_few([at for at, cell in enumerate(cells) if isinstance(cell, list)], given)
    return LabelColumn(rows, MULTI_LABEL, LISTS, exceptions=exceptions)


def _if_few(rows: list[int], among: Sequence[Any]) -> list[int]:
    return rows if len(rows) <= _FEW * len(among) else []


def _by_position(values: list[Label]) -> Cell:
    return {position: float(value) for position, value in enumerate(values)}


def _labels_of(cell: Cell) -> tuple[Label, ...] | None:
    if isinstance(cell, dict):
        return tuple(label for label, value in cell.items() if value >= 0.5)
    if isinstance(cell, list):
        return tuple(dict.fromkeys(cell))
    return None if cell is None else (cell,)


def _values_for_each_label(cells: Sequence[Cell], shape: str, options: ReadOptions) -> LabelColumn:
    """Labels exclude one another if each row's values add up to 1, or exactly one applies."""
    objects = [cell for cell in cells if isinstance(cell, dict)]
    declared = tuple(dict.fromkeys(label for cell in objects for label in cell))
    values = [_values_of(cell, declared) for cell in cells]
    reasons = {}
    with_votes = [at for at, row in enumerate(values) if max(row.values(), default=0) > 1]
    if len(with_votes) > _SHARE_WITH_VOTES * len(objects):
        values, shape = [_shares(row, declared) for row in values], f"{shape}, as shares of votes"
    else:
        for at in with_votes:
            reasons[at], values[at] = no_truth(f"{max(values[at].values()):g}"), {}

    rows = [_labels_of(row) if row else None for row in values]
    exceptions = [at for at, row in enumerate(rows) if row is not None and len(row) != 1]
    is_soft = any(0 < value < 1 for row in values for value in row.values())
    may_be_single = options.remembered_task != MULTI_LABEL
    if is_soft:
        uneven = [at for at, row in enumerate(values) if row and not _adds_up_to_one(row)]
        if may_be_single and not uneven:
            rows = [(max(row, key=row.__getitem__),) if row else None for row in values]
            shape += ", as probabilities that add up to 1"
        else:
            shape += ", as a probability, which applies from 0.5"
        exceptions = min(exceptions, uneven, key=len)
    column = LabelColumn(rows, SINGLE_LABEL, shape, declared, reasons)
    if options.remembered_task == SINGLE_LABEL and all(len(row or ()) <= 1 for row in rows):
        column.rows = [row or None for row in rows]
    elif not may_be_single or any(row is not None and len(row) != 1 for row in rows):
        column.task, column.exceptions = MULTI_LABEL, _if_few(exceptions, objects)
        # Where rows only ever name what applies, as ticks do, the rest does not.
        column.absent_is_unknown = any(value < 0.5 for row in values for value in row.values())
    if is_soft or column.absent_is_unknown:
        column.probabilities = values
    return column


def _values_of(cell: Cell, declared: tuple[Label, ...]) -> Values:
    if isinstance(cell, dict) or cell is None:
        return cell or {}
    return dict.fromkeys(declared, 0.0) | dict.fromkeys(_labels_of(cell) or (), 1.0)


def _shares(votes: Values, declared: tuple[Label, ...]) -> Values:
    total = sum(votes.values())
    return {label: votes.get(label, 0) / total for label in (*declared, *votes)} if total else {}


def _adds_up_to_one(values: Values) -> bool:
    """Three thirds may be written as 0.3 each."""
    is_in_tenths = all(round(value, 1) == value for value in values.values())
    rounded_away = (0.05 if is_in_tenths else 0.005) * len(values)
    return abs(sum(values.values()) - 1) <= min(max(_ROUNDING, rounded_away), 0.15) + 1e-9
