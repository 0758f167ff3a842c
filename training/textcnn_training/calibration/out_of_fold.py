"""The one loop over folds: each fold's rows, scored by something that did not learn from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np
import torch
from torch import Tensor

from textcnn.data.sequences import Sequences, row_slices
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.objective import Objective

_SHORTLIST = 256


@dataclass(frozen=True)
class Scored:
    """Of many labels, only each row's best have their logits kept; `shortlist` says which."""

    rows: Dataset
    logits: Tensor
    shortlist: Tensor | None = None

    def __add__(self, other: "Scored") -> "Scored":
        shortlists = [each for each in (self.shortlist, other.shortlist) if each is not None]
        logits = torch.cat([self.logits, other.logits])
        return Scored(self.rows + other.rows, logits, torch.cat(shortlists) if shortlists else None)

    @cached_property
    def targets(self) -> Tensor:
        """One for each logit."""
        if self.shortlist is None:
            return torch.from_numpy(self.rows.targets)
        return torch.from_numpy(self.rows.sparse_targets.at(self.shortlist.numpy()))

    def accuracy(self, objective: Objective) -> float | None:
        """Of many labels, it is enough that the best one applies."""
        if self.shortlist is None:
            return objective.accuracy(self.logits, self.targets)
        return (self.targets[:, 0] >= 0.5).float().mean().item()


def scored_by(logits_of: Callable[[Sequences], Tensor], rows: Dataset) -> Scored:
    if not rows.has_many_labels:
        return Scored(rows, logits_of(rows.sequences))
    logits = torch.empty(len(rows), _SHORTLIST)
    shortlist = torch.empty(len(rows), _SHORTLIST, dtype=torch.int64)
    for some in row_slices(len(rows), rows.label_count):
        sequences = rows.sequences.take(np.arange(len(rows))[some])
        logits[some], shortlist[some] = logits_of(sequences).topk(_SHORTLIST)
    return Scored(rows, logits, shortlist)


def out_of_fold(
    folds: Sequence[Fold], corpus: Corpus, score: Callable[[Fold, Dataset], Scored]
) -> Scored:
    """`score` learns from a fold's training rows, and scores the rows given."""
    return reduce(add, [score(fold, corpus.validation_rows(fold)) for fold in folds])
