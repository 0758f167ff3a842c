"""Labelled texts in memory, as a user's file or a program gave them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from textcnn.data.labels import Label, label_finder, label_name
from textcnn.data.sequences import Doubles, Flags, Indices
from textcnn.data.task import SINGLE_LABEL, Task
from textcnn.errors import InputError


class Place(NamedTuple):
    """Where a row stands. One that is in no file has its position for a line."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.file else f"position {self.line}"


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    labels: list[tuple[Label, ...]]  # one a row, unless multi-label; if numeric, the number
    task: Task = SINGLE_LABEL
    places: list[Place] | None = None  # None for rows that come from no file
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
        return cls(
            texts=[text for part in parts for text in part.texts],
            labels=[row for part in parts for row in part.labels],
            task=parts[0].task,
            places=[place for part in parts for place in part.places or ()],
            declared_labels=tuple(declared),
            soft_labels=soft_labels or None,
            weights=weights or None,
            absent_is_unknown=any(part.absent_is_unknown for part in parts),
        )

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Indices | range) -> "Examples":
        return replace(
            self,
            texts=[self.texts[row] for row in rows],
            labels=[self.labels[row] for row in rows],
            places=self.places and [self.places[row] for row in rows],
            soft_labels=self.soft_labels and [self.soft_labels[row] for row in rows],
            weights=self.weights and [self.weights[row] for row in rows],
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

    def label_counts(self) -> Counter[str]:
        return Counter(label_name(label) for row in self.labels for label in row)

    def place_of(self, row: int) -> str:
        return str(self.places[row]) if self.places else f"position {row}"

    def error_at(self, row: int, reason: str) -> InputError:
        return InputError(f"{self.place_of(row)}: {reason}.")
