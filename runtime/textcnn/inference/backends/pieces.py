"""Long texts: overlapping pieces, whose pooled values combine exactly."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from textcnn.data.sequences import Floats, Ids
from textcnn.model_file.manifest import Branch

PIECE_TOKENS = 4096


def overlap_of(branches: Sequence[Branch]) -> int:
    return max(branch.receptive_field for branch in branches) - 1


def cut_pieces(blocks: Iterable[Ids], overlap: int, size: int = PIECE_TOKENS) -> Iterator[Ids]:
    """Regroup a stream of ids so that each window lies whole in some piece.

    Every piece of a text that is cut at all is longer than the overlap.
    """
    waiting: Ids = np.empty(0, np.int32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) > size:
            yield waiting[:size]
            waiting = waiting[size - overlap :]
    yield waiting


def combine_pooled(
    pieces: Iterator[Ids], branches: Sequence[Branch], pool: Callable[[Ids], Floats]
) -> Floats:
    """Return the pooled values of the whole text; `pool` gives those of one piece."""
    filters = [branch.filters for branch in branches]
    fields = np.repeat([branch.receptive_field for branch in branches], filters)
    is_mean = np.repeat([branch.pooling == "mean" for branch in branches], filters)
    smoothing = np.repeat([branch.smoothing for branch in branches], filters)
    overlap = overlap_of(branches)
    shared = overlap + 1 - fields  # windows that lie inside an overlap, and so in two pieces
    first = next(pieces)
    highest = pool(first)
    windows = np.maximum(len(first) + 1 - fields, 1) + smoothing
    total = highest.astype(np.float64) * windows
    for piece in pieces:
        pooled = pool(piece)
        highest = np.maximum(highest, pooled)
        total += pooled * (len(piece) + 1 - fields + smoothing)
        windows += len(piece) - overlap
        if shared[is_mean].any():
            total -= pool(piece[:overlap]) * np.where(shared, shared + smoothing, 0)
    return np.where(is_mean, total / windows, highest).astype(np.float32)
