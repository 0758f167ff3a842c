"""Showing the phase that training is in: live on a terminal, and now and then in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from textcnn.cli.options import tell
from textcnn.cli.status_line import STATUS_LINE
from textcnn.reports.terminal import printable
from textcnn_training.progress import Phase, watching

SECONDS_BETWEEN_DRAWS, SECONDS_BETWEEN_LINES = 0.25, 15.0


@contextmanager
def progress_shown(title: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        with watching(title, lambda it: tell(str(it)), seconds=SECONDS_BETWEEN_LINES):
            yield
        return
    try:
        with watching(title, _draw, seconds=SECONDS_BETWEEN_DRAWS):
            yield
    finally:
        STATUS_LINE.draw("")


def _draw(current: Phase) -> None:
    STATUS_LINE.draw(printable(str(current)))
