"""Counting the rows that have each word. A passage that other rows only repeat counts once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from textcnn.tokenizing.words import WORD, Normalizer, with_end_mark

FEWEST_ROWS = 3  # that a token of several characters must be in
_PASSAGE_WORDS = 6  # fewer are often only a turn of phrase
_QUOTED_LINE = re.compile(r"^[ \t]*>.*", re.MULTILINE)
_LONG_WORD = 24  # letters; it is a passage by itself, as a key or a phrase of Thai is
_PLACES_A_ROW = 8  # of one word, that are looked at


@dataclass
class WordCounts:
    rows: Counter[str] = field(default_factory=Counter)  # how many distinct rows have each word
    common: set[str] = field(default_factory=set)  # in `FEWEST_ROWS` or more, or public
    rows_of_rare: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add_public(self, words: Sequence[str], rows: int) -> None:
        self.rows.update(dict.fromkeys(words, rows))
        self.common.update(words)

    def with_end_marks(self) -> "WordCounts":
        return WordCounts(
            Counter({with_end_mark(word): rows for word, rows in self.rows.items()}),
            set(map(with_end_mark, self.common)),
            {with_end_mark(word): rows for word, rows in self.rows_of_rare.items()},
        )


class _Passages:
    """The words around each rare word, wherever it has stood."""

    def __init__(self) -> None:
        self._around: dict[str, str] = {}

    def add(self, words: list[str], rare: frozenset[str]) -> set[str]:
        """Return the rare words that stand somewhere in this row as they never did before."""
        # Marks of quotation come and go with each reply, as do line breaks.
        words = [word for word in words if len(word) > 1 or word.isalnum()]
        places, new = defaultdict(list), {word for word in rare if len(word) == 1}
        for at, word in enumerate(words):
            if word in rare and len(word) > 1:
                places[word].append(at)
        for word, own in places.items():
            before = self._around.get(word, "")
            for at in own[:_PLACES_A_ROW]:
                around = words[max(at - _PASSAGE_WORDS + 1, 0) : at + _PASSAGE_WORDS]
                if not (before and (len(word) >= _LONG_WORD or _repeats(around, before))):
                    new.add(word)
                    self._around[word] = f"{self._around.get(word, '')} {' '.join(around)} |"
        return new

    def forget(self, word: str) -> None:
        self._around.pop(word, None)


def _repeats(around: list[str], before: str) -> bool:
    """`before` holds earlier surroundings, each with spaces around it and a bar after it."""
    starts = range(len(around) - _PASSAGE_WORDS + 1)
    if any(f" {' '.join(around[at : at + _PASSAGE_WORDS])} " in before for at in starts):
        return True
    # A row that is shorter than a passage is quoted whole.
    short_rows = (each for each in before.split("|") if 2 < each.count(" ") <= _PASSAGE_WORDS)
    return any(each in f" {' '.join(around)} " for each in short_rows)


def _words_of(text: str, normalizer: Normalizer) -> list[str]:
    return [word for block in normalizer.blocks(text) for word in WORD.findall(block)]


def count_words(texts: Iterable[str], normalizer: Normalizer, *, marks_ends: bool) -> WordCounts:
    """Rows with the same words are one row."""
    counts, passages, seen = WordCounts(), _Passages(), set()
    for row, text in enumerate(texts):
        in_order = _words_of(text, normalizer)
        words = frozenset(in_order)
        if (digest := hash(words)) in seen:
            continue
        seen.add(digest)
        counts.rows.update(words)
        rare = words - counts.common
        if rare and "\n" in text and ">" in text:
            in_order = _words_of(_QUOTED_LINE.sub("", text), normalizer)
        for word in passages.add(in_order, rare) if rare else ():
            counts.rows_of_rare[word].append(row)
            if len(counts.rows_of_rare[word]) == FEWEST_ROWS:
                counts.common.add(word)
                del counts.rows_of_rare[word]
                passages.forget(word)
    for word in counts.rows.keys() - counts.common:
        counts.rows[word] = len(counts.rows_of_rare[word])
    return counts.with_end_marks() if marks_ends else counts
