"""Stretches of a text with their contributions, and the phrases that they add up to."""

from collections import deque
from dataclasses import dataclass, fields
from itertools import repeat
from typing import Any, Self

import numpy as np

from textcnn.data.sequences import Doubles, Flags, Indices
from textcnn.tokenizing.words import is_letter

_CANDIDATE_PHRASES = 400
_FAINTEST_PHRASE = 0.03  # as a share of the strongest
_MOST_WIDENING = 12  # characters; scripts without spaces have no word ends to find
NO_FILTER = -1


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of the text, `text[start:end]`, and what it adds to the logit.

    `filter` numbers the filter that this window won; it is None for a share of a mean branch,
    and for a phrase, which sums several filters. `text` holds its words.
    """

    start: int
    end: int
    contribution: float
    filter: int | None
    text: str = ""

    def __setstate__(self, state: list[Any]) -> None:
        """The first three releases pickled no text."""
        for each, value in zip(fields(self), [*state, ""], strict=False):
            object.__setattr__(self, each.name, value)


@dataclass(frozen=True)
class Stretches:
    """Spans as arrays: a long text has too many to work through one by one."""

    starts: Indices
    ends: Indices
    contributions: Doubles
    filters: Indices

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def summed(cls, starts: Indices, ends: Indices, contributions: Doubles) -> Self:
        """Make one of all that cover the same characters, in the order of the text."""
        _, first, group = np.unique(starts << 32 | ends, return_index=True, return_inverse=True)
        totals = np.bincount(group, contributions, len(first)).astype(np.float64)
        return cls(starts[first], ends[first], totals, np.full(len(first), NO_FILTER))

    def strongest_first(self, text: str) -> list[Span]:
        order = np.argsort(-np.abs(self.contributions), kind="stable")
        starts, ends, contributions, filters = (
            each[order].tolist() for each in vars(self).values()
        )
        filters = [None if number == NO_FILTER else number for number in filters]
        words = (text[start:end] for start, end in zip(starts, ends, strict=True))
        # Filling one slot of all spans at a time takes half as long as a frozen `__init__`.
        spans = list(map(object.__new__, repeat(Span, len(order))))
        columns = (starts, ends, contributions, filters, words)
        for slot, values in zip(fields(Span), columns, strict=True):
            deque(map(getattr(Span, slot.name).__set__, spans, values), maxlen=0)
        return spans


def in_whole_words(text: str, windows: Stretches) -> Stretches:
    """Widen windows to whole words, and sum those that then coincide."""
    places = np.arange(len(text) + 1)
    is_boundary = ~_is_inside_a_word(text)
    before = np.maximum.accumulate(np.where(is_boundary, places, 0))
    after = np.minimum.accumulate(np.where(is_boundary, places, len(text))[::-1])[::-1]
    before, after = (
        np.where(np.abs(boundary - places) < _MOST_WIDENING, boundary, places)
        for boundary in (before, after)
    )
    covers = windows.ends > windows.starts
    starts, ends = before[windows.starts[covers]], after[windows.ends[covers]]
    return Stretches.summed(starts, ends, windows.contributions[covers])


def _is_inside_a_word(text: str) -> Flags:
    """Mark the places, from before the first character to after the last, between two letters."""
    points = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), np.uint32)
    letters = np.isin(points, [ord(each) for each in set(text) if is_letter(each)])
    # "don't" is three tokens, but one word to a reader.
    is_apostrophe = (points[1:-1] == ord("'")) | (points[1:-1] == ord("’"))
    letters[1:-1] |= is_apostrophe & letters[:-2] & letters[2:]
    return letters[:-1] & letters[1:]


def strongest_phrases(words: Stretches, count: int, against: bool) -> list[Span]:
    """`words` come from `in_whole_words`."""
    sign = -1 if against else 1
    candidates = _candidate_phrases(words, sign, most=max(_CANDIDATE_PHRASES, count))
    chosen: list[Span] = []
    for phrase in sorted(candidates, key=lambda span: -sign * span.contribution):
        faintest = _FAINTEST_PHRASE * abs(chosen[0].contribution) if chosen else 0
        if len(chosen) >= count or sign * phrase.contribution <= faintest:
            break
        if all(phrase.end <= other.start or other.end <= phrase.start for other in chosen):
            chosen.append(phrase)
    return chosen


def _candidate_phrases(words: Stretches, sign: int, most: int) -> list[Span]:
    """Give each of the strongest stretches all those that lie inside it."""
    strongest = np.argsort(-sign * words.contributions, kind="stable")[:most]
    starts, ends = words.starts[strongest], words.ends[strongest]
    firsts, lasts = np.searchsorted(words.starts, [starts, ends]).tolist()
    candidates = []
    for start, end, first, last in zip(starts.tolist(), ends.tolist(), firsts, lasts, strict=True):
        inside = words.contributions[first:last][words.ends[first:last] <= end]
        candidates.append(Span(start, end, float(inside.sum()), None))
    return candidates
