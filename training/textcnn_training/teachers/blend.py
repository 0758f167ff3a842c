"""Weighing teachers by how well they fit validation rows. One that does not help gets nothing."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from textcnn_training.data.dataset import Dataset
from textcnn_training.objective import Objective
from textcnn_training.optimizing.calibration import doubted_targets

_PRIOR_ROWS = 5  # so many rows' loss is the price of moving a share by 1 from the prior


@dataclass(frozen=True)
class Blend:
    shares: dict[str, float]  # of each teacher's logits
    loss: float  # on the validation rows

    def logits(self, by_teacher: dict[str, Tensor]) -> Tensor:
        stacked = torch.stack([by_teacher[name] for name in self.shares], dim=-1)
        return stacked @ torch.tensor(list(self.shares.values()))


def fit_blend(
    valid_logits: dict[str, Tensor],
    valid: Dataset,
    objective: Objective,
    *,
    trusted: str | None = None,
) -> Blend:
    """With `trusted`, the rows may be very few, and must show cause to lean on other teachers."""
    stacked = torch.stack(list(valid_logits.values()), dim=-1).double()  # [rows, labels, teachers]
    targets = doubted_targets(valid, objective) if trusted else torch.from_numpy(valid.targets)
    weights = torch.from_numpy(valid.weights).double()
    prior = np.array([name == trusted for name in valid_logits], float)
    pull = _PRIOR_ROWS / len(valid) if trusted else 0.0

    def loss(shares: np.ndarray) -> float:
        losses = objective.row_losses(stacked @ torch.from_numpy(shares), targets.double())
        penalty = pull * np.square(shares - prior).sum()
        return float(torch.dot(losses, weights) / weights.sum() + penalty)

    teachers = len(valid_logits)
    best = minimize(loss, np.full(teachers, 0.5), bounds=[(0, 3)] * teachers, tol=1e-5)
    return Blend(shares=dict(zip(valid_logits, best.x.tolist(), strict=True)), loss=float(best.fun))
