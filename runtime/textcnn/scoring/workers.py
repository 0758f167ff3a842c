"""Scoring chunks in worker processes, with results in the order of the input."""

import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from textcnn.engine import Engine
from textcnn.errors import TextCNNError
from textcnn.scoring.chunk import Scored, WorkItem, score_chunk

Tag = TypeVar("Tag")
_CHUNKS_BEFORE_WORKERS = 2  # a small file is done before they would have started
_CHUNKS_AHEAD_PER_WORKER = 3
_engine: Engine  # in a worker


def usable_cores(
    cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int:
    """Count the cores that this process may use, a container's CPU limit included."""
    limits = [
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ]
    groups = [Path()]
    with suppress(OSError):
        own = [
            Path(line.split(":", 2)[2].lstrip("/")) for line in membership.read_text().splitlines()
        ]
        groups += [folder for group in own for folder in (group, *group.parents)]
    for group in groups:
        version_1 = [cgroups / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        for files in ([cgroups / group / "cpu.max"], version_1):
            with suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                limits += [math.ceil(quota / period)] if quota > 0 else []
    return min(limits)


def scored_in_order(
    engine: Engine, tasks: Iterator[tuple[Tag, WorkItem]], workers: int
) -> Generator[tuple[Tag, Scored]]:
    for tag, task in islice(tasks, _CHUNKS_BEFORE_WORKERS if workers > 1 else None):
        yield tag, score_chunk(engine, task)
    # Forked workers share the model's memory. Elsewhere forking is unsafe, and they unpickle it.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (engine,))
    waiting: deque[tuple[Tag, Future[Scored]]] = deque()
    try:
        for tag, task in tasks:
            waiting.append((tag, pool.submit(_score, task)))
            if len(waiting) >= _CHUNKS_AHEAD_PER_WORKER * workers:
                tag, future = waiting.popleft()
                yield tag, future.result()
        for tag, future in waiting:
            yield tag, future.result()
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
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _score(task: WorkItem) -> Scored:
    return score_chunk(_engine, task)
