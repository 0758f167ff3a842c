"""Training's progress as one bar in a notebook's cell."""

import html
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from textcnn_training.progress import Phase, watching

_SECONDS_BETWEEN_DRAWS = 0.5


@contextmanager
def bar_in_a_notebook(title: str) -> Iterator[None]:
    """Anywhere else it shows nothing."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        yield
        return
    output = ipython.display.display(_bar(title), raw=True, display_id=True)

    def draw(current: Phase) -> None:
        share = current.done / current.total if current.total else None
        output.update(_bar(str(current), share), raw=True)

    outcome = _bar(f"{title}: stopped", 0)
    try:
        with watching(title, draw, seconds=_SECONDS_BETWEEN_DRAWS):
            yield
        outcome = _bar(f"{title}: done", 1)
    finally:
        output.update(outcome, raw=True)


def _bar(caption: str, share: float | None = None) -> dict[str, str]:
    value = "" if share is None else f' value="{share:.3f}"'
    bar = f"<progress{value}></progress> {html.escape(caption)}"
    return {"text/plain": caption, "text/html": bar}
