"""Tokenized rows on disk, which an epoch takes in shuffled parts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textcnn.data.sequences import Floats, Indices, Sequences
from textcnn.storage.spool import Spool
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS, SparseTargets

_PAGES_A_PART = 512
_ROWS_A_PART, _TOKENS_A_PART, _DENSE_TARGETS_A_PART = 2**16, 2**21, 2**24


@dataclass(frozen=True)
class _Page:
    sequences: Sequences
    targets: SparseTargets
    weights: Floats


class StoredRows:
    """A part is many small pages from all over the file, so the file's order does not matter."""

    def __init__(self, folder: Path, label_count: int) -> None:
        self._pages = Spool[_Page](folder)
        self.rows = self.tokens = 0
        self.rows_of_label = np.zeros(label_count)
        is_dense = label_count <= MOST_DENSE_LABELS
        self._rows_a_part = min(
            _ROWS_A_PART, _DENSE_TARGETS_A_PART // (label_count * is_dense or 1)
        )

    def add(
        self,
        sequences: Sequences,
        targets: SparseTargets,
        weights: Floats,
        random: np.random.Generator,
    ) -> None:
        self.rows += len(sequences)
        self.tokens += len(sequences.ids)
        self.rows_of_label += targets.label_sums()
        parts = max(len(sequences) / self._rows_a_part, len(sequences.ids) / _TOKENS_A_PART)
        pages = min(int(parts * _PAGES_A_PART) + 1, len(sequences))
        for rows in np.array_split(random.permutation(len(sequences)), pages) if pages else ():
            self._pages.append(_Page(sequences.take(rows), targets[rows], weights[rows]))

    def parts(self, random: np.random.Generator) -> list[Indices]:
        """Deal out the pages."""
        pages = random.permutation(len(self._pages))
        return np.array_split(pages, -(-len(pages) // _PAGES_A_PART))

    def read(self, part: Indices) -> Dataset:
        pages = [self._pages[at] for at in np.sort(part).tolist()]
        sequences = Sequences.joined([page.sequences for page in pages])
        targets = SparseTargets.joined([page.targets for page in pages])
        weights = np.concatenate([page.weights for page in pages])
        return Dataset(sequences, targets, weights).labelled_as(targets)
