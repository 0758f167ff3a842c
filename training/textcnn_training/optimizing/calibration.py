"""The temperature that makes scores mean what they say."""

import math
from dataclasses import dataclass

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from textcnn.sequences import Floats
from textcnn_training.data.dataset import Dataset
from textcnn_training.network.reference import TextCNN, network_logits
from textcnn_training.objective import Objective


@dataclass(frozen=True)
class Calibration:
    factor: float  # on the logits
    loss: float


def best_calibration(logits: Tensor, rows: Dataset, objective: Objective) -> Calibration:
    targets, weights = torch.from_numpy(rows.targets), torch.from_numpy(rows.weights)
    # As if one more row had gone wrong: a few validation rows, all right, do not prove certainty.
    doubt = 1 / (len(rows) + 2)
    smoothed = targets * (1 - doubt) + doubt / objective.outcomes(rows.label_count)

    def loss(log_factor: float) -> float:
        losses = objective.row_losses(logits * math.exp(log_factor), smoothed)
        return float(torch.dot(losses, weights) / weights.sum())

    best = minimize_scalar(loss, bounds=(-2.5, 1.5), method="bounded", options={"xatol": 1e-3})
    return Calibration(factor=math.exp(best.x), loss=float(best.fun))


def calibrate(network: TextCNN, valid: Dataset, objective: Objective) -> Floats:
    """Scale the network's linear layer in place, and return its scores on these rows."""
    logits = network_logits(network, valid.sequences)
    factor = best_calibration(logits, valid, objective).factor
    network.head.weight.mul_(factor)
    network.head.bias.mul_(factor)
    return objective.scores(logits * factor).numpy()
