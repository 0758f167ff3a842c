"""Linear models on n-grams: teachers that cost seconds, and err elsewhere than the network."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from torch import Tensor

from textcnn.data.sequences import Indices, Sequences
from textcnn.data.task import NUMERIC
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import Objective
from textcnn_training.progress import phase
from textcnn_training.teachers.teacher import Teacher

_HASH_BITS = 23
_MOST_WEIGHTS = 30_000_000
_TOKENS_AT_ONCE = 250_000
_MOST_TOKENS_TO_SPELL = 1_500_000  # letters take ten times the memory, and matter less with more
_MARGIN_TO_LOGIT = 4  # roughly; blending fits the rest


def token_counts(sequences: Sequences, tokens: int) -> Any:
    """Count each row's tokens, in a sparse [rows, tokens] matrix."""
    ones, bounds = np.ones(len(sequences.ids), np.float32), [*sequences.starts, len(sequences.ids)]
    return sparse.csr_matrix((ones, sequences.ids, bounds), (len(sequences), tokens))


def _in_parts(sequences: Sequences) -> Iterator[Sequences]:
    count = min(len(sequences.ids) // _TOKENS_AT_ONCE + 1, max(len(sequences), 1))
    return map(sequences.take, np.array_split(np.arange(len(sequences)), count))


def _ngrams(sequences: Sequences, longest: int) -> Any:
    """Mark which hashed n-grams each row has, in a sparse [rows, 2 ** bits] matrix."""
    blocks = []
    for part in _in_parts(sequences):
        row_of = np.repeat(np.arange(len(part), dtype=np.uint64), part.lengths)
        hashes, keys = np.zeros(len(part.ids), np.uint64), []
        for extra in range(longest):
            ids = part.ids[extra:].astype(np.uint64)
            hashes = (hashes[: len(ids)] + ids + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> np.uint64(29)
            key = row_of[extra:] << np.uint64(_HASH_BITS) | hashes >> np.uint64(64 - _HASH_BITS)
            keys.append(key[row_of[extra:] == row_of[: len(ids)]])
        found = np.sort(np.concatenate(keys)).astype(np.int64)
        found = found[np.diff(found, prepend=-1) > 0]
        starts = np.searchsorted(found, np.arange(len(part) + 1) << _HASH_BITS)
        columns = (found & (2**_HASH_BITS - 1)).astype(np.int32)
        marks = (np.ones(len(found), np.float32), columns, starts.astype(np.int32))
        blocks.append(sparse.csr_matrix(marks, shape=(len(part), 2**_HASH_BITS)))
    return sparse.vstack(blocks, format="csr")


def _repeated_columns(counts: Indices, labels: int) -> Indices:
    repeated = np.flatnonzero(counts >= min(2, counts.max()))
    commonest = np.argsort(-counts[repeated], kind="stable")[: _MOST_WEIGHTS // labels]
    return np.sort(repeated[commonest])


class _LinearTeacher(Teacher):
    """An SVM for each label, or a ridge regression for a number."""

    @abstractmethod
    def _features(self, batch: Sequences) -> Any: ...

    def _fit(self, features: Any, train: Dataset, objective: Objective) -> None:
        if objective.task == NUMERIC:
            self._fit_ridge(features, train, objective)
        else:
            self._fit_svms(features.astype(np.float64), train, objective)

    def _fit_svms(self, features: Any, train: Dataset, objective: Objective) -> None:
        self._weights = np.zeros((features.shape[1], train.label_count), np.float32)
        self._bias = np.full(train.label_count, -1, np.float32)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for label, truth in enumerate(objective.truth(train.targets).T):
                is_known = ~np.isnan(train.targets[:, label])
                if truth.any() and not truth[is_known].all():
                    svm = LinearSVC(C=0.5, tol=0.05, dual=True, random_state=0)
                    svm.fit(features, truth, sample_weight=train.weights * is_known)
                    self._weights[:, label], self._bias[label] = svm.coef_[0], svm.intercept_[0]
        self._weights *= _MARGIN_TO_LOGIT
        self._bias *= _MARGIN_TO_LOGIT

    def _fit_ridge(self, features: Any, train: Dataset, objective: Objective) -> None:
        values = (train.targets[:, 0] - objective.centre) / objective.spread
        ridge = Ridge(alpha=1.0, solver="sparse_cg")
        ridge.fit(features, values, sample_weight=train.weights)
        self._weights, self._bias = ridge.coef_[:, None], np.array([ridge.intercept_], np.float32)

    def logits(self, rows: Dataset) -> Tensor:
        features = (self._features(part).astype(np.float32) for part in _in_parts(rows.sequences))
        margins = [part @ self._weights for part in features]
        return torch.from_numpy(np.asarray(np.vstack(margins) + self._bias, np.float32))


class NgramTeacher(_LinearTeacher):
    """Up to three tokens, weighted by how unevenly the labels use them: strong on long texts."""

    name = "a linear n-gram model"

    @phase("fitting a linear n-gram model")
    def __init__(self, train: Dataset, objective: Objective) -> None:
        marks = _ngrams(train.sequences, longest=3)
        counts = np.bincount(marks.indices, minlength=marks.shape[1])
        self._columns = _repeated_columns(counts, train.label_count)
        marks, counts = marks[:, self._columns], counts[self._columns]
        if objective.task == NUMERIC:
            scales = np.log(len(train) / np.maximum(counts, 1)) + 1
        else:
            inside = marks.T @ np.nan_to_num(train.targets) + 1  # [n-grams, labels]
            outside = counts[:, None].astype(np.float32) + 2 - inside
            ratios = np.log(inside / inside.sum(axis=0) / (outside / outside.sum(axis=0)))
            scales = np.abs(ratios).max(axis=1) + 0.25
        self._scales = sparse.diags(scales.astype(np.float32))
        self._fit(normalize(marks @ self._scales), train, objective)

    def _features(self, batch: Sequences) -> Any:
        return normalize(_ngrams(batch, longest=3)[:, self._columns] @ self._scales)


class SpellingTeacher(_LinearTeacher):
    """TF-IDF of tokens, their pairs and their letters: strong where a label has few rows.

    Letters carry what is learned about "neoplasm" over to "neoplastic", and counts say what a text
    is about.
    """

    name = "a linear model of spellings"

    @phase("fitting a linear model of spellings")
    def __init__(self, train: Dataset, objective: Objective, *, tokens: list[str]) -> None:
        spellings = CountVectorizer(analyzer="char_wb", ngram_range=(3, 5), dtype=np.float32)
        self._letters_of_tokens = sparse.identity(len(tokens), np.float32, "csr")
        if len(train.sequences.ids) <= _MOST_TOKENS_TO_SPELL:
            self._letters_of_tokens = spellings.fit_transform(tokens)
        blocks, self._columns, self._weighers = self._blocks(train.sequences), [], []
        for block in blocks:
            counts = np.bincount(block.indices, minlength=block.shape[1])
            self._columns.append(_repeated_columns(counts, train.label_count))
            weigher = TfidfTransformer(sublinear_tf=True)
            self._weighers.append(weigher.fit(block[:, self._columns[-1]]))
        self._fit(self._weighed(blocks), train, objective)

    def _blocks(self, batch: Sequences) -> list[Any]:
        counts = token_counts(batch, tokens=self._letters_of_tokens.shape[0])
        return [_ngrams(batch, longest=2), counts @ self._letters_of_tokens]

    def _weighed(self, blocks: list[Any]) -> Any:
        parts = zip(blocks, self._columns, self._weighers, strict=True)
        weighed = [weigher.transform(block[:, columns]) for block, columns, weigher in parts]
        return sparse.hstack(weighed, format="csr")

    def _features(self, batch: Sequences) -> Any:
        return self._weighed(self._blocks(batch))
