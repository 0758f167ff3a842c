"""The encoder as it is, with a regression on top: the best teacher where rows are few."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import add

import torch
from torch import Tensor

from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import Objective
from textcnn_training.teachers.regression import Embedded, fit_regression
from textcnn_training.teachers.teacher import Teacher
from textcnn_training.teachers.text_vectors import TextVectors

PENALTIES = (0.01, 0.06, 0.3, 2.0)  # L2, from the lightest
_WORTH_ITS_TIME = 1.02  # the loss without a second encoder, against that with it


class FrozenEncoder(Teacher):
    name = "the frozen encoder"
    reads_text = True

    def __init__(
        self, train: Dataset, objective: Objective, *, vectors: TextVectors, penalty: float
    ) -> None:
        targets, weights = torch.tensor(train.targets), torch.tensor(train.weights)
        self.rows = Embedded(vectors(train), targets, weights)
        self.regression = fit_regression(self.rows, objective, penalty=penalty)
        self.vectors, self.penalty = vectors, penalty

    def logits(self, rows: Dataset) -> Tensor:
        return self.regression.logits(self.vectors(rows))


def best_settings(
    loss_with: Callable[[TextVectors, float], float], encoders: Sequence[TextVectors]
) -> tuple[TextVectors, float]:
    """Choose the penalty, and then one of the encoders, or all of them side by side."""
    loss_with, together, penalty = cache(loss_with), reduce(add, encoders), PENALTIES[0]
    for heavier in PENALTIES[1:]:
        if loss_with(together, heavier) >= loss_with(together, penalty):
            break
        penalty = heavier
    alone = min(encoders, key=lambda each: loss_with(each, penalty))
    is_enough = loss_with(alone, penalty) < _WORTH_ITS_TIME * loss_with(together, penalty)
    return alone if is_enough else together, penalty
