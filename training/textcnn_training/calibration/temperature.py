"""The temperature that makes scores mean what they say."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize, minimize_scalar
from torch import Tensor

from textcnn_training.calibration.out_of_fold import Scored
from textcnn_training.objective import Objective


@dataclass(frozen=True)
class Temperature:
    factor: float  # on the logits
    loss: float


def doubted(targets: Tensor, objective: Objective) -> Tensor:
    """As if one more row had gone wrong: a few rows, all right, do not prove certainty."""
    doubt = 1 / (len(targets) + 2)
    return targets * (1 - doubt) + doubt * objective.undecided(targets.shape[1])


def best_temperature(scored: Scored, objective: Objective) -> Temperature:
    """A softmax over a shortlist has the same best temperature as one over all labels."""
    logits, smoothed = scored.logits, doubted(scored.targets, objective)
    weights = torch.from_numpy(scored.rows.weights)

    def loss(log_factor: float) -> float:
        losses = objective.score_losses(logits * math.exp(log_factor), smoothed)
        return float(torch.dot(losses, weights) / weights.sum())

    best = minimize_scalar(loss, bounds=(-2.5, 1.5), method="bounded", options={"xatol": 1e-3})
    return Temperature(factor=math.exp(best.x), loss=float(best.fun))


def best_scale_and_offset(scored: Scored) -> tuple[float, float]:
    """Turn logits that were learned as a softmax into each label's own chance (Platt scaling)."""
    logits, targets = scored.logits.double(), scored.targets.double()
    weights = torch.from_numpy(scored.rows.weights / scored.rows.weights.sum()).double()

    def loss_and_gradient(line: np.ndarray) -> tuple[float, list[float]]:
        moved = logits * line[0] + line[1]
        loss = weights @ (torch.nn.functional.softplus(moved) - targets * moved).sum(dim=1)
        errors = (moved.sigmoid() - targets) * weights.unsqueeze(1)
        return float(loss), [float((errors * logits).sum()), float(errors.sum())]

    best = minimize(loss_and_gradient, [1, 0], jac=True, bounds=[(0.1, 4), (-10, 10)], tol=1e-6)
    return float(best.x[0]), float(best.x[1])
