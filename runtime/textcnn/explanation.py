"""Why a text got its score."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from textcnn.labels import Label
from textcnn.words import is_letter

if TYPE_CHECKING:
    from textcnn.tracing import Trace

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


@dataclass(frozen=True)
class Explanation:
    """`logit` is exactly `bias` plus the contributions of `spans`, which come strongest first.

    With two labels, `logit` is the margin of `label` over the other. A notebook shows the
    coloured text and the feature maps.
    """

    text: str
    label: Label
    score: float
    logit: float
    bias: float
    spans: list[Span] = field(repr=False)
    _trace: "Trace" = field(repr=False, compare=False)

    def phrases(self, count: int = 3, *, against: bool = False) -> list[Span]:
        """Return the strongest phrases for the label, or against it, with no two overlapping.

        A phrase is a window widened to whole words, with the contributions of all windows in it.
        Those that are negligible beside the strongest are left out.

        >>> import textcnn
        >>> why = textcnn.load().explain("We sat down at eight. It was superb.")
        >>> "superb" in [why.text[span.start : span.end] for span in why.phrases(1)][0]
        True
        """
        sign = -1 if against else 1
        totals: defaultdict[tuple[int, int], float] = defaultdict(float)
        for span in self.spans:
            if span.end > span.start:
                totals[_whole_words(self.text, span)] += span.contribution
        if not totals:
            return []
        (starts, ends), values = np.array(list(totals)).T, np.array(list(totals.values()))
        strongest = np.argsort(-sign * values, kind="stable")[: max(_CANDIDATE_PHRASES, count)]
        candidates = [
            Span(start, end, float(values[(starts >= start) & (ends <= end)].sum()), None)
            for start, end in zip(starts[strongest].tolist(), ends[strongest].tolist(), strict=True)
        ]
        chosen: list[Span] = []
        for phrase in sorted(candidates, key=lambda span: -sign * span.contribution):
            faintest = _FAINTEST_PHRASE * abs(chosen[0].contribution) if chosen else 0
            if len(chosen) >= count or sign * phrase.contribution <= faintest:
                break
            if all(phrase.end <= other.start or other.end <= phrase.start for other in chosen):
                chosen.append(phrase)
        return chosen

    def _repr_html_(self) -> str:
        from textcnn.reports.explanation_page import explanation_fragment

        return explanation_fragment(self)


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
