"""Finding the columns of labelled files, and gathering their cells in blocks of rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from typing import Any

from textcnn.data.examples import Place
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
from textcnn.formats.inputs import Input
from textcnn.formats.label_columns import LabelCells
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.sampling import TextSample
from textcnn.formats.texts_reader import chunks_with_rows

_CHARACTERS_LIKE_A_ROW = 400  # in memory
_TURNED_DOWN = {"reject", "ignore"}  # Prodigy's answers, beside "accept"


@dataclass
class Cells:
    """Those of some rows, as they stand in the files."""

    texts: list[str] = field(default_factory=list)
    other_texts: list[str] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    weights: list[Any] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    origins: list[Origin] = field(default_factory=list)

    def __add__(self, later: "Cells") -> "Cells":
        return Cells(**{name: cells + getattr(later, name) for name, cells in vars(self).items()})

    def rejection(self, row: int, reason: str) -> Rejected:
        content = json_text({"text": self.texts[row], "label": self.labels[row]})
        return Rejected(*self.places[row], reason, content)


@dataclass
class Gatherer:
    options: ReadOptions
    log: ReadingLog
    group_by: str | None
    other_columns: tuple[str, ...]
    keeps_chunks: bool
    unlabelled: TextSample | None
    skipped: Counter[str] = field(default_factory=Counter)
    named_columns: list[tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=list)
    weight_column: str | None = None
    without_labels: list[NoLabelColumnError] = field(default_factory=list)  # one for each such file
    _cells: Cells = field(default_factory=Cells)
    _size: float = 0.0

    def blocks(self, inputs: Sequence[Input], rows_a_block: float) -> Iterator[Cells]:
        """The last block takes the rest: too few rows would not show how their labels are meant."""
        waiting = Cells()
        for input in inputs:
            for full in self._gather(input, rows_a_block):
                if waiting.texts:
                    yield waiting
                waiting = full
        yield waiting + self._cells

    def _gather(self, input: Input, rows_a_block: float) -> Iterator[Cells]:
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
            self._add(chunk, own, other, group=group, weight=weight)
            if self._size >= rows_a_block:
                self._cells.labels += cells.take()
                yield self._cells
                self._cells, self._size = Cells(), 0.0
        self._cells.labels += cells.take()

    def _add(
        self,
        chunk: Chunk,
        texts: list[str],
        other_texts: list[str],
        *,
        group: str | None,
        weight: str | None,
    ) -> None:
        cells, rows = self._cells, len(chunk)
        cells.texts += texts
        cells.other_texts += other_texts
        cells.weights += values_of(chunk, weight) if weight else [1] * rows
        cells.places += map(Place, repeat(chunk.source), chunk.lines)
        if group:
            cells.groups += [cell_text(cell).strip() for cell in values_of(chunk, group)]
        if self.keeps_chunks:
            cells.origins += [Origin(chunk, at) for at in range(rows)]
        self._size += rows + sum(map(len, texts)) / _CHARACTERS_LIKE_A_ROW

    def _other_text_columns(self, chunk: Chunk) -> tuple[str, ...]:
        if not any(find_column(chunk, name) for name in self.other_columns):
            return ()
        options = replace(self.options, remembered_text_columns=self.other_columns)
        return text_columns(chunk, options)


def _weight_column(chunk: Chunk, options: ReadOptions) -> str | None:
    remembered = options.remembered_weight_column
    name = options.weight_column or (remembered and find_column(chunk, remembered))
    return require_column(chunk, name, "--weight-column") if name else None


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
