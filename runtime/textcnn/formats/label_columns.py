"""A chunk's cells of labels: from one column, from its twins, or from a column for each label."""

from typing import Any

from textcnn.data.labels import label_name
from textcnn.formats.cells import cell_text
from textcnn.formats.chunks import Chunk
from textcnn.formats.column_names import has_our_answers
from textcnn.formats.columns import twins_of, values_of
from textcnn.formats.label_cells import amount_of
from textcnn.formats.options import ReadOptions


class LabelCells:
    """Gathers one input's cells. What a blank means depends on its whole column."""

    def __init__(self, first: Chunk, columns: tuple[str, ...], options: ReadOptions) -> None:
        self._columns, self._separator = columns, options.label_separator
        self._twins = twins_of(first, columns[0])
        self.class_names = None if options.numeric else _class_names(first, columns, options)
        # A person who fills in one of our files leaves the rows that they have not come to.
        self._is_to_fill_in = has_our_answers(first.columns)
        self._values: list[list[Any]] = [[] for _ in self._read_from]

    @property
    def _read_from(self) -> list[str]:
        return self._twins if len(self._columns) == 1 else list(self._columns)

    def unreadable_rows(self, chunk: Chunk) -> dict[int, str]:
        reasons = {}
        for name in self._columns if len(self._columns) > 1 else ():
            for at, value in enumerate(values_of(chunk, name)):
                try:
                    amount_of(value)
                except ValueError as error:
                    advice = "For a column of names, give --label-column once"
                    reasons[at] = f'in "{name}", {error}. {advice}'
        return reasons

    def add(self, chunk: Chunk) -> None:
        for values, name in zip(self._values, self._read_from, strict=True):
            values += values_of(chunk, name, exact=True)

    def take(self) -> list[Any]:
        """Return a cell for each row since the last call; None where nobody labelled it."""
        cells = self._cells()
        self._values = [[] for _ in self._read_from]
        return cells

    def _cells(self) -> list[Any]:
        if len(self._columns) > 1:
            return self._objects()
        if len(self._twins) > 1:
            return [self._listed(cells) for cells in zip(*self._values, strict=True)]
        cells = self._values[0]
        if self.class_names:
            return [_named(cell, self.class_names) for cell in cells]
        if self._separator and not self._is_to_fill_in:
            return [[] if _is_blank(cell) else cell for cell in cells]
        return cells

    def _listed(self, cells: tuple[Any, ...]) -> list[Any] | None:
        names = [cell for cell in cells if not _is_blank(cell)]
        if self._separator:
            names = [part for name in names for part in cell_text(name).split(self._separator)]
        return None if self._is_to_fill_in and not names else names

    def _objects(self) -> list[Any]:
        """A blank among ticks says no. Among zeros it says nothing, and is left out."""
        amounts = [list(map(amount_of, column)) for column in self._values]
        blanks = [None if 0 in column else 0.0 for column in amounts]
        blank_row_is_none = None not in blanks and not self._is_to_fill_in
        objects = []
        for row in zip(*amounts, strict=True):
            values = [
                blank if each is None else each for each, blank in zip(row, blanks, strict=True)
            ]
            is_labelled = blank_row_is_none or set(row) != {None}
            objects.append(dict(zip(self._columns, values, strict=True)) if is_labelled else None)
        return objects


def _is_blank(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def _class_names(chunk: Chunk, columns: tuple[str, ...], options: ReadOptions) -> list[str] | None:
    """Return the file's names for its numbers, unless the model was trained on those numbers."""
    names = chunk.class_names(columns[0]) if len(columns) == 1 else None
    known = set(map(label_name, options.remembered_labels))
    numbers = list(map(str, range(len(names or ()))))
    if names and known.isdisjoint(names) and not known.isdisjoint(numbers):
        return numbers
    return names


def _named(cell: Any, class_names: list[str]) -> Any:
    if isinstance(cell, list):
        return [_named(each, class_names) for each in cell]
    if not isinstance(cell, int) or cell >= len(class_names):
        return cell
    return class_names[cell] if cell >= 0 else None
