"""A linear model on token n-grams: a teacher that is strong on long texts and costs seconds."""

import warnings
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from torch import Tensor

from textcnn.sequences import Indices, Sequences
from textcnn.task import NUMERIC
from textcnn_training.data.dataset import Dataset
from textcnn_training.objective import Objective
from textcnn_training.progress import phase
from textcnn_training.teachers.teacher import Teacher

_HASH_BITS = 23
_LONGEST_NGRAM = 3
_MOST_WEIGHTS = 30_000_000
_TOKENS_AT_ONCE = 1_000_000
_MARGIN_TO_LOGIT = 4  # roughly; blending fits the rest


def _ngrams(sequences: Sequences) -> Any:
    """Mark which hashed n-grams each row has, in a sparse [rows, 2 ** bits] matrix."""
    blocks = []
    block_count = len(sequences.ids) // _TOKENS_AT_ONCE + 1
    for rows in np.array_split(np.arange(len(sequences)), block_count):
        part = sequences.take(rows)
        row_of = np.repeat(np.arange(len(part), dtype=np.uint64), part.lengths)
        hashes, keys = np.zeros(len(part.ids), np.uint64), []
        for extra in range(_LONGEST_NGRAM):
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


class NgramTeacher(Teacher[Sequences]):
    """An SVM on n-grams that are weighted by how unevenly the labels use them; or a ridge."""

    name = "a linear n-gram model"

    @phase("fitting a linear n-gram model")
    def __init__(self, train: Dataset, objective: Objective) -> None:
        marks = _ngrams(train.sequences)
        counts = np.bincount(marks.indices, minlength=marks.shape[1])
        repeated = np.flatnonzero(counts >= min(2, counts.max()))
        most = _MOST_WEIGHTS // train.label_count
        self._columns = np.sort(repeated[np.argsort(-counts[repeated], kind="stable")[:most]])
        marks, counts = marks[:, self._columns], counts[self._columns]
        if objective.task == NUMERIC:
            self._fit_ridge(marks, counts, train, objective)
        else:
            self._fit_svms(marks, counts, train, objective)

    def _fit_svms(self, marks: Any, counts: Indices, train: Dataset, objective: Objective) -> None:
        inside = marks.T @ train.targets + 1  # [n-grams, labels]
        outside = counts[:, None] + 2 - inside
        ratios = np.log(inside / inside.sum(axis=0) / (outside / outside.sum(axis=0)))
        self._scales = sparse.diags(np.abs(ratios).max(axis=1).astype(np.float32) + 0.25)
        features = normalize(marks @ self._scales).astype(np.float64)
        self._weights = np.zeros((features.shape[1], train.label_count), np.float32)
        self._bias = np.full(train.label_count, -1, np.float32)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for label, truth in enumerate(objective.truth(train.targets).T):
                if truth.any() and not truth.all():
                    svm = LinearSVC(C=0.5, tol=0.05, dual=True, random_state=0)
                    svm.fit(features, truth, sample_weight=train.weights)
                    self._weights[:, label], self._bias[label] = svm.coef_[0], svm.intercept_[0]
        self._weights *= _MARGIN_TO_LOGIT
        self._bias *= _MARGIN_TO_LOGIT

    def _fit_ridge(self, marks: Any, counts: Indices, train: Dataset, objective: Objective) -> None:
        rarity = np.log(len(train) / np.maximum(counts, 1)) + 1
        self._scales = sparse.diags(rarity.astype(np.float32))
        values = (train.targets[:, 0] - objective.centre) / objective.spread
        ridge = Ridge(alpha=1.0, solver="sparse_cg")
        ridge.fit(normalize(marks @ self._scales), values, sample_weight=train.weights)
        self._weights, self._bias = ridge.coef_[:, None], np.array([ridge.intercept_], np.float32)

    def logits(self, batch: Sequences) -> Tensor:
        features = normalize(_ngrams(batch)[:, self._columns] @ self._scales)
        return torch.from_numpy(np.asarray(features @ self._weights + self._bias, np.float32))
