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
from textcnn_training.recipe import BranchSettings
from textcnn_training.starts.token_shares import (
    label_shares,
    none_logarithms,
    scripts_of,
    signs_of_none,
)

_EMBEDDED_NAT = 0.05
_MOST_NATS = 14  # against a label, from one token; more would coarsen the bytes of the rest


@torch.no_grad()
def start_from_counts(
    learner: Learner, position: int, corpus: Corpus, *, rows: Dataset, settings: BranchSettings
) -> None:
    """`settings.counts` is the share of naive Bayes's logits that a row of the usual length gets.

    The evidence takes the embedding's last dimensions, one for each label, and the bag at this
    position passes it on to the logits.
    """
    labels, branches, head = len(corpus.labels), learner.network.branches, learner.network.head
    learner.own[:, -labels:] = _EMBEDDED_NAT * _evidence(corpus, rows, settings)
    if learner.projection is not None:
        learner.projection[:, -labels:] = 0

    bag, first = branches[position], sum(each.branch.filters for each in branches[:position])
    divisor = corpus.labelled_tokens / corpus.labelled_rows + bag.branch.smoothing
    factor = settings.counts * divisor / _EMBEDDED_NAT / float(learner.gains[first])
    passing_on = factor**0.5 * torch.eye(labels)
    bag.layers[0].weight[:, :labels] = 0
    bag.layers[0].weight[-labels:, :labels] = passing_on
    head.weight[:, first : first + labels] = passing_on
    head.bias.zero_()
    if settings.none_of_these:  # which is not trained, and so must know which labels are common
        sizes = torch.from_numpy(rows.weights @ rows.targets + 1)
        head.bias.copy_(settings.counts * (sizes / sizes.max()).log())


@phase("counting the tokens")
def _evidence(corpus: Corpus, rows: Dataset, settings: BranchSettings) -> Tensor:
    """Return [tokens, labels]: each label's log-share, less that of none or else their mean."""
    counts = np.zeros((len(corpus.vocabulary.tokens), len(corpus.labels)))
    for part in _parts(corpus, rows):
        counts += _rows_with_each_token(part, corpus)
    # Digits and signs say more of where the rows came from than of their labels.
    tokens = corpus.vocabulary.tokens
    has_letters, scripts = np.array(list(map(_has_letters, tokens))), scripts_of(tokens)
    counts[~has_letters] = 0
    logarithms = np.log(label_shares(counts, scripts))
    if not settings.none_of_these:
        return torch.from_numpy(logarithms - logarithms.mean(axis=1, keepdims=True))
    logarithms -= none_logarithms(counts, scripts, corpus, bar=settings.none_of_these)[:, None]
    logarithms[~has_letters] = -signs_of_none(tokens)[~has_letters, None]
    return torch.from_numpy(logarithms.clip(min=-_MOST_NATS))


def _has_letters(token: str) -> bool:
    return not token.startswith("<") and any(map(is_a_word, token))


def _parts(corpus: Corpus, rows: Dataset) -> Iterator[Dataset]:
    yield rows
    if stored := corpus.stored:
        yield from map(stored.read, stored.parts(np.random.default_rng(0)))


def _rows_with_each_token(rows: Dataset, corpus: Corpus) -> Doubles:
    tokens = len(corpus.vocabulary.tokens)
    ids, bounds = rows.sequences.ids, np.append(0, rows.sequences.lengths.cumsum())
    has = sparse.csr_array((np.ones(len(ids), bool), ids.copy(), bounds), (len(rows), tokens))
    has.sum_duplicates()
    return np.asarray(
        (has.T @ sparse.csr_array(rows.targets * corpus.given_weights(rows)[:, None])).toarray()
    )
