"""Examples in their tokenized form, and the batches that an epoch makes of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from textcnn.sequences import Floats, Indices, Sequences

# Rows are sorted by length within this many batches: little padding, and still shuffled.
_BATCHES_SORTED_TOGETHER = 24


@dataclass(frozen=True)
class Dataset:
    """Sequences, the targets of each ([rows, labels], maybe soft), and each one's weight."""

    sequences: Sequences
    targets: Floats
    weights: Floats

    @classmethod
    def unweighted(cls, sequences: Sequences, targets: Floats) -> "Dataset":
        return cls(sequences, targets, np.ones(len(sequences), np.float32))

    def __len__(self) -> int:
        return len(self.sequences)

    def __add__(self, other: "Dataset") -> "Dataset":
        return Dataset(
            self.sequences + other.sequences,
            np.concatenate([self.targets, other.targets]),
            np.concatenate([self.weights, other.weights]),
        )

    @property
    def label_count(self) -> int:
        return int(self.targets.shape[1])

    def take(self, rows: Indices) -> "Dataset":
        return Dataset(self.sequences.take(rows), self.targets[rows], self.weights[rows])

    def weighed_by_length(self, power: float) -> "Dataset":
        """Short rows have the larger gradients, and would drown out long ones."""
        factors = np.maximum(self.sequences.lengths, 1) ** power
        return replace(self, weights=(self.weights * factors / factors.mean()).astype(np.float32))


EpochSampler = Callable[[np.random.Generator], Dataset]  # draws the rows of one epoch


@dataclass(frozen=True)
class TransferSet:
    """What the teachers that read texts have answered, by each teacher's name."""

    sequences: Sequences  # of the transfer texts
    logits: dict[str, Tensor]
    valid_logits: dict[str, Tensor]
    token_vectors: Tensor | None = None  # a fine-tuned encoder's, for each of our tokens


def shuffled_batches(lengths: Indices, size: int, random: np.random.Generator) -> list[Indices]:
    order = random.permutation(len(lengths))
    batches: list[Indices] = []
    for start in range(0, len(order), size * _BATCHES_SORTED_TOGETHER):
        group = order[start : start + size * _BATCHES_SORTED_TOGETHER]
        # The jitter keeps a label whose texts are all one length from filling whole batches.
        group = group[np.argsort(lengths[group] * random.uniform(0.8, 1.25, len(group)))]
        batches += np.array_split(group, -(-len(group) // size))
    return [batches[at] for at in random.permutation(len(batches))]


def distinct_tokens(
    input_ids: Indices, vocabulary: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return a batch's distinct ids, padding first, and the batch as positions in that list."""
    present = np.zeros(vocabulary, bool)
    present[0] = present[input_ids] = True
    tokens = np.flatnonzero(present)
    position = np.empty(vocabulary, np.int64)
    position[tokens] = np.arange(len(tokens))
    return torch.from_numpy(tokens).to(device), torch.from_numpy(position[input_ids]).to(device)


def rows_within(lengths: Indices, tokens: int, random: np.random.Generator) -> Indices:
    """Draw rows until an encoder would have read about so many tokens."""
    rows = random.permutation(len(lengths))[: tokens // 6]
    spent = np.cumsum(np.minimum(lengths[rows], 256))
    return rows[: np.searchsorted(spent, tokens) + 1]
