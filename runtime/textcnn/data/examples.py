"""Labelled texts in memory, as a user's file or a program gave them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from textcnn.data.labels import Label, label_finder, label_name
from textcnn.data.sequences import Doubles, Flags, Indices, Item, pick
from textcnn.data.task import SINGLE_LABEL, Task
from textcnn.errors import InputError


class Place(NamedTuple):
    """Where a row stands. One that is in no file has its position for a line."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.file else f"position {self.line}"


@dataclass(frozen=True)
class Places:
    """As two columns, which are quick to make and to store."""

    files: list[str]
    lines: list[int]

    @classmethod
    def in_file(cls, file: str, lines: list[int]) -> "Places":
        return cls([file] * len(lines), lines)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> Place:
        return Place(self.files[row], self.lines[row])

    def __iter__(self) -> Iterator[Place]:
        return map(Place, self.files, self.lines)


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    labels: list[tuple[Label, ...]]  # one a row, unless multi-label; if numeric, the number
    task: Task = SINGLE_LABEL
    places: Places | None = None  # None for rows that come from no file
    declared_labels: tuple[Label, ...] = ()  # named in this order, whether rows have them or not
    soft_labels: list[dict[Label, float]] | None = None  # probabilities, which `labels` sums up
    weights: list[float] | None = None
    absent_is_unknown: bool = False  # a label that a row's `soft_labels` lack is then not false

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        """The parts come from files, and have one task."""
        declared = dict.fromkeys(label for part in parts for label in part.declared_labels)
        soft_labels, weights = list[dict[Label, float]](), list[float]()
        for part in parts:
            hard = (dict.fromkeys(declared, 0.0) | dict.fromkeys(row, 1.0) for row in part.labels)
            if any(each.soft_labels for each in parts):
                soft_labels += part.soft_labels or hard
            if any(each.weights for each in parts):
                weights += part.weights or [1.0] * len(part)
        places = [part.places for part in parts if part.places]
        return cls(
            texts=_chained(part.texts for part in parts),
            labels=_chained(part.labels for part in parts),
            task=parts[0].task,
            places=Places(
                _chained(each.files for each in places), _chained(each.lines for each in places)
            ),
            declared_labels=tuple(declared),
            soft_labels=soft_labels or None,
            weights=weights or None,
            absent_is_unknown=any(part.absent_is_unknown for part in parts),
        )

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Indices | range) -> "Examples":
        places = self.places
        return replace(
            self,
            texts=pick(self.texts, rows),
            labels=pick(self.labels, rows),
            places=places and Places(pick(places.files, rows), pick(places.lines, rows)),
            soft_labels=self.soft_labels and pick(self.soft_labels, rows),
            weights=self.weights and pick(self.weights, rows),
        )

    def renamed(self, new_names: Mapping[Label, Label]) -> "Examples":
        def each_once(labels: tuple[Label, ...]) -> tuple[Label, ...]:
            return tuple(dict.fromkeys(new_names.get(label, label) for label in labels))

        if not new_names:
            return self
        soft_labels = self.soft_labels and [
            {new_names.get(label, label): value for label, value in row.items()}
            for row in self.soft_labels
        ]
        return replace(
            self,
            labels=list(map(each_once, self.labels)),
            declared_labels=each_once(self.declared_labels),
            soft_labels=soft_labels,
        )

    def values(self) -> Doubles:
        """Return each row's number, for a numeric task."""
        return np.array([value for [value] in self.labels], np.float64)

    def known(self, names: Sequence[str]) -> Flags:
        """Mark, in [rows, names], whether each row says if that label applies."""
        known = np.full((len(self), len(names)), not self.absent_is_unknown)
        if self.absent_is_unknown and self.soft_labels:
            column_of = label_finder(names)
            for row, values in enumerate(self.soft_labels):
                known[row, [at for at in map(column_of, values) if at is not None]] = True
        return known

    def label_names(self) -> list[str]:
        """Return those of all rows, one row after another."""
        labels: list[Any] = _chained(self.labels)
        return labels if set(map(type, labels)) <= {str} else list(map(label_name, labels))

    def label_counts(self) -> Counter[str]:
        return Counter(self.label_names())

    def place_of(self, row: int) -> str:
        return str(self.places[row]) if self.places else f"position {row}"

    def error_at(self, row: int, reason: str) -> InputError:
        return InputError(f"{self.place_of(row)}: {reason}.")


def _chained(parts: Iterable[Iterable[Item]]) -> list[Item]:
    return list(chain.from_iterable(parts))
