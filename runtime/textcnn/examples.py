"""Labelled texts in memory, as a user's file or a program gave them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from textcnn.errors import InputError
from textcnn.labels import Label, find_label, label_name
from textcnn.sequences import Doubles, Flags, Indices
from textcnn.task import SINGLE_LABEL, Task


class Place(NamedTuple):
    """Where a row stands."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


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

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Indices) -> "Examples":
        return replace(
            self,
            texts=[self.texts[row] for row in rows],
            labels=[self.labels[row] for row in rows],
            places=self.places and [self.places[row] for row in rows],
            soft_labels=self.soft_labels and [self.soft_labels[row] for row in rows],
            weights=self.weights and [self.weights[row] for row in rows],
        )

    def values(self) -> Doubles:
        """Return each row's number, for a numeric task."""
        return np.array([value for [value] in self.labels], np.float64)

    def known(self, names: Sequence[str]) -> Flags:
        """Mark, in [rows, names], whether each row says if that label applies."""
        known = np.full((len(self), len(names)), not self.absent_is_unknown)
        if self.absent_is_unknown and self.soft_labels:
            column_of = cache(partial(find_label, tuple(names)))
            for row, values in enumerate(self.soft_labels):
                known[row, [at for at in map(column_of, values) if at is not None]] = True
        return known

    def label_counts(self) -> Counter[str]:
        return Counter(label_name(label) for row in self.labels for label in row)

    def place_of(self, row: int) -> str:
        return str(self.places[row]) if self.places else f"position {row}"

    def error_at(self, row: int, reason: str) -> InputError:
        return InputError(f"{self.place_of(row)}: {reason}.")
