"""The first pass over labelled files: their cells as they stand, and what a blank means in each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcnn.data.examples import Place
from textcnn.data.task import SINGLE_LABEL
from textcnn.errors import InputError
from textcnn.formats.labels.cells import amount_of, one_label
from textcnn.formats.labels.spellings import label_key
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.cells import cell_text, json_text
from textcnn.formats.rows.chunks import Chunk, Rejected
from textcnn.formats.surveying.columns import take_texts_of_each, values_of
from textcnn.formats.surveying.reading import Reading

_UNLIKELY = 1e-4  # the chance of a tail of blanks, past which somebody probably stopped labelling


@dataclass(frozen=True)
class Cells:
    """Those of one chunk's rows."""

    input: int
    lines: Sequence[int]
    texts: list[str]
    other_texts: list[str]
    labels: list[Any]  # None where nobody labelled, and "" for a blank that may mean none
    weights: list[Any]
    groups: list[str]
    chunk: Chunk | None  # if the rows' other fields were asked for


@dataclass
class LabelColumn:
    """One input's. It gives the meaning of its blanks only once it has seen all of its chunks."""

    reading: Reading
    options: ReadOptions
    skipped: Counter[str]
    withdrawn: set[int] = field(
        default_factory=set
    )  # the lines whose label a tool's user took back
    _with_zeros: set[str] = field(default_factory=set)
    _rows: int = 0
    _blanks: int = 0
    _blank_tail: int = 0

    def gather(self, chunk: Chunk, *, input: int, keeps_chunk: bool) -> Cells:
        reading = self.reading
        repeated = _repeated_headers(chunk, reading.texts + reading.labels)
        self.skipped.update(["that repeat the header"] * len(repeated))
        chunk.drop(repeated)
        if not reading.twins:
            chunk.reject(dict(self._unreadable_ticks(chunk)))
        texts, other_texts = map(
            list, take_texts_of_each(chunk, [reading.texts, reading.other_texts])
        )
        labels = self._names(chunk) if reading.twins else self._ticks(chunk)
        self._count_blanks(labels)
        weights = values_of(chunk, reading.weight) if reading.weight else []
        groups = (
            [cell_text(cell).strip() for cell in values_of(chunk, reading.group)]
            if reading.group
            else []
        )
        return Cells(
            input,
            chunk.lines,
            texts,
            other_texts,
            labels,
            weights,
            groups,
            chunk if keeps_chunk else None,
        )

    def _standing(self, chunk: Chunk, column: str) -> list[Any]:
        """Return the cells, with None for those that were taken back or say "not labelled"."""
        given = values_of(chunk, column, exact=True)
        values = self.reading.tool.standing(chunk, column, given)
        changed = enumerate(values if values is not given else ())
        withdrawn = {at for at, value in changed if value is None and not _is_blank(given[at])}
        self.withdrawn.update(chunk.lines[at] for at in withdrawn)
        missing = {label_key(each) for each in self.options.missing if each.strip()}
        are_texts = set(map(type, values)) == {str}
        if are_texts and not missing and not any(map(_is_blank, set(values))):
            return values
        return [
            ""
            if _is_blank(value) and at not in withdrawn
            else None
            if missing and _is_among(value, missing)
            else value
            for at, value in enumerate(values)
        ]

    def _names(self, chunk: Chunk) -> list[Any]:
        columns, separator = (
            [self._standing(chunk, name) for name in self.reading.twins],
            self.options.label_separator,
        )
        if names := self.reading.class_names:
            return [_named(cell, names) for cell in columns[0]]
        if len(columns) == 1:
            return columns[0]
        rows = []
        for cells in zip(*columns, strict=True):
            given = [cell for cell in cells if cell not in ("", None)]
            joined = separator.join(map(cell_text, given)) if separator else given
            rows.append(joined or (None if None in cells else ""))
        return rows

    def _amounts(self, chunk: Chunk) -> Iterator[tuple[str, str, list[Any]]]:
        """A cell that holds its own label's name is a tick."""
        for column, label in zip(self.reading.labels, self.reading.ticked_labels, strict=True):
            yield (
                column,
                label,
                [1 if cell == label else cell for cell in self._standing(chunk, column)],
            )

    def _unreadable_ticks(self, chunk: Chunk) -> Iterator[tuple[int, str]]:
        for column, _, cells in self._amounts(chunk):
            for at, cell in enumerate(cells):
                try:
                    amount_of(cell)
                except ValueError as error:
                    yield (
                        at,
                        f'in "{column}", {error}. For a column of names, give --label-column once',
                    )

    def _ticks(self, chunk: Chunk) -> list[Any]:
        amounts = {
            label: [
                None if cell is None else "" if (amount := amount_of(cell)) is None else amount
                for cell in cells
            ]
            for _, label, cells in self._amounts(chunk)
        }
        self._with_zeros.update(label for label, column in amounts.items() if 0 in column)
        rows = (dict(zip(amounts, row, strict=True)) for row in zip(*amounts.values(), strict=True))
        return ["" if set(row.values()) == {""} else row for row in rows]

    def _count_blanks(self, labels: list[Any]) -> None:
        tail = next((at for at, cell in enumerate(reversed(labels)) if cell != ""), None)
        self._blank_tail = self._blank_tail + len(labels) if tail is None else tail
        self._rows, self._blanks = self._rows + len(labels), self._blanks + labels.count("")

    @property
    def blank_is_none(self) -> bool:
        """Tell whether a blank row says that no label applies. Among zeros it says nothing."""
        options, reading = self.options, self.reading
        if options.blank or any(not each.strip() for each in options.missing):
            return options.blank == "none"
        may_list_none = not reading.twins or len(reading.twins) > 1 or bool(options.label_separator)
        return may_list_none and not (
            self._with_zeros or reading.is_to_fill_in or reading.class_names
        )

    def check_blanks(self) -> None:
        tail, before = self._blank_tail, self._rows - self._blank_tail
        chance = ((self._blanks - tail + 1) / (before + 2)) ** tail
        if (
            self.blank_is_none
            and not self.options.blank
            and self.options.remembered_task != SINGLE_LABEL
            and before
            and tail >= 5
            and chance < _UNLIKELY
        ):
            raise InputError(
                f"{self.reading.source}: its last {tail:,} rows have an empty label, as if "
                "somebody "
                "had stopped there. If those are not labelled, give --missing ''. If they say that "
                "no label applies, give --blank none."
            )

    def filled(self, cells: list[Any]) -> list[Any]:
        """Put in what the blanks mean."""
        if self.reading.twins:
            blank: Any = [] if self.blank_is_none else None
            return [blank if cell == "" else cell for cell in cells] if "" in cells else cells
        in_rows = {
            label: None if label in self._with_zeros else 0.0
            for label in self.reading.ticked_labels
        }
        blank = dict.fromkeys(in_rows, 0.0) if self.blank_is_none else None
        return [
            blank
            if row == ""
            else {label: in_rows[label] if each == "" else each for label, each in row.items()}
            for row in cells
        ]

    def place(self, cells: Cells, row: int) -> Place:
        return Place(self.reading.source, cells.lines[row])

    def rejection(self, cells: Cells, row: int, reason: str) -> Rejected:
        content = json_text({"text": cells.texts[row], "label": cells.labels[row]})
        return Rejected(*self.place(cells, row), reason, content)


def _is_blank(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def _is_among(cell: Any, keys: set[str]) -> bool:
    items = cell if isinstance(cell, list) and cell else [cell]
    return all(
        not isinstance(each, dict | list) and label_key(one_label(each) or cell_text(each)) in keys
        for each in items
    )


def _named(cell: Any, class_names: tuple[str, ...]) -> Any:
    if isinstance(cell, list):
        return [_named(each, class_names) for each in cell]
    if not isinstance(cell, int) or cell >= len(class_names):
        return cell
    return class_names[cell] if cell >= 0 else None


def _repeated_headers(chunk: Chunk, columns: tuple[str, ...]) -> set[int]:
    last = values_of(chunk, columns[-1])
    titles = (columns[-1], f"\ufeff{columns[-1]}")
    rows = [at for at, cell in enumerate(last) if cell in titles]
    values = [values_of(chunk, name) for name in columns] if rows else []
    return {
        at
        for at in rows
        if tuple(cell_text(each[at]).removeprefix("\ufeff") for each in values) == columns
    }
