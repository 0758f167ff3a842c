"""Weighing teachers by how well they fit validation rows. One that does not help gets nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from textcnn_training.calibration.temperature import doubted
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import Objective
from textcnn_training.teachers.teacher import Teacher

_ROWS_AT_ONCE = 10_000  # whose features then take little memory
_PRIOR_ROWS = 5  # so many rows' loss is the price of moving a share by 1 from the prior


@dataclass(frozen=True)
class Blend:
    shares: dict[str, float]  # of each teacher's logits
    loss: float  # on the validation rows

    def __str__(self) -> str:
        return ", ".join(f"{share:.2f} of {name}" for name, share in self.shares.items())

    def logits(self, teachers: Sequence[Teacher], rows: Dataset) -> Tensor:
        """A teacher without a share is not asked."""
        asked = [each for each in teachers if self.shares.get(each.name)] or teachers[-1:]
        parts = np.array_split(np.arange(len(rows)), len(rows) // _ROWS_AT_ONCE + 1)
        logits = [
            reduce(add, (self.shares.get(each.name, 0.0) * each.logits(part) for each in asked))
            for part in map(rows.take, parts)
        ]
        return torch.cat(logits)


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
