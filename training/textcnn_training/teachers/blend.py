"""Weighing teachers by how well they fit validation rows. One that does not help gets nothing."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from textcnn_training.data.dataset import Dataset
from textcnn_training.objective import Objective


@dataclass(frozen=True)
class Blend:
    shares: dict[str, float]  # of each teacher's logits
    loss: float  # on the validation rows

    def logits(self, by_teacher: dict[str, Tensor]) -> Tensor:
        stacked = torch.stack([by_teacher[name] for name in self.shares], dim=-1)
        return stacked @ torch.tensor(list(self.shares.values()))


def fit_blend(valid_logits: dict[str, Tensor], valid: Dataset, objective: Objective) -> Blend:
    stacked = torch.stack(list(valid_logits.values()), dim=-1).double()  # [rows, labels, teachers]
    targets = torch.from_numpy(valid.targets).double()
    weights = torch.from_numpy(valid.weights).double()

    def loss(shares: np.ndarray) -> float:
        losses = objective.row_losses(stacked @ torch.from_numpy(shares), targets)
        return float(torch.dot(losses, weights) / weights.sum())

    teachers = len(valid_logits)
    best = minimize(loss, np.full(teachers, 0.5), bounds=[(0, 3)] * teachers, tol=1e-5)
    return Blend(shares=dict(zip(valid_logits, best.x.tolist(), strict=True)), loss=float(best.fun))
