"""Finding where the top share of all scores begins, exactly, in memory that does not grow."""

import math
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import IO

import numpy as np
from numpy.typing import NDArray

from textcnn.data.sequences import Floats
from textcnn.scoring.selection import Cut

_SCORES_AT_ONCE = 1 << 18
_HALF = 16  # of a score's bits


def find_cut(scored: Iterable[tuple[list[int], Floats]], share: Fraction) -> Cut:
    """`scored` holds each chunk's position and its scores; NaN stands for a row without text."""
    chunks, starts, ranked = [], [], 0
    with tempfile.TemporaryFile() as spool:
        for chunk, scores in scored:
            chunks.append(chunk)
            starts.append(spool.tell() // 4)
            spool.write(_sortable(scores).tobytes())
            ranked += int(np.count_nonzero(~np.isnan(scores)))
        if not ranked:
            return Cut(float(np.finfo(np.float32).max), [0, 0, 0])
        key, ties = _select(spool, rank=max(math.floor(share * ranked + Fraction(1, 2)), 1))
        row = _nth_equal(spool, key, ties)
    at = bisect_right(starts, row) - 1
    return Cut(_score_of(key), [*chunks[at], row - starts[at]])


def _sortable(scores: Floats) -> NDArray[np.uint32]:
    """Map scores to whole numbers in the same order, with NaN lowest."""
    bits = (scores + np.float32(0)).view(np.uint32)  # the sum turns -0 into 0
    keys = np.where(bits >> 31, ~bits, bits | np.uint32(1 << 31))
    return np.where(np.isnan(scores), np.uint32(0), keys)


def _score_of(key: int) -> float:
    bits = key ^ (1 << 31) if key >> 31 else key ^ (2**32 - 1)
    return float(np.uint32(bits).view(np.float32))


def _blocks(spool: IO[bytes]) -> Iterator[NDArray[np.uint32]]:
    spool.seek(0)
    while block := spool.read(4 * _SCORES_AT_ONCE):
        yield np.frombuffer(block, np.uint32)


def _select(spool: IO[bytes], rank: int) -> tuple[int, int]:
    """Return the key at this rank from the top, and its rank among its equals."""
    high, rank = _select_digit((keys >> _HALF for keys in _blocks(spool)), rank)
    lows = (keys[keys >> _HALF == high] % 2**_HALF for keys in _blocks(spool))
    low, rank = _select_digit(lows, rank)
    return high << _HALF | low, rank


def _select_digit(blocks: Iterable[NDArray[np.integer]], rank: int) -> tuple[int, int]:
    counts = np.zeros(2**_HALF, np.int64)
    for digits in blocks:
        counts += np.bincount(digits, minlength=len(counts))
    at_or_above = np.cumsum(counts[::-1])[::-1]
    digit = int(np.flatnonzero(at_or_above >= rank)[-1])
    return digit, rank - int(at_or_above[digit] - counts[digit])


def _nth_equal(spool: IO[bytes], key: int, count: int) -> int:
    for number, keys in enumerate(_blocks(spool)):
        equal = np.flatnonzero(keys == key)
        if len(equal) >= count:
            return number * _SCORES_AT_ONCE + int(equal[count - 1])
        count -= len(equal)
    raise AssertionError("the key was counted in this spool")
