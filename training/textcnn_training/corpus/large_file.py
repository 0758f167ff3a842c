"""More labelled rows than memory should hold: an even sample of them, and the rest on demand."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.labels import label_name
from textcnn.data.sequences import Doubles, Ids, Indices
from textcnn.data.task import NUMERIC
from textcnn.formats.examples_reader import LabelledFile
from textcnn_training.corpus.folds import ROWS_FOR_ONE_TO_SPARE, ROWS_TO_MEASURE_A_LABEL
from textcnn_training.corpus.labels import MOST_OUTLIERS, count_labels
from textcnn_training.corpus.learned_rows import checksums_of
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS
from textcnn_training.progress import counted

_BLOCKS_IN_THE_SAMPLE, _TOKENS_FROM_A_BLOCK = 0.5, 12_000
_ROWS_OF_A_RARE_LABEL = 3 * ROWS_TO_MEASURE_A_LABEL


class LargeFile:
    """A text's hash says if it is in the sample, so duplicates are never on both sides."""

    def __init__(self, file: LabelledFile, working_folder: Path) -> None:
        self.rows, self.working_folder, self._file = file.rows, working_folder, file
        self._digest = hashlib.sha256()
        self._sampled: list[Indices] = []  # of each block
        self._samples: list[Examples] = []
        self._checksums: list[Ids] = []
        self.label_counts = count_labels(self._surveyed_blocks())
        self.checksums = np.concatenate(self._checksums)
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
            self._checksums.append(checksums_of(block.texts))
            self._sampled.append(_sample_of(block, self._checksums[-1], self._shares(block, share)))
            self._samples.append(block.take(self._sampled[-1]))
            yield block

    def _shares(self, block: Examples, usual: float) -> Doubles:
        """Give each row its chance to be in the sample, where a rare label needs enough."""
        counts = self._file.label_counts
        rare = {
            name: _ROWS_OF_A_RARE_LABEL / rows
            for name, rows in counts.items()
            if ROWS_FOR_ONE_TO_SPARE <= rows < _ROWS_OF_A_RARE_LABEL / usual
        }
        if not rare or len(counts) > MOST_DENSE_LABELS:
            return np.full(len(block), usual)
        of_rows = ((rare.get(label_name(label), usual) for label in row) for row in block.labels)
        return np.array([min(max(shares, default=usual), 1) for shares in of_rows])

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


def _sample_of(block: Examples, checksums: Ids, shares: Doubles) -> Indices:
    sampled = np.flatnonzero(checksums.view(np.uint32) < shares * 2**32)
    # One text may fill a file.
    sampled = sampled[: int(2 * shares.sum()) + 100]
    if block.task != NUMERIC:
        return sampled
    # The sample also shows the range of the numbers, and holds any outliers.
    order = np.argsort(block.values(), kind="stable")
    return np.union1d(sampled, [order[: MOST_OUTLIERS + 1], order[-MOST_OUTLIERS - 1 :]])
