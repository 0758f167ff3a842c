"""Scoring chunks in worker processes, with results in the order of the input."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator
from itertools import chain, islice
from typing import TypeVar

from textcnn.engine import Engine
from textcnn.errors import TextCNNError
from textcnn.scoring.work_item import Scored, WorkItem, score_chunk

Tag = TypeVar("Tag")
_CHUNKS_BEFORE_WORKERS = 2  # a small file is done before they would have started
_CHUNKS_AHEAD_PER_WORKER = 3
_MOST_WORKERS_ON_WINDOWS = 61
_engine: Engine  # in a worker


def allowed_workers(wanted: int) -> int:
    return min(wanted, _MOST_WORKERS_ON_WINDOWS) if sys.platform == "win32" else wanted


def scored_in_order(
    engine: Engine, items: Iterator[tuple[Tag, WorkItem]], workers: int
) -> Generator[tuple[Tag, Scored]]:
    for tag, item in islice(items, _CHUNKS_BEFORE_WORKERS if workers > 1 else None):
        yield tag, score_chunk(engine, item)
    if following := next(items, None):
        yield from _scored_by_workers(engine, chain([following], items), allowed_workers(workers))


def _scored_by_workers(
    engine: Engine, items: Iterator[tuple[Tag, WorkItem]], workers: int
) -> Generator[tuple[Tag, Scored]]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Forked workers share the model's memory. Elsewhere forking is unsafe, and they unpickle it.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (engine,))
    submitted = ((tag, pool.submit(_score, item)) for tag, item in items)
    try:
        waiting = deque(islice(submitted, _CHUNKS_AHEAD_PER_WORKER * workers))
        while waiting:
            tag, future = waiting.popleft()
            yield tag, future.result()
            waiting.extend(islice(submitted, 1))
    except BrokenProcessPool as error:
        raise TextCNNError(
            "a worker died, perhaps for lack of memory. Go on with --resume."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(engine: Engine) -> None:
    global _engine
    _engine = engine
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _score(item: WorkItem) -> Scored:
    return score_chunk(_engine, item)
