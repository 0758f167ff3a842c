"""Scoring chunks in worker processes, with results in the order of the input."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from itertools import chain, islice
from typing import TypeVar

from textcnn.errors import TextCNNError
from textcnn.scoring.panel import Panel
from textcnn.scoring.work_item import WorkItem

Tag = TypeVar("Tag")
Result = TypeVar("Result")
Work = Callable[[Panel, WorkItem], Result]
_CHUNKS_BEFORE_WORKERS = 2  # a small file is done before they would have started
_CHUNKS_AHEAD_PER_WORKER = 3
_MOST_WORKERS_ON_WINDOWS = 61
_panel: Panel  # in a worker


def allowed_workers(wanted: int) -> int:
    return min(wanted, _MOST_WORKERS_ON_WINDOWS) if sys.platform == "win32" else wanted


def results_in_order(
    work: Work[Result], panel: Panel, items: Iterator[tuple[Tag, WorkItem]], workers: int
) -> Generator[tuple[Tag, Result]]:
    for tag, item in islice(items, _CHUNKS_BEFORE_WORKERS if workers > 1 else None):
        yield tag, work(panel, item)
    if following := next(items, None):
        yield from _from_workers(work, panel, chain([following], items), allowed_workers(workers))


def _from_workers(
    work: Work[Result], panel: Panel, items: Iterator[tuple[Tag, WorkItem]], workers: int
) -> Generator[tuple[Tag, Result]]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Forked workers share the model's memory. Elsewhere forking is unsafe, and they unpickle it.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (panel,))
    submitted = ((tag, pool.submit(_do, work, item)) for tag, item in items)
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


def _start_worker(panel: Panel) -> None:
    global _panel
    _panel = panel
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _do(work: Work[Result], item: WorkItem) -> Result:
    return work(_panel, item)
