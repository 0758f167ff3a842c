"""Stretches of a text with their contributions, and the phrases that they add up to."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from textcnn.tokenizing.words import is_letter

_CANDIDATE_PHRASES = 400
_FAINTEST_PHRASE = 0.03  # as a share of the strongest
_MOST_WIDENING = 12  # characters; scripts without spaces have no word ends to find


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of the text, `text[start:end]`, and what it adds to the logit.

    `filter` numbers the filter that this window won; it is None for a share of a mean branch,
    and for a phrase, which sums several filters.
    """

    start: int
    end: int
    contribution: float
    filter: int | None


def strongest_phrases(text: str, spans: list[Span], count: int, against: bool) -> list[Span]:
    sign = -1 if against else 1
    candidates = _candidate_phrases(text, spans, sign, most=max(_CANDIDATE_PHRASES, count))
    chosen: list[Span] = []
    for phrase in sorted(candidates, key=lambda span: -sign * span.contribution):
        faintest = _FAINTEST_PHRASE * abs(chosen[0].contribution) if chosen else 0
        if len(chosen) >= count or sign * phrase.contribution <= faintest:
            break
        if all(phrase.end <= other.start or other.end <= phrase.start for other in chosen):
            chosen.append(phrase)
    return chosen


def _candidate_phrases(text: str, spans: list[Span], sign: int, most: int) -> list[Span]:
    """Widen the strongest windows to whole words, and give each all the windows inside it."""
    totals: defaultdict[tuple[int, int], float] = defaultdict(float)
    for span in spans:
        if span.end > span.start:
            totals[_whole_words(text, span)] += span.contribution
    if not totals:
        return []
    starts, ends = np.array(list(totals)).T
    contributions = np.array(list(totals.values()))
    strongest = np.argsort(-sign * contributions, kind="stable")[:most]
    candidates = []
    for start, end in zip(starts[strongest].tolist(), ends[strongest].tolist(), strict=True):
        inside = (starts >= start) & (ends <= end)
        candidates.append(Span(start, end, float(contributions[inside].sum()), None))
    return candidates


def _whole_words(text: str, span: Span) -> tuple[int, int]:
    def in_word(at: int) -> bool:
        if text[at] in "'’":  # "don't" is three tokens, but one word to a reader
            return 0 < at < len(text) - 1 and is_letter(text[at - 1]) and is_letter(text[at + 1])
        return is_letter(text[at])

    def boundary(at: int, step: int) -> int:
        for each in range(at, at + step * _MOST_WIDENING, step):
            if not (0 < each < len(text) and in_word(each - 1) and in_word(each)):
                return each
        return at

    return boundary(span.start, -1), boundary(span.end, 1)
