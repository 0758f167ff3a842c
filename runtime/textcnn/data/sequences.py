"""Many token sequences in one flat array, and padded batches cut from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Indices = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Item = TypeVar("Item")
_SCORES_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Sequences:
    """Token ids of several texts, end to end, with each text's length."""

    ids: Ids
    lengths: Indices
    starts: Indices = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "starts", np.cumsum(self.lengths) - self.lengths)

    @classmethod
    def of(cls, rows: list[Ids]) -> Self:
        ids = np.concatenate(rows) if rows else np.empty(0, np.int32)
        return cls(ids, np.array([len(row) for row in rows], np.int64))

    @classmethod
    def joined(cls, parts: list["Sequences"]) -> Self:
        ids = np.concatenate([part.ids for part in parts])
        return cls(ids, np.concatenate([part.lengths for part in parts]))

    @staticmethod
    def places(starts: Indices, lengths: Indices) -> Indices:
        """List every place of these stretches of a flat array."""
        shift = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return np.asarray(shift + np.arange(len(shift)))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, row: int) -> Ids:
        return self.ids[self.starts[row] : self.starts[row] + self.lengths[row]]

    def __add__(self, other: "Sequences") -> "Sequences":
        return Sequences.joined([self, other])

    def spans(self, starts: Indices, lengths: Indices) -> "Sequences":
        """Copy out stretches of the flat array, as sequences of their own."""
        return Sequences(self.ids[self.places(starts, lengths)], lengths)

    def take(self, rows: Indices) -> "Sequences":
        return self.spans(self.starts[rows], self.lengths[rows])

    def padded(self, rows: Indices) -> tuple[Indices, Indices]:
        """Return `input_ids` and `padding_mask` for these rows, both [rows, longest].

        The ids under the padding are whatever follows in the array: the mask alone hides them.
        """
        lengths = self.lengths[rows]
        steps = np.arange(lengths.max())
        input_ids = self.ids.take(self.starts[rows, None] + steps, mode="clip")
        return input_ids.astype(np.int64), (steps < lengths[:, None]).astype(np.int64)


def row_slices(rows: int, labels: int) -> list[slice]:
    """Cut rows so that a score for each label of each takes little memory. There is always one."""
    step = max(_SCORES_AT_ONCE // labels, 1)
    return [slice(start, start + step) for start in range(0, rows or 1, step)]


def batches_by_length(lengths: Indices, tokens: int) -> Iterator[Indices]:
    """Group rows of like length into batches of at most `tokens`, padding included, or one row."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(tokens // max(int(lengths[order[start]]), 1), 1)
        yield order[start : start + size]
        start += size


def pick(items: Sequence[Item], rows: Iterable[int] | Indices) -> list[Item]:
    if isinstance(rows, range) and rows.step == 1:
        return list(items[rows.start : rows.stop])
    return [items[row] for row in rows]
