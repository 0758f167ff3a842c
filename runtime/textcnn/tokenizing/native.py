"""The kernel's tokenizer."""

from collections.abc import Iterator

import numpy as np

from textcnn.data.named_arrays import Named, int32s, pack, strings
from textcnn.data.sequences import Ids, Sequences
from textcnn.tokenizing.reference import ReferenceTokenizer
from textcnn.tokenizing.tokenizer import Located, Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary

_MOST_TOKENS = 2**31 - 1  # more than any text within the limit has


def token_limit(max_tokens: int | None) -> int:
    """Spell a limit as the kernel takes it."""
    return -1 if max_tokens is None else min(max_tokens, _MOST_TOKENS)


def vocabulary_arrays(vocabulary: Vocabulary) -> list[Named]:
    """Return the tokenizer's part of `kernel.bin`."""
    pairs = np.fromiter(vocabulary.merges, np.int64)
    results = np.fromiter(vocabulary.merges.values(), np.int64)
    merges = np.stack([pairs >> 32, pairs & 0xFFFFFFFF, results & 0xFFFFFFFF], axis=1)
    normalizer, (start, end) = vocabulary.normalizer, vocabulary.markers or (-1, -1)
    folds = [
        (letter, *map(ord, new.ljust(2, "\0")))
        for letter, new in sorted(normalizer.folded_letters.items())
    ]
    return [
        *strings("token", vocabulary.tokens),
        ("merges", int32s(merges[np.argsort(results)])),
        ("byte_ids", int32s(vocabulary.byte_ids)),
        ("folds", int32s(folds)),
        ("unknown", int32s(-1 if vocabulary.unknown is None else vocabulary.unknown)),
        ("start", int32s(start)),
        ("end", int32s(end)),
        ("marks_ends", int32s(vocabulary.marks_ends)),
        ("lowercase", int32s(normalizer.lowercase)),
        ("drops_invisible", int32s(normalizer.drops_invisible)),
        *[("drops_noise", int32s(1))] * normalizer.drops_noise,
    ]


class NativeTokenizer(Tokenizer):
    """Raises ImportError in an install without the kernel."""

    def __init__(self, index: bytes, instruction_set: str | None = None) -> None:
        from textcnn._kernel import Tokenizer as KernelTokenizer
        from textcnn._kernel import instruction_sets

        self.instruction_set = instruction_set or instruction_sets()[0]
        self.kernel = KernelTokenizer(index, self.instruction_set)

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


def native_tokenizer(index: bytes) -> NativeTokenizer | None:
    """Give None without the kernel, and for a vocabulary past its limits."""
    try:
        return NativeTokenizer(index)
    except (ImportError, ValueError):
        return None


def fastest_tokenizer(vocabulary: Vocabulary) -> Tokenizer:
    native = native_tokenizer(pack(vocabulary_arrays(vocabulary)))
    return native or ReferenceTokenizer(vocabulary)
