"""Texts to token ids, for training and for scoring alike."""

from collections.abc import Iterator

import numpy as np

from textcnn.sequences import Ids, Sequences
from textcnn.tokenizing.encoders import PythonEncoder, native_encoder
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import BLOCK, normalized_blocks

# Longer texts, in characters, are tokenized block by block.
LONG_TEXT = 2 * BLOCK


class Tokenizer:
    """Encodes with the vocabulary of a `tokenizer.json`. Safe across threads."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.encoder = native_encoder(self.vocabulary) or PythonEncoder(self.vocabulary)
        self._markers = np.array(self.vocabulary.markers or (), np.int32)

    def encode(self, text: str, max_tokens: int | None = None) -> Ids:
        """Return a text's ids; `max_tokens` does not count the start and end tokens."""
        if max_tokens is None and len(text) <= LONG_TEXT:
            return np.frombuffer(self.encoder.encode([text])[0], np.int32)
        return np.concatenate(list(self.stream(text, max_tokens)))

    def encode_batch(self, texts: list[str], max_tokens: int | None = None) -> Sequences:
        if max(map(len, texts), default=0) <= LONG_TEXT:
            ids, lengths = self.encoder.encode(texts)
            whole = Sequences(np.frombuffer(ids, np.int32), np.frombuffer(lengths, np.int64))
            if max_tokens is None or whole.lengths.max(initial=0) <= max_tokens:
                return whole
        return Sequences.of([self.encode(text, max_tokens) for text in texts])

    def stream(self, text: str, max_tokens: int | None = None) -> Iterator[Ids]:
        """Yield a text's ids a block at a time, in bounded memory."""
        yield self._markers[:1]
        left = max_tokens
        for block in normalized_blocks(text, self.vocabulary.lowercase):
            ids = np.frombuffer(self.encoder.encode_normalized(block), np.int32)[:left]
            yield ids
            if left is not None and not (left := left - len(ids)):
                break
        yield self._markers[1:]
