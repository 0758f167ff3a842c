"""The one loop over folds: each fold's rows, scored by something that did not learn from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import torch
from torch import Tensor

from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold


@dataclass(frozen=True)
class Scored:
    rows: Dataset
    logits: Tensor

    def __add__(self, other: "Scored") -> "Scored":
        return Scored(self.rows + other.rows, torch.cat([self.logits, other.logits]))


def out_of_fold(
    folds: Sequence[Fold], corpus: Corpus, score: Callable[[Fold, Dataset], Tensor]
) -> Scored:
    """`score` learns from a fold's training rows, and returns its logits for the rows given."""
    validation = [(fold, corpus.validation_rows(fold)) for fold in folds]
    return reduce(add, [Scored(rows, score(fold, rows)) for fold, rows in validation])
