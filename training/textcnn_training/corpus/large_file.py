"""More labelled rows than memory should hold: an even sample of them, and the rest on demand."""

import hashlib
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from textcnn.examples import Examples
from textcnn.formats.examples_reader import LabelledFile
from textcnn.sequences import Indices
from textcnn.task import NUMERIC
from textcnn_training.corpus.folds import text_key
from textcnn_training.corpus.labels import MOST_OUTLIERS, count_labels
from textcnn_training.progress import counted

_BLOCKS_IN_THE_SAMPLE, _TOKENS_FROM_A_BLOCK = 0.5, 12_000


class LargeFile:
    """A text's hash says if it is in the sample, so duplicates are never on both sides."""

    def __init__(self, file: LabelledFile, working_folder: Path) -> None:
        self.rows, self.working_folder, self._file = file.rows, working_folder, file
        self._digest = hashlib.sha256()
        self._sampled: list[Indices] = []  # of each block
        self._samples: list[Examples] = []
        self.label_counts = count_labels(self._surveyed_blocks())
        self.sample, self.digest = Examples.joined(self._samples), self._digest.hexdigest()

    def _blocks(self, title: str) -> Iterator[Examples]:
        steps = counted(range(self._file.block_count), title)
        return (block.examples for _, block in zip(steps, self._file, strict=True))

    def _surveyed_blocks(self) -> Iterator[Examples]:
        share = _BLOCKS_IN_THE_SAMPLE / self._file.block_count
        for block in self._blocks("sampling the rows"):
            self._digest.update(
                repr((block.texts, block.labels, block.soft_labels, block.weights)).encode()
            )
            self._sampled.append(_sample_of(block, share))
            self._samples.append(block.take(self._sampled[-1]))
            yield block

    def rest(self, title: str) -> Iterator[Examples]:
        """Yield the rows that are not in the sample."""
        for block, sampled in zip(self._blocks(title), self._sampled, strict=True):
            yield block.take(np.delete(np.arange(len(block)), sampled))

    def texts_for_a_vocabulary(self, size: int) -> Iterator[str]:
        share = max(size / _TOKENS_FROM_A_BLOCK, 1) / self._file.block_count
        random = np.random.default_rng(0)
        for block in self._blocks("counting the words"):
            yield from map(
                block.texts.__getitem__, np.flatnonzero(random.random(len(block)) < share)
            )


def _sample_of(block: Examples, share: float) -> Indices:
    hashes = np.array([zlib.crc32(text_key(text).encode()) for text in block.texts])
    sampled = np.flatnonzero(hashes < share * 2**32)
    # One text may fill a file.
    sampled = sampled[: int(2 * share * len(block)) + 100]
    if block.task != NUMERIC:
        return sampled
    # The sample also shows the range of the numbers, and holds any outliers.
    order = np.argsort(block.values(), kind="stable")
    return np.union1d(sampled, [order[: MOST_OUTLIERS + 1], order[-MOST_OUTLIERS - 1 :]])
