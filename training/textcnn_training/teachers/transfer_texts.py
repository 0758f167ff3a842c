"""The texts that the encoder teacher labels for the student: the user's own, and variations."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import WORD, normalize

_MOST_WORDS = 48
_NEIGHBOURS = 100
_CLOSE_NEIGHBOURS = 12
_SWAPPED_SHARE = 0.3
_MOST_UNLABELED_SHARE = 0.75


def transfer_texts(
    texts: list[str],
    *,
    unlabeled: list[str],
    budget: int,
    vocabulary: Vocabulary,
    vectors: Tensor,
    random: np.random.Generator,
) -> list[str]:
    """Return texts of about `budget` words in all, the user's unlabelled ones first."""
    chosen: list[str] = []
    spent = 0
    for at in random.permutation(len(unlabeled)):
        if spent > _MOST_UNLABELED_SHARE * budget:
            break
        chosen.append(unlabeled[at])
        spent += min(len(_words(unlabeled[at][:2000])), 256) + 2
    pool = texts + chosen
    rows = [
        words
        for at in random.permutation(len(pool))[: budget // 4]
        if (words := _words(pool[at][:4000]))
    ]
    similar = _similar_words({word for row in rows for word in row}, vocabulary, vectors)
    # A small file has only so many variations worth the teacher's time.
    for _ in range(40 * len(rows)):
        if spent >= budget:
            break
        words = _varied(rows, similar, random)
        chosen.append(_written(words))
        spent += len(words) + 2
    return list(dict.fromkeys(chosen))


def _words(text: str) -> list[str]:
    return WORD.findall(normalize(text, lowercase=True))


def _written(words: list[str]) -> str:
    """Join words as a person would, without spaces around punctuation or ideographs."""
    parts = []
    for previous, word in zip(["'", *words], words, strict=False):
        tight = previous in "'’-" or word in "'’-.,!?" or (len(word) == 1 and word >= "\u2e80")
        parts.append(word if tight else " " + word)
    return "".join(parts)


def _varied(
    rows: list[list[str]], similar: dict[str, list[str]], random: np.random.Generator
) -> list[str]:
    """Take a text, a part of one, or parts of two, and swap some of the words for similar ones."""

    def some_row() -> list[str]:
        row = rows[random.integers(len(rows))]
        start = random.integers(max(len(row) - _MOST_WORDS, 0) + 1)
        return row[start : start + _MOST_WORDS]

    words, kind = some_row(), random.random()
    if kind < 0.4:
        length = int(random.integers(min(2, len(words)), max(len(words) * 2 // 3, 2) + 1))
        start = random.integers(max(len(words) - length, 0) + 1)
        words = words[start : start + length]
    elif kind < 0.7:
        other = some_row()
        words = words[: random.integers(len(words)) + 1] + other[random.integers(len(other)) :]
    swaps = random.random(len(words)) < _SWAPPED_SHARE * (1.5 if kind >= 0.7 else random.random())
    picks = random.integers(random.choice([_CLOSE_NEIGHBOURS, _NEIGHBOURS]), size=len(words))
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
        if token.isalpha() and (len(token) > 2 or not token.isascii())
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
