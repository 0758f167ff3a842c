"""Texts of each label, drawn from a network that has no rows left to show."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from textcnn.data.sequences import Doubles, Ids, Indices, Sequences
from textcnn.data.task import NUMERIC
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.augment import with_markers, without_markers
from textcnn_training.corpus.vocabulary import is_a_word
from textcnn_training.objective import objective_of
from textcnn_training.pretrained.own_classifier import OwnClassifier
from textcnn_training.progress import phase

_FEWEST_TOKENS, _MOST_TOKENS = 3, 400
_TELLING_SHARE, _MOST_TELLING = 0.4, 16  # of a text's tokens; the others are common words
_REAL_SHARE = 0.7  # of those, drawn from the rows
_SHARPNESS = 1.5
_COMMON_WORDS = 30
_ROUNDS, _REDRAWN_SHARE = 6, 0.3
_SURE_ENOUGH = 0.9
_FEWEST_TEXTS_A_LABEL, _MOST_TEXTS_COUNTED = 60, 20_000


@phase("recalling what the checkpoint knows")
def made_up_texts(
    scores_of: Callable[[Sequences], Tensor],
    labels: Indices,
    *,
    vocabulary: Vocabulary,
    real: Sequences,
    random: np.random.Generator,
) -> Sequences:
    """Return a text for each entry of `labels`, like the `real` ones in all but its meaning."""
    real = without_markers(real, vocabulary.markers)
    drawer = _Drawer(scores_of, vocabulary, real.ids, random)
    lengths = np.clip(random.choice(real.lengths, len(labels)), _FEWEST_TOKENS, _MOST_TOKENS)
    label_of_token = np.repeat(labels, lengths)
    telling = np.repeat(np.minimum(_TELLING_SHARE, _MOST_TELLING / lengths), lengths)

    def as_texts(ids: Indices) -> Sequences:
        return with_markers(Sequences(ids.astype(np.int32), lengths), vocabulary.markers)

    def own_scores(ids: Indices) -> Tensor:
        return scores_of(as_texts(ids))[np.arange(len(labels)), labels]

    ids = drawer.tokens_for(label_of_token, telling)
    scores = own_scores(ids)
    for _ in range(_ROUNDS):
        is_redrawn = random.random(len(ids)) < _REDRAWN_SHARE
        tried = np.where(is_redrawn, drawer.tokens_for(label_of_token, telling), ids)
        tried_scores = own_scores(tried)
        is_better = (tried_scores > scores) & (scores < _SURE_ENOUGH)
        ids = np.where(np.repeat(is_better.numpy(), lengths), tried, ids)
        scores = torch.where(is_better, tried_scores, scores)
    return as_texts(ids)


def texts_for_rare_labels(
    teacher: OwnClassifier, texts: list[str], random: np.random.Generator
) -> list[str]:
    """Make up texts for the labels that it gives to few of these, which would else be lost."""
    if teacher.task == NUMERIC:
        return []
    sample, vocabulary = texts[:_MOST_TEXTS_COUNTED], teacher.engine.file.vocabulary
    objective = objective_of(teacher.task)
    counts = objective.truth(objective.scores(teacher.logits(sample)).numpy()).sum(axis=0)
    wanted = np.repeat(np.arange(len(counts)), np.maximum(_FEWEST_TEXTS_A_LABEL - counts, 0))
    if not len(wanted):
        return []
    real = teacher.engine.tokenizer.encode_batch(sample)
    rows = made_up_texts(teacher.scores_of, wanted, vocabulary=vocabulary, real=real, random=random)
    rows, words = without_markers(rows, vocabulary.markers), vocabulary.bare_tokens
    return [" ".join(words[token] for token in rows[at]) for at in range(len(rows))]


class _Drawer:
    def __init__(
        self,
        scores_of: Callable[[Sequences], Tensor],
        vocabulary: Vocabulary,
        real_tokens: Ids,
        random: np.random.Generator,
    ) -> None:
        self._real_tokens = real_tokens
        words = [at for at, token in enumerate(vocabulary.bare_tokens) if _is_whole_word(token)]
        self._words, self._random = np.array(words or range(1, len(vocabulary.bare_tokens))), random
        alone = Sequences(self._words.astype(np.int32), np.ones(len(self._words), np.int64))
        scores = scores_of(with_markers(alone, vocabulary.markers)).double().numpy()
        # A vocabulary lists its commonest words first.
        self._frequencies = 1 / (np.arange(len(self._words)) + _COMMON_WORDS) ** 2
        self._affinities = np.sqrt(self._frequencies)[:, None] * (scores + 1e-12) ** _SHARPNESS

    def tokens_for(self, labels: Indices, telling: Doubles) -> Indices:
        """`telling` is each token's chance to be a sign of its label."""
        tokens = self._drawn(self._frequencies, len(labels))
        # Or else the rows' everyday words would all become signs of their own labels.
        is_real = self._random.random(len(labels)) < _REAL_SHARE * bool(len(self._real_tokens))
        tokens[is_real] = self._random.choice(self._real_tokens, is_real.sum())
        is_telling = self._random.random(len(labels)) < telling
        for label in np.unique(labels):
            places = np.flatnonzero(is_telling & (labels == label))
            tokens[places] = self._drawn(self._affinities[:, label], len(places))
        return tokens

    def _drawn(self, weights: np.ndarray, count: int) -> Indices:
        return self._random.choice(self._words, count, p=weights / weights.sum())


def _is_whole_word(token: str) -> bool:
    return is_a_word(token) and (len(token) > 1 or not token.isascii())
