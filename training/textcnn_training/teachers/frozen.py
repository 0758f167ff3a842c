"""The encoder as it is, with a regression on top: the best teacher where rows are few."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from textcnn_training.calibration.out_of_fold import Scored, out_of_fold
from textcnn_training.calibration.temperature import best_temperature
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.objective import Objective
from textcnn_training.teachers.regression import Embedded, fit_regression
from textcnn_training.teachers.remembered import RememberedAnswers
from textcnn_training.teachers.teacher import Teacher

PENALTIES = (0.01, 0.06, 0.3, 2.0)  # L2, from the lightest


class FrozenEncoder(Teacher):
    name = "the frozen encoder"
    reads_text = True

    def __init__(
        self, train: Dataset, objective: Objective, *, vectors: RememberedAnswers, penalty: float
    ) -> None:
        targets, weights = torch.tensor(train.targets), torch.tensor(train.weights)
        self.rows = Embedded(vectors(train), targets, weights)
        self.regression = fit_regression(self.rows, objective, penalty=penalty)
        self.vectors, self.penalty = vectors, penalty

    def logits(self, rows: Dataset) -> Tensor:
        return self.regression.logits(self.vectors(rows))


def best_penalty(
    fitted: Callable[[Fold, float], FrozenEncoder], folds: Sequence[Fold], corpus: Corpus
) -> float:
    """Raise the penalty for as long as that lowers the loss out of fold."""

    def loss_with(penalty: float) -> float:
        scored = out_of_fold(
            folds, corpus, lambda fold, rows: Scored(rows, fitted(fold, penalty).logits(rows))
        )
        return best_temperature(scored, corpus.objective).loss

    best, lowest = PENALTIES[0], float("inf")
    for penalty in PENALTIES if folds else ():
        if (loss := loss_with(penalty)) >= lowest:
            break
        best, lowest = penalty, loss
    return best
