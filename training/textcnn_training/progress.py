"""What a run is doing at the moment. Steps announce themselves, and a command may watch."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(eq=False)
class Phase:
    title: str
    total: int = 0  # of its steps, if they can be counted
    done: int = 0
    started: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        seconds = time.monotonic() - self.started
        if not self.done:
            return f"{self.title}: {seconds:.0f} s"
        left = seconds * (self.total - self.done) / self.done
        return (
            f"{self.title}: {self.done / self.total:.0%}, {seconds:.0f} s, about {left:.0f} s to go"
        )


_WATCHED: ContextVar[list[Phase]] = ContextVar("phases")


@contextmanager
def watched_phases() -> Iterator[list[Phase]]:
    """Give a list that holds the phases that are under way, the innermost last."""
    phases = _WATCHED.get([])
    token = _WATCHED.set(phases)
    try:
        yield phases
    finally:
        _WATCHED.reset(token)


@contextmanager
def phase(title: str, total: int = 0) -> Iterator[Phase]:
    """Mark a block, or a function as its decorator, that may take more than a few seconds."""
    phases, current = _WATCHED.get([]), Phase(title, total)
    phases.append(current)
    try:
        yield current
    finally:
        phases.remove(current)


def counted(items: Sequence[Item], title: str) -> Iterator[Item]:
    with phase(title, total=len(items)) as current:
        for item in items:
            yield item
            current.done += 1


@contextmanager
def watching(title: str, show: Callable[[Phase], None], *, seconds: float) -> Iterator[None]:
    """A thread does the showing, so a single long call into a library shows signs of life too."""
    finished = threading.Event()

    def keep_showing() -> None:
        while not finished.wait(seconds):
            show(phases[-1])

    with watched_phases() as phases, phase(title):
        thread = threading.Thread(target=copy_context().run, args=[keep_showing], daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
