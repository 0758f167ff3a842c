"""An optimizer for the embedding whose cost follows the batch, not the vocabulary."""

import math

import torch
from torch import Tensor, nn

_DECAY = 0.999


class RowAdam(nn.Module):
    """Adam without momentum, on the rows that a batch touches, with one scale for each row."""

    squares: Tensor
    last_step: Tensor
    steps: Tensor

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.register_buffer("squares", torch.zeros(rows, 1))
        self.register_buffer("last_step", torch.zeros(rows, 1))
        self.register_buffer("steps", torch.zeros(1))

    @torch.no_grad()
    def step(self, weights: Tensor, rows: Tensor, gradient: Tensor, rate: float) -> None:
        self.steps += 1
        # A row makes up now for the decay of the steps that it sat out.
        sat_out = self.steps - self.last_step.index_select(0, rows)
        squares = self.squares.index_select(0, rows) * (sat_out * math.log(_DECAY)).exp()
        mean_square = gradient.norm(dim=1, keepdim=True).square() / gradient.shape[1]
        squares.add_(mean_square, alpha=1 - _DECAY)
        self.squares.index_copy_(0, rows, squares)
        self.last_step.index_copy_(0, rows, self.steps.expand_as(squares))
        scale = (squares / (1 - _DECAY**self.steps)).sqrt()
        weights.index_add_(0, rows, gradient * (-rate / (scale + 1e-8)))
