"""The temperature that makes scores mean what they say."""

import math
from dataclasses import dataclass

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import Objective


@dataclass(frozen=True)
class Temperature:
    factor: float  # on the logits
    loss: float


def doubted_targets(rows: Dataset, objective: Objective) -> Tensor:
    """As if one more row had gone wrong: a few rows, all right, do not prove certainty."""
    doubt = 1 / (len(rows) + 2)
    undecided = objective.undecided(rows.label_count)
    return torch.from_numpy(rows.targets) * (1 - doubt) + doubt * undecided


def best_temperature(logits: Tensor, rows: Dataset, objective: Objective) -> Temperature:
    smoothed, weights = doubted_targets(rows, objective), torch.from_numpy(rows.weights)

    def loss(log_factor: float) -> float:
        losses = objective.row_losses(logits * math.exp(log_factor), smoothed)
        return float(torch.dot(losses, weights) / weights.sum())

    best = minimize_scalar(loss, bounds=(-2.5, 1.5), method="bounded", options={"xatol": 1e-3})
    return Temperature(factor=math.exp(best.x), loss=float(best.fun))
