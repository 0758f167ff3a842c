"""Cutting an explained text into stretches of one shade, for the terminal and for pages."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from textcnn.data.task import NUMERIC
from textcnn.explaining.attribution import Attribution

SHADES = 4


def shaded(why: Attribution) -> Iterator[tuple[str, int]]:
    """Yield stretches of the text with a shade from -SHADES (against) to SHADES (for)."""
    text, windows = why.text, why.stretches
    # By the root of its length, so that a long word is not paler than a short one.
    heights = windows.contributions / np.maximum(windows.ends - windows.starts, 1) ** 0.5
    rises, falls = (
        np.bincount(at, heights, len(text) + 1) for at in (windows.starts, windows.ends)
    )
    steps = rises - falls
    weights = np.cumsum(steps)[:-1]
    shades = np.round(SHADES * weights / max(np.abs(weights).max(initial=0), 1e-9)).astype(int)
    changes = np.flatnonzero(np.diff(shades, prepend=SHADES + 1)).tolist()
    for start, end in pairwise([*changes, len(text)]):
        yield text[start:end], int(shades[start])


def phrase_rows(why: Attribution, count: int = 5) -> list[tuple[str, str, str]]:
    """Return the strongest phrases as table rows: side, contribution, words."""
    return [
        (side, signed(span.contribution, why), why.words_of(span))
        for side, against in zip(sides(why), (False, True), strict=True)
        for span in why.phrases(count, against=against)
    ]


def sides(why: Attribution) -> tuple[str, str]:
    return ("raises", "lowers") if why.engine.manifest.task == NUMERIC else ("for", "against")


def signed(amount: float, why: Attribution) -> str:
    """Spell a part of the logit. A numeric model's may be of any size."""
    return f"{amount:+.4g}" if why.engine.manifest.task == NUMERIC else f"{amount:+.2f}"


def arithmetic(why: Attribution) -> str:
    parts = f"bias {signed(why.bias, why)} and windows {signed(why.logit - why.bias, why)}"
    if why.engine.manifest.task == NUMERIC:
        return f"{why.logit:.4g} = {parts}"
    return f"score {why.score:.3f}; logit {why.logit:+.2f} = {parts}"
