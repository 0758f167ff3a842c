"""The kernel's tokenizer. Python only answers its questions about Unicode."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from textcnn.sequences import Ids, Sequences
from textcnn.tokenizing.reference import ReferenceTokenizer
from textcnn.tokenizing.tokenizer import Located, Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary

_MOST_TOKENS = 2**31 - 1  # more than any text within the limit has


def token_limit(max_tokens: int | None) -> int:
    """Spell a limit as the kernel takes it."""
    return -1 if max_tokens is None else min(max_tokens, _MOST_TOKENS)


def kernel_vocabulary(vocabulary: Vocabulary) -> dict[str, Any]:
    """Return the fields of the kernel's `textcnn_vocabulary`."""
    spellings = [token.encode(errors="surrogatepass") for token in vocabulary.tokens]
    pairs = np.fromiter(vocabulary.merges, np.int64)
    results = np.fromiter(vocabulary.merges.values(), np.int64)
    merges = np.stack([pairs >> 32, pairs & 0xFFFFFFFF, results & 0xFFFFFFFF], axis=1)
    return {
        "spellings": b"".join(spellings),
        "spelling_ends": np.cumsum(list(map(len, spellings)), dtype=np.int32),
        "merges": merges[np.argsort(results)].astype(np.int32),
        "byte_ids": np.array(vocabulary.byte_ids, np.int32),
        "unknown": -1 if vocabulary.unknown is None else vocabulary.unknown,
        "markers": vocabulary.markers or (-1, -1),
        "lowercase": vocabulary.lowercase,
    }


class NativeTokenizer(Tokenizer):
    """Raises ImportError in an install without the kernel."""

    def __init__(self, vocabulary: Vocabulary, instruction_set: str | None = None) -> None:
        from textcnn._kernel import Tokenizer as KernelTokenizer
        from textcnn._kernel import instruction_sets

        self.vocabulary = vocabulary
        self.instruction_set = instruction_set or instruction_sets()[0]
        self.kernel = KernelTokenizer(
            **kernel_vocabulary(vocabulary),
            joins_previous=vocabulary.joins_previous,
            normalize=vocabulary.normalize,
            instruction_set=self.instruction_set,
        )

    def encode_batch(self, texts: list[str], max_tokens: int | None = None) -> Sequences:
        ids, lengths = self.kernel.encode(texts, token_limit(max_tokens))
        return Sequences(np.frombuffer(ids, np.int32), np.frombuffer(lengths, np.int64))

    def encode(self, text: str, max_tokens: int | None = None) -> Ids:
        ids, _ = self.kernel.encode([text], token_limit(max_tokens))
        return np.frombuffer(ids, np.int32)

    def stream(self, text: str, max_tokens: int | None = None) -> Iterator[Ids]:
        for ids, _, _ in self.kernel.blocks(text, token_limit(max_tokens), False):
            yield np.frombuffer(ids, np.int32)

    def locate(self, text: str, max_tokens: int | None = None) -> Located:
        blocks = self.kernel.blocks(text, token_limit(max_tokens), True)
        columns = zip(*blocks, strict=True)
        return Located(*(np.frombuffer(b"".join(column), np.int32) for column in columns))


def fastest_tokenizer(vocabulary: Vocabulary) -> Tokenizer:
    try:
        return NativeTokenizer(vocabulary)
    except (ImportError, ValueError):  # no kernel, or a vocabulary past its limits
        return ReferenceTokenizer(vocabulary)
