"""Weighing teachers by how well they fit validation rows. One that does not help gets nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from textcnn_training.calibration.out_of_fold import Scored, out_of_fold
from textcnn_training.calibration.temperature import doubted
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.objective import Objective
from textcnn_training.teachers.teacher import Teacher

_PRIOR_ROWS = 5  # so many rows' loss is the price of moving a share by 1 from the prior


@dataclass(frozen=True)
class Blend:
    shares: dict[str, float]  # of each teacher's logits
    loss: float  # on the validation rows

    def logits(self, teachers: Sequence[Teacher], rows: Dataset) -> Tensor:
        stacked = torch.stack([teacher.logits(rows) for teacher in teachers], dim=-1)
        return stacked @ torch.tensor([self.shares.get(each.name, 0.0) for each in teachers])


def fit_blend(
    valid_logits: dict[str, Tensor],
    valid: Dataset,
    objective: Objective,
    *,
    prior: dict[str, float] | None = None,
) -> Blend:
    """With a `prior`, the rows may be very few, and must show cause to move the shares from it."""
    stacked = torch.stack(list(valid_logits.values()), dim=-1).double()  # [rows, labels, teachers]
    targets = torch.from_numpy(valid.targets)
    targets = doubted(targets, objective) if prior else targets
    weights = torch.from_numpy(valid.weights).double()
    expected = np.array([(prior or {}).get(name, 0.0) for name in valid_logits])
    pull = _PRIOR_ROWS / len(valid) if prior else 0.0

    def loss(shares: np.ndarray) -> float:
        losses = objective.row_losses(stacked @ torch.from_numpy(shares), targets.double())
        penalty = pull * np.square(shares - expected).sum()
        return float(torch.dot(losses, weights) / weights.sum() + penalty)

    teachers = len(valid_logits)
    best = minimize(loss, np.full(teachers, 0.5), bounds=[(0, 3)] * teachers, tol=1e-5)
    return Blend(shares=dict(zip(valid_logits, best.x.tolist(), strict=True)), loss=float(best.fun))


def weigh_out_of_fold(
    teachers_of: Callable[[Fold], list[Teacher]],
    folds: Sequence[Fold],
    corpus: Corpus,
    *,
    prior: dict[str, float] | None = None,
) -> Blend:
    """Blend teachers by their answers for the rows that each fold kept from them."""

    def answers(fold: Fold, rows: Dataset) -> Scored:
        logits = [teacher.logits(rows) for teacher in teachers_of(fold)]
        return Scored(rows, torch.stack(logits, dim=-1))

    scored = out_of_fold(folds, corpus, answers)
    names = [teacher.name for teacher in teachers_of(folds[0])]
    logits = dict(zip(names, scored.logits.unbind(dim=-1), strict=True))
    return fit_blend(logits, scored.rows, corpus.objective, prior=prior)
