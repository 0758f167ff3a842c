"""Spreading one call over cores. Its threads end with it, so a model has none to lose in a fork."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from textcnn.sequences import Floats
from textcnn.texts import Texts, sizes_of

_LEAST_WORK = 1 << 16  # characters; less is done before a thread has started
_TEXT_COST = 100  # what a text costs apart from its characters


def score_in_threads(score: Callable[[Texts], Floats], texts: Texts, threads: int) -> Floats:
    work_until = np.cumsum(sizes_of(texts) + _TEXT_COST)
    count = min(threads, int(work_until[-1]) // _LEAST_WORK)
    if count < 2:
        return score(texts)
    cuts = np.searchsorted(work_until, np.arange(1, count) * work_until[-1] / count, side="right")
    own, *others = (texts[start:end] for start, end in pairwise([0, *cuts.tolist(), len(texts)]))
    with ThreadPoolExecutor(len(others)) as pool:
        results = pool.map(score, others)
        return np.concatenate([score(own), *results])
