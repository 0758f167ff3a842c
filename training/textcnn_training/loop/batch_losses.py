"""The labels that a batch is scored on, and its loss there: all of them, or a sample."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.data.sequences import Doubles, Floats, Indices
from textcnn_training.corpus.sparse_targets import SparseTargets
from textcnn_training.loop.row_adam import RowAdam
from textcnn_training.network.arithmetic import fast_arithmetic
from textcnn_training.network.learner import Learner
from textcnn_training.network.token_batch import TokenBatch
from textcnn_training.objective import Objective

_DRAWN_LABELS = 2048
_LABELS_UNIT = 256  # a product in bfloat16 is compiled anew for each shape
# It keeps the softmax's divisor near 1, so that a logit alone says how likely its label is.
_DIVISOR_PENALTY = 0.02


class BatchLosses(ABC):
    tokens: Tensor  # whose vectors it needs: first the batch's own

    @abstractmethod
    def of_rows(self, pooled: Tensor, vectors: Tensor) -> Tensor: ...

    @abstractmethod
    def update(self, optimizer: RowAdam, rate: float) -> None:
        """Step any weights that the dense optimizer does not hold."""


class OnAllLabels(BatchLosses):
    def __init__(
        self, learner: Learner, batch: TokenBatch, targets: Floats, objective: Objective
    ) -> None:
        self.tokens, self._learner, self._objective = batch.tokens, learner, objective
        self._targets = _placed(targets, learner)

    def of_rows(self, pooled: Tensor, vectors: Tensor) -> Tensor:
        logits = self._learner.logits(pooled, self._targets.shape[1])  # [batch, labels]
        return self._objective.row_losses(logits, self._targets)

    def update(self, optimizer: RowAdam, rate: float) -> None:
        """It holds them all."""


class OnSampledLabels(BatchLosses):
    """A softmax over the batch's own labels and some drawn by chance, which a row's labels share.

    Each other label stands for those that were not drawn, by the inverse of its chance to be there.
    """

    def __init__(
        self,
        learner: Learner,
        batch: TokenBatch,
        targets: SparseTargets,
        *,
        label_shares: Doubles,
        random: np.random.Generator,
    ) -> None:
        assert learner.label_vectors is not None
        self._label_vectors, self._gains = learner.label_vectors, learner.gains
        batch_size, label_count = targets.shape
        labels, chance = _with_drawn(np.unique(targets.labels.ids), label_count, random)
        missed = (1 - label_shares[labels]) ** (batch_size - 1) * (1 - chance)
        self._corrections = _placed(-np.log1p(-missed).astype(np.float32), learner)
        self._labels = _placed(labels, learner)
        self._own = self._label_vectors.own.index_select(0, self._labels).requires_grad_()
        self.tokens, self._names = batch.with_more(self._label_vectors.names.take(labels))

        rows, sums = targets.rows, targets.row_sums().astype(np.float32)
        self._rows = _placed(rows, learner)
        self._columns = _placed(np.searchsorted(labels, targets.labels.ids), learner)
        self._shares = _placed(targets.values / sums[rows], learner)
        self._has_labels = _placed(sums, learner) > 0

    def of_rows(self, pooled: Tensor, vectors: Tensor) -> Tensor:
        features = pooled * self._gains
        with fast_arithmetic(pooled.device):
            head = self._label_vectors.rows(self._own, vectors, self._names)  # with the bias last
            products = functional.linear(features, head[:, :-1])  # [batch, labels]
        logits = products.float().add_(head[:, -1] + self._corrections)
        # A row's own labels are sure to be there.
        logits.index_put_((self._rows, self._columns), -self._corrections[self._columns], True)
        log_divisors = logits.logsumexp(dim=1)
        own = head.index_select(0, self._columns)
        of_own = (features.index_select(0, self._rows) * own[:, :-1]).sum(1) + own[:, -1]
        losses = log_divisors.index_add(0, self._rows, -self._shares * of_own)
        losses = losses + _DIVISOR_PENALTY * log_divisors.square()
        return torch.where(self._has_labels, losses, functional.softplus(log_divisors))

    def update(self, optimizer: RowAdam, rate: float) -> None:
        assert self._own.grad is not None
        optimizer.step(
            self._label_vectors.own, rows=self._labels, gradient=self._own.grad, rate=rate
        )


def _with_drawn(
    present: Indices, label_count: int, random: np.random.Generator
) -> tuple[Indices, float]:
    """Return the labels with some others, and the chance that any other had to be drawn."""
    others = np.setdiff1d(np.arange(label_count), present, assume_unique=True)
    wanted = _DRAWN_LABELS + -len(present) % _LABELS_UNIT
    if wanted >= len(others):
        return np.arange(label_count), 1.0
    return np.union1d(present, random.choice(others, wanted, replace=False)), wanted / len(others)


def _placed(array: Floats | Indices, learner: Learner) -> Tensor:
    return torch.from_numpy(array).to(learner.own.device, non_blocking=True)
