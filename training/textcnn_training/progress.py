"""What a run is doing at the moment. Steps announce themselves, and a command may watch."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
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
    phases: list[Phase] = []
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
