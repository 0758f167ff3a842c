"""The first vectors of thousands of labels."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.data.sequences import Sequences
from textcnn_training.corpus.augment import without_markers
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.network.label_vectors import LabelVectors
from textcnn_training.network.learner import Learner


@torch.no_grad()
def fresh_label_vectors(learner: Learner, corpus: Corpus) -> LabelVectors:
    """A name goes through the same bag as a text, so that from the start they match."""
    projections = []
    for filters in learner.network.branches:
        weight = filters.layers[0].weight
        if filters.branch.is_bag:
            projections.append(nn.init.orthogonal_(weight).clone())
            weight.mul_(2)  # a mean that is smoothed by its own length is halved
        else:
            projections.append(torch.zeros(len(weight), filters.branch.filters))
    no_rows = torch.zeros(0, len(learner.gains) + 1)
    return _label_vectors(no_rows, corpus, projection=torch.cat(projections, dim=1))


def continued_label_vectors(learner: Learner, corpus: Corpus, head: nn.Linear) -> LabelVectors:
    """What the names gave is in the old rows already."""
    rows = torch.cat([head.weight / learner.gains, head.bias.unsqueeze(1)], dim=1)
    projection = torch.zeros(learner.own.shape[1], len(learner.gains))
    return _label_vectors(rows, corpus, projection=projection)


def _label_vectors(known: Tensor, corpus: Corpus, *, projection: Tensor) -> LabelVectors:
    """The labels after the `known` ones start with no weights, and their share for a bias."""
    rows = torch.from_numpy(corpus.rows_of_label).float() + 1
    own = functional.pad((rows / rows.sum()).log().unsqueeze(1), (known.shape[1] - 1, 0))
    own[: len(known)] = known
    words = without_markers(corpus.names.sequences, corpus.vocabulary.markers)
    lengths = np.zeros(len(own), np.int64)
    lengths[corpus.names.sparse_targets.labels.ids] = words.lengths
    return LabelVectors(own, Sequences(words.ids, lengths), projection)
