"""Which rows a run keeps, where that depends on all the rows: the outcome of a first pass."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from textcnn.data.sequences import Flags, Floats

Position = list[int]  # of a row: its input, its chunk, and its place in that chunk


@dataclass(frozen=True)
class Ranking:
    """The score that rows are ranked by."""

    member: int
    label: int


@dataclass(frozen=True)
class Cut:
    """Keeps the rows above a score and, of those that have just that score, the first few."""

    score: float
    last_tie: Position

    def keeps(self, scores: Floats, *, chunk: list[int]) -> Flags:
        ties = len(scores) if chunk < self.last_tie[:2] else 0
        if chunk == self.last_tie[:2]:
            ties = self.last_tie[2] + 1
        is_early = np.arange(len(scores)) < ties
        return np.asarray((scores > self.score) | ((scores == self.score) & is_early))


def rows_in_chunk(positions: list[Position], chunk: list[int]) -> list[int]:
    """`positions` are in order."""
    start, end = (bisect_left(positions, [chunk[0], number]) for number in (chunk[1], chunk[1] + 1))
    return [position[2] for position in positions[start:end]]
