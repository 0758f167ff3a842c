"""Starting a bag as naive Bayes, which is strong wherever a label shows in many tokens."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from textcnn.data.sequences import Doubles
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.vocabulary import is_a_word
from textcnn_training.network.learner import Learner
from textcnn_training.progress import phase

_DISCOUNT = 0.5  # of a row: a token that a label has had once may well be a stray
_UNSEEN = 0.08  # what a token counts that an average label has never had
_EMBEDDED_NAT = 0.05


@torch.no_grad()
def start_from_counts(
    learner: Learner, position: int, corpus: Corpus, *, rows: Dataset, strength: float
) -> None:
    """`strength` is the share of naive Bayes's logits that a row of the usual length gets.

    The evidence takes the embedding's last dimensions, one for each label, and the bag at this
    position passes it on to the logits.
    """
    labels, branches, head = len(corpus.labels), learner.network.branches, learner.network.head
    learner.own[:, -labels:] = _EMBEDDED_NAT * _evidence(corpus, rows)
    if learner.projection is not None:
        learner.projection[:, -labels:] = 0

    bag, first = branches[position], sum(each.branch.filters for each in branches[:position])
    divisor = corpus.labelled_tokens / corpus.labelled_rows + bag.branch.smoothing
    factor = strength * divisor / _EMBEDDED_NAT / float(learner.gains[first])
    passing_on = factor**0.5 * torch.eye(labels)
    bag.layers[0].weight[:, :labels] = 0
    bag.layers[0].weight[-labels:, :labels] = passing_on
    head.weight[:, first : first + labels] = passing_on
    head.bias.zero_()


@phase("counting the tokens")
def _evidence(corpus: Corpus, rows: Dataset) -> Tensor:
    """Return [tokens, labels]: the logarithm of each label's share, less their mean."""
    counts = np.zeros((len(corpus.vocabulary.tokens), len(corpus.labels)))
    for part in _parts(corpus, rows):
        counts += _rows_with_each_token(part, corpus)
    # Digits and signs say more of where the rows came from than of their labels.
    counts[[not _has_letters(token) for token in corpus.vocabulary.tokens]] = 0
    totals = counts.sum(axis=0).clip(min=1)
    shares = (counts - _DISCOUNT).clip(min=0) / totals + _UNSEEN / np.median(totals)
    logarithms = np.log(shares)
    return torch.from_numpy(logarithms - logarithms.mean(axis=1, keepdims=True))


def _has_letters(token: str) -> bool:
    return not token.startswith("<") and any(map(is_a_word, token))


def _parts(corpus: Corpus, rows: Dataset) -> Iterator[Dataset]:
    yield rows
    if stored := corpus.stored:
        yield from map(stored.read, stored.parts(1, np.random.default_rng(0)))


def _rows_with_each_token(rows: Dataset, corpus: Corpus) -> Doubles:
    tokens = len(corpus.vocabulary.tokens)
    ids, bounds = rows.sequences.ids, np.append(0, rows.sequences.lengths.cumsum())
    has = sparse.csr_array((np.ones(len(ids), bool), ids.copy(), bounds), (len(rows), tokens))
    has.sum_duplicates()
    return np.asarray(
        (has.T @ sparse.csr_array(rows.targets * corpus.given_weights(rows)[:, None])).toarray()
    )
