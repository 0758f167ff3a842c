"""Cutting an explained text into stretches of one shade, for the terminal and for pages."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from textcnn.explanation import Explanation

SHADES = 4


def shaded(explanation: Explanation) -> Iterator[tuple[str, int]]:
    """Yield stretches of the text with a shade from -SHADES (against) to SHADES (for)."""
    text = explanation.text
    steps = np.zeros(len(text) + 1)
    for span in explanation.spans:
        if span.end > span.start:
            # By the root of its length, so that a long word is not paler than a short one.
            weight = span.contribution / (span.end - span.start) ** 0.5
            steps[span.start] += weight
            steps[span.end] -= weight
    weights = np.cumsum(steps)[:-1]
    shades = np.round(SHADES * weights / max(np.abs(weights).max(initial=0), 1e-9)).astype(int)
    changes = np.flatnonzero(np.diff(shades, prepend=SHADES + 1)).tolist()
    for start, end in pairwise([*changes, len(text)]):
        yield text[start:end], int(shades[start])


def phrase_rows(explanation: Explanation, count: int = 5) -> list[tuple[str, str, str]]:
    """Return the strongest phrases as table rows: side, contribution, words."""
    return [
        (
            side,
            f"{span.contribution:+.2f}",
            " ".join(explanation.text[span.start : span.end].split()),
        )
        for side in ("for", "against")
        for span in explanation.phrases(count, against=side == "against")
    ]


def arithmetic(explanation: Explanation) -> str:
    rest = explanation.logit - explanation.bias
    return (
        f"score {explanation.score:.3f}; logit {explanation.logit:+.2f} = bias "
        f"{explanation.bias:+.2f} and windows {rest:+.2f}"
    )
