"""Max pooling over one layer of filters, with a backward pass through the winning windows alone."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from textcnn_training.network.token_batch import Windows


def window_maxima(vectors: Tensor, weight: Tensor, windows: Windows) -> Tensor:
    """Return each filter's highest sum, [batch, filters]. `vectors` are the distinct tokens'."""
    maxima: Tensor = _WindowMaxima.apply(vectors, weight, windows)  # type: ignore[no-untyped-call]
    return maxima


class _WindowMaxima(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, vectors: Tensor, weight: Tensor, windows: Windows) -> Tensor:
        batch, count, width = windows.tokens.shape
        table = (vectors @ weight).view(len(vectors) * width, -1)  # [tokens * width, filters]
        sums = functional.embedding_bag(windows.table_rows, table, mode="sum")
        # Channels-last pooling is the one vectorised argmax that PyTorch has on a CPU.
        image = sums.view(batch, count, 1, -1).permute(0, 3, 1, 2)
        maxima, winners = functional.max_pool2d_with_indices(image, (count, 1))
        context.save_for_backward(vectors, weight, winners.reshape(batch, 1, -1), windows.tokens)
        return maxima.reshape(batch, -1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        vectors, weight, winners, window_tokens = context.saved_tensors
        width = window_tokens.shape[2]
        won = window_tokens.transpose(1, 2).gather(2, winners.expand(-1, width, -1))
        # For each column of the weight: the token that it met in each row, and its gradient there.
        tokens = won.flatten(1).T.contiguous()  # [width * filters, batch]
        gradients = torch.cat([gradient.T] * width)
        of_weight = functional.embedding_bag(
            tokens, vectors.detach(), mode="sum", per_sample_weights=gradients
        )
        of_terms = gradients.new_zeros(len(tokens), len(vectors)).scatter_add_(1, tokens, gradients)
        return of_terms.T @ weight.T, of_weight.T, None
