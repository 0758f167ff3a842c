"""The tokenizer in Python: the reference, and what an install without the kernel runs."""

from array import array
from collections.abc import Callable, Iterator

import numpy as np

from textcnn.data.sequences import Ids, Sequences
from textcnn.tokenizing.offsets import locate_tokens
from textcnn.tokenizing.tokenizer import LONG_TEXT, Located, Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import WORD

MEMO_BYTES = 24 << 20
_MEMO_ENTRY_BYTES = 160
# Anything longer is text without spaces, which will not come again.
_LONGEST_REMEMBERED = 64


class _Memo(dict[str, bytes]):
    """Remembers a function's results, and starts afresh when they pass a size."""

    def __init__(self, compute: Callable[[str], bytes]) -> None:
        self._compute = compute
        self._size = 0

    def __missing__(self, key: str) -> bytes:
        value = self._compute(key)
        if len(key) <= _LONGEST_REMEMBERED:
            self._size += _MEMO_ENTRY_BYTES + 4 * len(key) + len(value)
            if self._size > MEMO_BYTES:
                self.clear()
                self._size = 0
            self[key] = value
        return value


class ReferenceTokenizer(Tokenizer):
    """Remembers ids, as bytes because those join quickly, by word and by what stands in spaces."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        markers = array("i", vocabulary.markers or ())
        self._start, self._end = markers[:1].tobytes(), markers[1:].tobytes()
        self._words = _Memo(lambda word: array("i", vocabulary.encode_word(word)).tobytes())
        self._runs = _Memo(lambda run: self._encode_normal(vocabulary.normalizer(run)))

    def _encode_normal(self, text: str) -> bytes:
        return b"".join(map(self._words.__getitem__, WORD.findall(text)))

    def _encode_text(self, text: str, max_tokens: int | None) -> bytes:
        if len(text) > LONG_TEXT:
            return b"".join(block.tobytes() for block in self.stream(text, max_tokens))
        ids = b"".join(
            map(self._runs.__getitem__, self.vocabulary.normalizer.cleaned(text).split())
        )
        if max_tokens is not None and len(ids) > 4 * max_tokens:
            ids = ids[: 4 * max_tokens]
        return self._start + ids + self._end

    def encode_batch(self, texts: list[str], max_tokens: int | None = None) -> Sequences:
        rows = [self._encode_text(text, max_tokens) for text in texts]
        lengths = np.array([len(row) // 4 for row in rows], np.int64)
        return Sequences(np.frombuffer(b"".join(rows), np.int32), lengths)

    def stream(self, text: str, max_tokens: int | None = None) -> Iterator[Ids]:
        yield np.frombuffer(self._start, np.int32)
        left = max_tokens
        for block in self.vocabulary.normalizer.blocks(text):
            ids = np.frombuffer(self._encode_normal(block), np.int32)[:left]
            yield ids
            if left is not None and not (left := left - len(ids)):
                break
        yield np.frombuffer(self._end, np.int32)

    def locate(self, text: str, max_tokens: int | None = None) -> Located:
        return locate_tokens(self.vocabulary, text, max_tokens)
