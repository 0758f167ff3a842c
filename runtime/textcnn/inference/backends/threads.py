"""Spreading one call over cores. Its threads end with it, so a model has none to lose in a fork."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from textcnn.data.texts import TextColumn, Texts, sizes_of

Result = TypeVar("Result")
_LEAST_WORK = 1 << 16  # characters; less is done before a thread has started
_TEXT_COST = 100  # what a text costs apart from its characters
_SAMPLED_TEXTS = 64


def in_threads(score: Callable[[Texts], Result], texts: Texts, threads: int) -> list[Result]:
    """Return the results for stretches of the texts, in their order."""
    threads = min(threads, len(texts), _estimated_work(texts) // _LEAST_WORK)
    if threads < 2:
        return [score(texts)]
    waiting, results = deque(_shares(len(texts), threads)), {}

    def take_shares() -> None:
        try:
            while rows := _next_or_none(waiting):
                results[rows.start] = score(texts[rows])
        finally:
            waiting.clear()  # after an error or Ctrl-C, the others stop too

    with ThreadPoolExecutor(threads - 1) as pool:
        helpers = [pool.submit(take_shares) for _ in range(threads - 1)]
        take_shares()
    for helper in helpers:
        helper.result()
    return [results[start] for start in sorted(results)]


def _estimated_work(texts: Texts) -> int:
    sample = texts if isinstance(texts, TextColumn) else texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    return int(sizes_of(sample).mean() + _TEXT_COST) * len(texts)


def _shares(count: int, threads: int) -> list[slice]:
    """Cut the rows into ever smaller shares, so that the threads finish together."""
    shares, start = [], 0
    while start < count:
        size = max((count - start) // (3 * threads), count // (64 * threads), 1)
        shares.append(slice(start, start + size))
        start += size
    return shares


def _next_or_none(waiting: deque[slice]) -> slice | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None
