"""The shape of a whole column of labels, and reading a cell by it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from textcnn.data.labels import Label, PositionEvidence
from textcnn.data.task import MULTI_LABEL, SINGLE_LABEL, Task
from textcnn.formats.labels.cells import Cell, bare_items, no_truth, read_cell
from textcnn.formats.options import ReadOptions

_ROUNDING = 0.05  # how far from 1 the sum of a row's probabilities may be in any case
_FEW = 0.02  # a share of the rows
_SHARE_WITH_VOTES = 0.25  # where fewer rows have a count over 1, those are slips
Values = dict[Label, float]
Column = Callable[
    [], Iterable[tuple[Any, int]]
]  # gives the cells, each with its rows, at each call


class RowLabels(NamedTuple):
    labels: tuple[Label, ...] | None  # None for a row that nobody labelled
    values: Values
    is_exception: bool = False  # one of the few rows that make the task multi-label


@dataclass(frozen=True)
class LabelShape:
    options: ReadOptions
    task: Task = SINGLE_LABEL
    description: str = "one label a row"
    holds: Literal["names", "lists", "values"] = "names"
    bare_lists: bool = False
    by_position: bool = False
    by_votes: bool = False
    adds_up_to_one: bool = False  # so the highest value is the label
    declared: tuple[Label, ...] = ()  # labels that the shape names, whether rows have them or not
    keeps_values: bool = False  # since they say more than the labels
    absent_is_unknown: bool = False
    exceptions: Literal["lists", "counts", "sums"] | None = None  # what the few odd rows differ in

    @cached_property
    def _whole_names(self) -> frozenset[str]:
        return frozenset(self.options.known_names)

    def cell(self, value: Any) -> Cell:
        separator, whole = self.options.label_separator, self._whole_names
        cell = read_cell(value, separator=separator, bare_lists=self.bare_lists, whole=whole)
        if self.by_position and isinstance(cell, list):
            return {position: float(each) for position, each in enumerate(cell)}
        return cell

    def read(self, value: Any) -> RowLabels:
        """Raise ValueError, with the reason, for a cell that contradicts the shape."""
        cell, values = self.cell(value), Values()
        if self.holds == "values":
            values = self._values_of(cell)
            labels = _labels_of(values) if values else None
        else:
            labels = _labels_of(cell)
        if values and self.adds_up_to_one:
            labels = (max(values, key=values.__getitem__),)
        if self.task == SINGLE_LABEL and len(labels or ()) > 1:
            raise ValueError("the row has several labels, where each has one. Give it one")
        is_odd = {
            "lists": isinstance(cell, list),
            "counts": len(labels or ()) != 1,
            "sums": bool(self.exceptions == "sums" and not _adds_up_to_one(values)),
        }.get(self.exceptions or "", False)
        return RowLabels(
            labels or None if self.task == SINGLE_LABEL else labels,
            values,
            is_odd and labels is not None,
        )

    def _values_of(self, cell: Cell) -> Values:
        if cell is None or isinstance(cell, dict):
            values = cell or {}
        else:
            values = dict.fromkeys(self.declared, 0.0) | dict.fromkeys(_labels_of(cell) or (), 1.0)
        if not self.by_votes and (most := max(values.values(), default=0)) > 1:
            raise ValueError(no_truth(f"{most:g}"))
        if not self.by_votes:
            return values
        total = sum(values.values())
        return (
            {label: values.get(label, 0) / total for label in (*self.declared, *values)}
            if total
            else {}
        )


def survey_labels(column: Column, options: ReadOptions) -> LabelShape:
    shape = LabelShape(
        options, bare_lists=options.label_shape != "names" and _are_bare_lists(column)
    )
    rows, positions, declared = Counter[str](), PositionEvidence(), dict[Label, None]()
    for cell, count in _readable(shape.cell, column):
        rows["given"] += count * (cell is not None)
        if isinstance(cell, list):
            rows.update(
                lists=count,
                several=count * (len(set(cell)) > 1),
                votes_in_lists=count * _has_votes(cell),
            )
            positions.add(cell, count)
        elif isinstance(cell, dict):
            rows.update(objects=count, votes=count * _has_votes(cell.values()))
            declared |= dict.fromkeys(cell)
    if rows["objects"]:
        shape = replace(shape, description="a value for each label", declared=tuple(declared))
        return _of_values(
            replace(shape, by_votes=rows["votes"] > _SHARE_WITH_VOTES * rows["objects"]), column
        )
    if rows["lists"] == rows["given"] and positions.are_by_position and not options.label_separator:
        description, by_votes = (
            "a value for each label, from label 0",
            rows["votes_in_lists"] > _SHARE_WITH_VOTES * rows["lists"],
        )
        return _of_values(
            replace(
                shape,
                description=description,
                declared=tuple(range(positions.width)),
                by_position=True,
                by_votes=by_votes,
            ),
            column,
        )
    if not rows["lists"] and options.label_shape != "several":
        return shape
    if _is_single(options, has_several=bool(rows["several"])):
        return replace(shape, holds="lists", description="lists of one label")
    are_few = 0 < rows["lists"] <= _FEW * rows["given"]
    description = "lists of labels, in which an empty one means none"
    return replace(
        shape,
        task=MULTI_LABEL,
        holds="lists",
        description=description,
        exceptions="lists" if are_few else None,
    )


def _of_values(shape: LabelShape, column: Column) -> LabelShape:
    """Labels exclude one another if each row's values add up to 1, or exactly one applies."""
    description = shape.description + ", as shares of votes" * shape.by_votes
    shape, rows, options = (
        replace(shape, task=MULTI_LABEL, holds="values"),
        Counter[str](),
        shape.options,
    )
    for (labels, values, _), count in _readable(shape.read, column):
        if labels is not None:
            signs = {
                "given": True,
                "counts": len(labels) != 1,
                "several": len(labels) > 1,
                "sums": not _adds_up_to_one(values),
                "soft": any(0 < value < 1 for value in values.values()),
                "denied": min(values.values()) < 0.5,
            }
            rows.update(dict.fromkeys(filter(signs.__getitem__, signs), count))
    may_be_single = options.remembered_task != MULTI_LABEL and options.label_shape != "several"
    adds_up = bool(may_be_single and rows["soft"] and not rows["sums"])
    if rows["soft"]:
        description += (
            ", as probabilities that add up to 1"
            if adds_up
            else ", as a probability, which applies from 0.5"
        )
    shape = replace(
        shape, description=description, adds_up_to_one=adds_up, keeps_values=bool(rows["soft"])
    )
    if (
        adds_up
        or (may_be_single and not rows["counts"])
        or _is_single(options, has_several=bool(rows["several"]))
    ):
        return replace(shape, task=SINGLE_LABEL)
    fewest: Literal["counts", "sums"] = (
        "sums" if rows["soft"] and rows["sums"] < rows["counts"] else "counts"
    )
    # Where rows only ever name what applies, as ticks do, the rest does not.
    return replace(
        shape,
        keeps_values=bool(rows["soft"] or rows["denied"]),
        absent_is_unknown=bool(rows["denied"]),
        exceptions=fewest if rows[fewest] <= _FEW * rows["given"] else None,
    )


def _is_single(options: ReadOptions, *, has_several: bool) -> bool:
    is_expected = options.remembered_task == SINGLE_LABEL and options.label_shape != "several"
    return options.label_shape == "single" or (is_expected and not has_several)


def _readable(read: Callable[[Any], Any], column: Column) -> Iterator[tuple[Any, int]]:
    for value, count in column():
        with suppress(ValueError):  # which is a bad row, when it is read
            yield read(value), count


def _has_votes(values: Iterable[Any]) -> bool:
    return any(not isinstance(value, str) and value > 1 for value in values)


def _are_bare_lists(column: Column) -> bool:
    """Brackets may belong to a name, as in [bug] or [0, 5). Those of a list are on every row."""
    is_shown = False
    for value, _ in column():
        if isinstance(value, str) and value.strip():
            if (items := bare_items(value)) is None:
                return False
            is_shown |= len(items) != 1 or not isinstance(items[0], str)
    return is_shown


def _labels_of(cell: Cell) -> tuple[Label, ...] | None:
    if isinstance(cell, dict):
        return tuple(label for label, value in cell.items() if value >= 0.5)
    if isinstance(cell, list):
        return tuple(dict.fromkeys(cell))
    return None if cell is None else (cell,)


def _adds_up_to_one(values: Values) -> bool:
    """Three thirds may be written as 0.3 each."""
    is_in_tenths = all(round(value, 1) == value for value in values.values())
    rounded_away = (0.05 if is_in_tenths else 0.005) * len(values)
    return abs(sum(values.values()) - 1) <= min(max(_ROUNDING, rounded_away), 0.15) + 1e-9
