"""The loss, and the temperature that makes scores mean what they say."""

import math

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional


def row_losses(logits: Tensor, targets: Tensor, multi_label: bool) -> Tensor:
    if multi_label:
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(1)
    return functional.cross_entropy(logits, targets, reduction="none")


def probabilities(logits: Tensor, multi_label: bool) -> Tensor:
    return logits.sigmoid() if multi_label else logits.softmax(dim=1)


def calibrate(
    logits: Tensor, targets: Tensor, weights: Tensor, multi_label: bool
) -> tuple[float, float]:
    """Return the factor on the logits that gives the lowest loss, and that loss."""
    # As if one more row had gone wrong: a few validation rows, all right, do not prove certainty.
    doubt = 1 / (len(targets) + 2)
    smoothed = targets * (1 - doubt) + doubt / (2 if multi_label else targets.shape[1])

    def loss(log_factor: float) -> float:
        losses = row_losses(logits * math.exp(log_factor), smoothed, multi_label)
        return float(torch.dot(losses, weights) / weights.sum())

    best = minimize_scalar(loss, bounds=(-2.5, 1.5), method="bounded", options={"xatol": 1e-3})
    return math.exp(best.x), float(best.fun)
