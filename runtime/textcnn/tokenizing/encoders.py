"""The tokenizer's inner loop: the Python reference, and the C extension when it was built."""

from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import WORD, is_letter, joins_previous, normalize

MEMO_BYTES = 24 << 20
_MEMO_ENTRY_BYTES = 160
# A longer piece is text without spaces, which will not come again.
_LONGEST_REMEMBERED = 64
# How `_describe` tells the C extension what a character is; the same values are in _encoder.c.
_SPACE, _LETTER, _ALONE, _NEEDS_CONTEXT = 1, 2, 3, 4


class Encoder(Protocol):
    """Turns texts into native int32 ids, held as bytes because those join quickly."""

    def encode(self, texts: list[str], /) -> tuple[bytes, bytes]:
        """Return all ids, with start and end tokens, and each text's int64 count."""

    def encode_normalized(self, text: str, /) -> bytes:
        """Return the ids of a block that is already normalised, without start and end tokens."""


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


def _packed(ids: Sequence[int]) -> bytes:
    return array("i", ids).tobytes()


class PythonEncoder:
    """The reference: one memo for whitespace-separated pieces, and one for words."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        markers = vocabulary.markers or ()
        self._start, self._end = _packed(markers[:1]), _packed(markers[1:])
        self._words = _Memo(lambda word: _packed(vocabulary.encode_word(word)))
        self._pieces = _Memo(
            lambda piece: self.encode_normalized(normalize(piece, vocabulary.lowercase))
        )

    def encode(self, texts: list[str], /) -> tuple[bytes, bytes]:
        lookup = self._pieces.__getitem__
        rows = [self._start + b"".join(map(lookup, text.split())) + self._end for text in texts]
        return b"".join(rows), array("q", [len(row) // 4 for row in rows]).tobytes()

    def encode_normalized(self, text: str, /) -> bytes:
        return b"".join(map(self._words.__getitem__, WORD.findall(text)))


def _describe(lowercase: bool, code_point: int) -> tuple[int, int]:
    """Give a character's kind as it stands, and `normalised << 3 | kind` for raw text."""

    def kind(character: str) -> int:
        return _LETTER if is_letter(character) else _ALONE if WORD.match(character) else _SPACE

    character = chr(code_point)
    normal = normalize(character, lowercase)
    if len(normal) != 1 or joins_previous(character):
        return kind(character), _NEEDS_CONTEXT
    return kind(character), ord(normal) << 3 | kind(normal)


def native_encoder(vocabulary: Vocabulary) -> Encoder | None:
    """Return the C encoder, or None in an install that had no compiler."""
    try:
        from textcnn._encoder import NativeEncoder
    except ImportError:
        return None
    return NativeEncoder(
        vocabulary.ids,
        vocabulary.merges,
        vocabulary.byte_ids,
        -1 if vocabulary.unknown is None else vocabulary.unknown,
        *(vocabulary.markers or (-1, -1)),
        partial(_describe, vocabulary.lowercase),
        partial(normalize, lowercase=vocabulary.lowercase),
    )
