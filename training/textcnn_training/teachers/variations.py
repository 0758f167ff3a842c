"""Variations of the user's texts, for a teacher to label."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.data.sequences import Flags, Indices
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import WORD, normalize
from textcnn_training.corpus.folds import unseen_texts
from textcnn_training.corpus.vocabulary import is_a_word
from textcnn_training.progress import phase

_MOST_WORDS = 48
_NEIGHBOURS = 100
_CLOSE_NEIGHBOURS = 20
_CROPPED_SHARE, _CROP_WORDS, _SWAPPED_SHARE = 0.7, range(4, 15), 0.4
_LONGEST_WHOLE = 300  # characters
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n+|<br ?/?>")
_MOST_CHARACTERS = 4000  # of one text
_COMMON = 0.03  # a word in this share of the texts is part of their frame, not of their content
# A small file has only so many variations worth the teacher's time.
_VARIATIONS_A_TEXT = 250
_FEWEST_VARIATIONS = 4000
# Thai, Lao, Burmese, Khmer and kana: what our tokenizer takes for a word is a whole phrase there.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff]")


@dataclass(frozen=True)
class Variations:
    texts: list[str]
    origins: Indices  # [texts, 2]: the positions of the texts that each was made from

    def apart_from(self, positions: Indices) -> Flags:
        """Mark those that owe nothing to the texts at these positions."""
        return np.asarray(~np.isin(self.origins, positions).any(axis=1))


@phase("making variations of the texts")
def make_variations(
    texts: list[str],
    *,
    budget: int,
    vocabulary: Vocabulary,
    tokenizer: Tokenizer,
    vectors: Tensor | None,
    random: np.random.Generator,
) -> Variations:
    """Return about `budget` words in all. None is a copy of one of the texts."""
    rows = [
        _Row(words, origin=int(at))
        for at in random.permutation(len(texts))[: budget // 4]
        if (words := _cut_where_unspaced(_words(_stretch_of(texts[at], random)), tokenizer))
    ]
    varier = _Varier(rows, vocabulary, vectors, random)
    origins: dict[str, tuple[int, int]] = {}
    spent = 0
    for _ in range(max(_VARIATIONS_A_TEXT * len(rows), _FEWEST_VARIATIONS) if rows else 0):
        if spent >= budget:
            break
        words, made_from = (
            varier.cropped() if random.random() < _CROPPED_SHARE else varier.reworded()
        )
        origins.setdefault(_written(words).strip(), made_from)
        spent += len(words) + 2
    new = unseen_texts(list(origins), texts)
    return Variations(new, np.array([origins[text] for text in new], np.int64).reshape(-1, 2))


def _stretch_of(text: str, random: np.random.Generator) -> str:
    start = random.integers(max(len(text) - _MOST_CHARACTERS, 0) + 1)
    return text[start : start + _MOST_CHARACTERS]


def by_sentences(texts: list[str], random: np.random.Generator) -> list[str]:
    """Cut the long texts into sentences, and shuffle."""
    parts = [
        part
        for text in texts
        for part in (_SENTENCE_END.split(text) if len(text) > _LONGEST_WHOLE else [text])
        if part.strip()
    ]
    return [parts[at] for at in random.permutation(len(parts))]


def texts_within(texts: list[str], tokens: int) -> int:
    """Count the leading texts that a transformer reads in so many tokens."""
    totals = accumulate(map(_token_count, texts))
    return sum(1 for _ in takewhile(lambda total: total <= tokens, totals))


def tokens_of(texts: list[str]) -> int:
    return sum(map(_token_count, texts))


def _token_count(text: str) -> int:
    """Estimate how many tokens an encoder reads of a text."""
    return min(_tokens_in(_words(text[:2000])), 256) + 2


def _tokens_in(words: list[str]) -> int:
    return sum(len(word) // 4 + 1 if _UNSPACED.match(word) else 1 for word in words)


def _words(text: str) -> list[str]:
    return WORD.findall(normalize(text))


def _cut_where_unspaced(words: list[str], tokenizer: Tokenizer) -> list[str]:
    pieces = []
    for word in words:
        cuts = (
            sorted({0, *tokenizer.locate(word, None)[1].tolist()}) if _UNSPACED.match(word) else [0]
        )
        pieces += [word[start:end] for start, end in pairwise([*cuts, len(word)]) if end > start]
    return pieces


def _written(words: list[str]) -> str:
    """Join words as a person would, without spaces around punctuation or ideographs."""
    parts = []
    for previous, word in zip(["'", *words], words, strict=False):
        tight = previous in "'’-" or word in "'’-.,!?" or (len(word) == 1 and word >= "\u2e80")
        is_run_on = _UNSPACED.match(previous) and _UNSPACED.match(word)
        parts.append(word if tight or is_run_on else " " + word)
    return "".join(parts)


@dataclass(frozen=True)
class _Row:
    words: list[str]
    origin: int


_Variation = tuple[list[str], tuple[int, int]]  # its words, and the rows that it was made from


class _Varier:
    def __init__(
        self,
        rows: list[_Row],
        vocabulary: Vocabulary,
        vectors: Tensor | None,
        random: np.random.Generator,
    ) -> None:
        self._rows, self._random = rows, random
        counts = Counter(word for row in rows for word in set(row.words[:_MOST_WORDS]))
        self._common = {word for word, count in counts.items() if count > _COMMON * len(rows) + 3}
        words = {word for row in rows for word in row.words}
        self._similar = {} if vectors is None else _similar_words(words, vocabulary, vectors)

    def cropped(self) -> _Variation:
        """Cut a few words from a text, at times add another's end, and swap many for near ones."""
        random = self._random
        first = second = self._some_row()
        length = int(random.integers(_CROP_WORDS.start, _CROP_WORDS.stop))
        start = random.integers(max(len(first.words) - length, 0) + 1)
        words = first.words[start : start + length]
        if random.random() < 0.25:
            second = self._some_row()
            words = words[: len(words) // 2 + 1] + second.words[-(length // 2) :]
        chances = [0.0 if word in self._common else _SWAPPED_SHARE for word in words]
        return self._swapped(words, chances, _CLOSE_NEIGHBOURS), (first.origin, second.origin)

    def reworded(self) -> _Variation:
        """Keep a text's frame, swap many of the words that carry its content, and drop a few."""
        random, row = self._random, self._some_row()
        words = [word for word in row.words if random.random() > 0.1] or row.words
        chance = random.uniform(0.3, 0.9)
        chances = [0.05 if word in self._common else chance for word in words]
        reach = random.choice([_CLOSE_NEIGHBOURS, _NEIGHBOURS])
        return self._swapped(words, chances, reach), (row.origin, row.origin)

    def _some_row(self) -> _Row:
        row = self._rows[self._random.integers(len(self._rows))]
        start = self._random.integers(max(len(row.words) - _MOST_WORDS, 0) + 1)
        return _Row(row.words[start : start + _MOST_WORDS], row.origin)

    def _swapped(self, words: list[str], chances: list[float], reach: int) -> list[str]:
        swaps = self._random.random(len(words)) < chances
        picks, similar = self._random.integers(reach, size=len(words)), self._similar
        return [
            similar[word][pick % len(similar[word])] if swap and word in similar else word
            for word, swap, pick in zip(words, swaps.tolist(), picks.tolist(), strict=True)
        ]


def _similar_words(
    words: set[str], vocabulary: Vocabulary, vectors: Tensor
) -> dict[str, list[str]]:
    """Map each word to its nearest other tokens: this is how words outside the file get taught."""
    tokens = [
        token
        for token in vocabulary.tokens
        if is_a_word(token) and (len(token) > 2 or not token.isascii())
    ]
    if len(tokens) <= _CLOSE_NEIGHBOURS:
        return {}
    count = min(_NEIGHBOURS + 1, len(tokens))
    known = vectors[[vocabulary.ids[token] for token in tokens]]
    directions = functional.normalize(known - known.mean(dim=0), dim=1)
    wanted = torch.tensor(
        [at for at, token in enumerate(tokens) if token in words], dtype=torch.int64
    )
    similar: dict[str, list[str]] = {}
    for part in torch.split(wanted, 1024):
        nearest = (directions[part] @ directions.T).topk(count).indices[:, 1:]
        similar |= {
            tokens[at]: [tokens[other] for other in row]
            for at, row in zip(part.tolist(), nearest.tolist(), strict=True)
        }
    return similar
