"""A line of a terminal that is drawn over and over, and makes way for messages."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click


class _StatusLine:
    def __init__(self) -> None:
        self._lock, self._width = threading.Lock(), 0

    def draw(self, text: str) -> None:
        text = text[: shutil.get_terminal_size().columns - 1]
        with self.cleared():
            click.echo(text, err=True, nl=False)
            self._width = len(text)

    @contextmanager
    def cleared(self) -> Iterator[None]:
        with self._lock:
            if self._width:
                click.echo("\r" + " " * self._width + "\r", err=True, nl=False)
                self._width = 0
            yield


STATUS_LINE = _StatusLine()
