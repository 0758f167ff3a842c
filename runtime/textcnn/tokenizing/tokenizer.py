"""What a tokenizer gives. `reference.py` defines the answers, and `native.py` is the fast one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from textcnn.data.sequences import Ids, Sequences
from textcnn.tokenizing.words import BLOCK

# Longer texts, in characters, are better streamed.
LONG_TEXT = 2 * BLOCK


class Located(NamedTuple):
    """Ids, and where each token starts and ends in its text. The markers cover no characters."""

    ids: Ids
    starts: Ids
    ends: Ids


class Tokenizer(ABC):
    """Safe across threads. `max_tokens` does not count the start and end tokens."""

    @abstractmethod
    def encode_batch(self, texts: list[str], max_tokens: int | None = None) -> Sequences: ...

    @abstractmethod
    def stream(self, text: str, max_tokens: int | None = None) -> Iterator[Ids]:
        """Yield a text's ids a block at a time, in bounded memory."""

    @abstractmethod
    def locate(self, text: str, max_tokens: int | None = None) -> Located: ...

    def encode(self, text: str, max_tokens: int | None = None) -> Ids:
        return self.encode_batch([text], max_tokens).ids
