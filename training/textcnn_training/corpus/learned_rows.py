"""The labelled texts that a checkpoint and its ancestors learned. No figure may rest on those."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from textcnn.data.sequences import Flags, Ids
from textcnn.tokenizing.words import normalize


def text_key(text: str) -> str:
    """Texts that differ only in letter case or spacing are duplicates."""
    return " ".join(normalize(text).split())


def checksums_of(texts: Iterable[str]) -> Ids:
    """Duplicates share one. So do a few others, which only keeps those from being held out."""
    sums = (zlib.crc32(text_key(text).encode()) for text in texts)
    return np.fromiter(sums, np.uint32).view(np.int32)


@dataclass(frozen=True)
class LearnedRows:
    checksums: Ids = field(default_factory=lambda: np.empty(0, np.int32))
    are_all_known: bool = True  # checkpoints of the first three releases kept none

    def among(self, texts: list[str]) -> Flags:
        if not len(self.checksums):
            return np.zeros(len(texts), bool)
        return np.isin(checksums_of(texts), self.checksums)

    def together_with(self, checksums: Ids) -> "LearnedRows":
        return LearnedRows(np.union1d(self.checksums, checksums), self.are_all_known)
