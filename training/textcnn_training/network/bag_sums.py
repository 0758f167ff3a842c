"""Summing each row's token vectors, with a backward pass that is the same sum, transposed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.data.sequences import Indices


@dataclass(frozen=True)
class Bags:
    """Which tokens each row has, and which rows have each token. Both lists are flat."""

    tokens: Tensor
    row_starts: Tensor
    rows: Tensor
    token_starts: Tensor

    @classmethod
    def of(cls, tokens: Indices, lengths: Indices, distinct: int, device: torch.device) -> "Bags":
        by_token = np.argsort(tokens.astype(np.min_scalar_type(distinct)), kind="stable")
        rows = np.repeat(np.arange(len(lengths)), lengths)[by_token]
        uses = np.bincount(tokens, minlength=distinct)
        arrays = tokens, np.cumsum(lengths) - lengths, rows, np.cumsum(uses) - uses
        return cls(*(torch.from_numpy(each).to(device, non_blocking=True) for each in arrays))


def bag_sums(vectors: Tensor, bags: Bags) -> Tensor:
    """[distinct tokens, dimensions] to [rows, dimensions]."""
    sums: Tensor = _BagSums.apply(vectors, bags)  # type: ignore[no-untyped-call]
    return sums


class _BagSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, vectors: Tensor, bags: Bags) -> Tensor:
        context.bags = bags
        return functional.embedding_bag(bags.tokens, vectors.detach(), bags.row_starts, mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        bags = context.bags
        gradient = gradient.contiguous()
        return functional.embedding_bag(bags.rows, gradient, bags.token_starts, mode="sum"), None
