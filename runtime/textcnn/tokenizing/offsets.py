"""Where each token stands in the original text, as the reference tokenizer finds it."""

from array import array
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from textcnn.data.sequences import Ids
from textcnn.tokenizing.noise import origins_without_noise
from textcnn.tokenizing.tokenizer import Located
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import BLOCK, WORD


def locate_tokens(vocabulary: Vocabulary, text: str, max_tokens: int | None) -> Located:
    normal, starts, ends = _aligned(vocabulary.normalizer.cleaned(text), vocabulary)
    if vocabulary.normalizer.drops_noise:
        origins = origins_without_noise(text)
        starts, ends = origins[starts], origins[ends - 1] + 1
    found = array("i")
    for token in islice(_tokens(vocabulary, normal), max_tokens):
        found.extend(token)
    ids, first, last = np.frombuffer(found, np.int32).reshape(-1, 3).T
    rows = np.stack([ids, starts[first], ends[last]], axis=1)
    if vocabulary.markers:
        begin, end = (rows[0, 1], rows[-1, 2]) if len(rows) else (0, 0)
        opening, closing = vocabulary.markers
        rows = np.vstack([(opening, begin, begin), rows, (closing, end, end)]).astype(np.int32)
    return Located(*rows.T)


def _aligned(text: str, vocabulary: Vocabulary) -> tuple[str, Ids, Ids]:
    """Normalise the text, and give the stretch of the original behind each resulting character."""
    if text.isascii():
        positions = np.arange(len(text) + 1, dtype=np.int32)
        return vocabulary.normalizer(text), positions[:-1], positions[1:]
    joining = set(filter(vocabulary.normalizer.joins_previous, set(text)))
    normalized = lru_cache(4096)(vocabulary.normalizer)
    bounds = array("i", [0])
    for at in range(1, len(text)):
        if text[at] not in joining or at - bounds[-1] >= BLOCK:
            bounds.append(at)
    bounds.append(len(text))
    clusters = [normalized(text[bounds[at] : bounds[at + 1]]) for at in range(len(bounds) - 1)]
    edges, sizes = np.frombuffer(bounds, np.int32), np.fromiter(map(len, clusters), np.int64)
    return "".join(clusters), np.repeat(edges[:-1], sizes), np.repeat(edges[1:], sizes)


def _tokens(vocabulary: Vocabulary, normal: str) -> Iterator[tuple[int, int, int]]:
    """Yield each token's id, and its first and last character in the normalised text."""
    names, single_bytes = vocabulary.tokens, set(vocabulary.byte_ids)

    @lru_cache(1 << 16)
    def split(word: str) -> list[tuple[int, int, int]]:
        ids = vocabulary.encode_word(word)
        if len(ids) == 1:
            return [(ids[0], 0, len(word) - 1)]
        owner = [at for at, character in enumerate(word) for _ in character.encode()]
        owner.append(len(word) - 1)  # for a mark of its end
        tokens, byte = [], 0
        for id_ in ids:
            size = 1 if id_ in single_bytes else len(names[id_].encode())
            tokens.append((id_, owner[byte], owner[byte + size - 1]))
            byte += size
        return tokens

    for match in WORD.finditer(normal):
        start = match.start()
        for id_, first, last in split(match.group()):
            yield id_, start + first, start + last
