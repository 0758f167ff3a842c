"""Showing the phase that training is in: live on a terminal, and now and then in a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from textcnn.cli.options import tell
from textcnn.cli.status_line import STATUS_LINE
from textcnn.reports.terminal import printable
from textcnn_training.progress import phase, watched_phases

SECONDS_BETWEEN_DRAWS, SECONDS_BETWEEN_LINES = 0.25, 15.0


@contextmanager
def progress_shown(title: str) -> Iterator[None]:
    """A thread does the showing, so a single long call into a library shows signs of life too."""
    on_terminal, finished = sys.stderr.isatty(), threading.Event()

    def show() -> None:
        while not finished.wait(SECONDS_BETWEEN_DRAWS if on_terminal else SECONDS_BETWEEN_LINES):
            line = printable(str(phases[-1]))
            STATUS_LINE.draw(line) if on_terminal else tell(line)

    with watched_phases() as phases, phase(title):
        thread = threading.Thread(target=show, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()
            STATUS_LINE.draw("")
