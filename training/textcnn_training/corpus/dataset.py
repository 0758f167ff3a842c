"""Rows in their tokenized form, and the batches that an epoch makes of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from textcnn.data.sequences import Doubles, Floats, Indices, Sequences
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS, SparseTargets

# Rows are sorted by length within this many batches: little padding, and still shuffled.
_BATCHES_SORTED_TOGETHER = 24
_MOST_TOKENS_A_BATCH = 2**17  # padding included; a longer text is a batch of its own


@dataclass(frozen=True)
class Dataset:
    sequences: Sequences
    given: Floats | SparseTargets  # [rows, labels], maybe soft; NaN where a row does not say
    weights: Floats
    texts: list[str] | None = None  # rows that were made of ids have none

    @classmethod
    def unlabelled(cls, sequences: Sequences, texts: list[str] | None = None) -> "Dataset":
        rows = len(sequences)
        return cls(sequences, np.empty((rows, 0), np.float32), np.ones(rows, np.float32), texts)

    def labelled_as(self, targets: Floats | SparseTargets) -> "Dataset":
        """Targets stay sparse only if the labels are many."""
        if isinstance(targets, SparseTargets) and targets.label_count <= MOST_DENSE_LABELS:
            targets = targets.dense()
        return replace(self, given=targets)

    @property
    def targets(self) -> Floats:
        return self.given.dense() if isinstance(self.given, SparseTargets) else self.given

    @property
    def sparse_targets(self) -> SparseTargets:
        return self.given if isinstance(self.given, SparseTargets) else SparseTargets.of(self.given)

    @property
    def has_many_labels(self) -> bool:
        return self.label_count > MOST_DENSE_LABELS

    def __len__(self) -> int:
        return len(self.sequences)

    def __add__(self, other: "Dataset") -> "Dataset":
        if not len(self) or not len(other):
            return other if len(other) else self
        return Dataset(
            self.sequences + other.sequences,
            SparseTargets.joined([self.sparse_targets, other.sparse_targets])
            if self.has_many_labels
            else np.concatenate([self.targets, other.targets]),
            np.concatenate([self.weights, other.weights]),
            self.texts + other.texts if self.texts and other.texts else None,
        )

    @property
    def label_count(self) -> int:
        return int(self.given.shape[1])

    @property
    def rows_of_label(self) -> Doubles:
        return self.sparse_targets.label_sums()

    def take(self, rows: Indices) -> "Dataset":
        texts = self.texts and [self.texts[row] for row in rows.tolist()]
        return Dataset(self.sequences.take(rows), self.given[rows], self.weights[rows], texts)

    def without(self, rows: Indices) -> "Dataset":
        return self.take(np.delete(np.arange(len(self)), rows))

    def repeated(self, times: int, random: np.random.Generator) -> "Dataset":
        return self.take(np.tile(random.permutation(len(self)), times))

    def weighed_by_length(self, power: float) -> "Dataset":
        """Short rows have the larger gradients, and would drown out long ones."""
        factors = np.maximum(self.sequences.lengths, 1) ** power
        return replace(self, weights=(self.weights * factors / factors.mean()).astype(np.float32))


RowSampler = Callable[[np.random.Generator], Dataset]  # draws rows afresh in each epoch


def shuffled_batches(lengths: Indices, size: int, random: np.random.Generator) -> list[Indices]:
    order = random.permutation(len(lengths))
    batches: list[Indices] = []
    for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
        group = order[start : start + size * _BATCHES_SORTED_TOGETHER]
        # The jitter keeps a label whose texts are all one length from filling whole batches.
        group = group[np.argsort(lengths[group] * random.uniform(0.8, 1.25, len(group)))]
        for batch in np.array_split(group, -(-len(group) // size)):
            rows_that_fit = max(_MOST_TOKENS_A_BATCH // max(lengths[batch].max(), 1), 1)
            batches += np.array_split(batch, -(-len(batch) // rows_that_fit))
    return [batches[at] for at in random.permutation(len(batches))]


def rows_within(lengths: Indices, tokens: int, random: np.random.Generator) -> Indices:
    """Draw rows until an encoder would have read about so many tokens."""
    rows = random.permutation(len(lengths))[: tokens // 6]
    spent = np.cumsum(np.minimum(lengths[rows], 256))
    return rows[: np.searchsorted(spent, tokens) + 1]
