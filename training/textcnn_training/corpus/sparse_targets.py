"""Targets in their natural size: for each row, the labels that it names."""

from dataclasses import dataclass

import numpy as np

from textcnn.data.sequences import Doubles, Floats, Indices, Sequences

MOST_DENSE_LABELS = 2000  # with more, only a batch is ever widened, and only to a sample of them


@dataclass(frozen=True)
class SparseTargets:
    labels: Sequences  # their positions
    values: Floats  # one for each of those
    label_count: int

    @classmethod
    def of(cls, dense: Floats) -> "SparseTargets":
        rows, labels = np.nonzero(dense)
        lengths = np.bincount(rows, minlength=len(dense))
        return cls(Sequences(labels.astype(np.int32), lengths), dense[rows, labels], dense.shape[1])

    @classmethod
    def one_each(cls, labels: list[int], label_count: int) -> "SparseTargets":
        positions = Sequences(np.array(labels, np.int32), np.ones(len(labels), np.int64))
        return cls(positions, np.ones(len(labels), np.float32), label_count)

    @classmethod
    def joined(cls, parts: list["SparseTargets"]) -> "SparseTargets":
        labels = Sequences.joined([part.labels for part in parts])
        return cls(labels, np.concatenate([part.values for part in parts]), parts[0].label_count)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.labels), self.label_count

    @property
    def rows(self) -> Indices:
        """The row of each value."""
        return np.repeat(np.arange(len(self.labels)), self.labels.lengths)

    def __getitem__(self, rows: Indices) -> "SparseTargets":
        lengths = self.labels.lengths[rows]
        places = Sequences.places(self.labels.starts[rows], lengths)
        labels = Sequences(self.labels.ids[places], lengths)
        return SparseTargets(labels, self.values[places], self.label_count)

    def dense(self) -> Floats:
        dense = np.zeros(self.shape, np.float32)
        dense[self.rows, self.labels.ids] = self.values
        return dense

    def at(self, columns: Indices) -> Floats:
        """Return the values at each row's own columns: both are [rows, some labels]."""
        found, rows = np.zeros(columns.shape, np.float32), self.rows
        entries, places = np.nonzero(columns[rows] == self.labels.ids[:, None])
        found[rows[entries], places] = self.values[entries]
        return found

    def label_sums(self, row_weights: Floats | None = None) -> Doubles:
        values = np.nan_to_num(self.values) * (1 if row_weights is None else row_weights[self.rows])
        return np.bincount(self.labels.ids, values, self.label_count).astype(np.float64)

    def row_sums(self, label_weights: Floats | None = None) -> Doubles:
        factors = 1 if label_weights is None else label_weights[self.labels.ids]
        sums = np.bincount(self.rows, np.nan_to_num(self.values) * factors, len(self.labels))
        return sums.astype(np.float64)
