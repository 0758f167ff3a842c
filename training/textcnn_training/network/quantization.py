"""The `int8` precision: a network whose first layer folds into a table of single bytes.

The embedding becomes whole numbers, and the weights multiples of a power of two, chosen so that
every partial sum is exact in float32. PyTorch and any ONNX runtime then round each term the
same way, in whatever order they add.
"""

import copy
import math
from dataclasses import dataclass

import torch
from torch import Tensor

from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS
from textcnn_training.network.reference import TextCNN

_FLOAT32_BITS = 24


def at_precision(network: TextCNN, precision: str) -> TextCNN:
    return quantize(network) if precision == "int8" else network


@torch.no_grad()
def quantize(network: TextCNN) -> TextCNN:
    network = copy.deepcopy(network)
    scale = network.embedding.abs().max().clamp(min=1e-12) / 127
    embedding = (network.embedding / scale).round()
    network.embedding = embedding.to(torch.int8)
    for filters in network.branches:
        branch, layer = filters.branch, filters.layers[0]
        lowest, highest = (embedding @ (layer.weight * scale)).aminmax(dim=0)
        spans = (highest - lowest).view(branch.width, branch.filters)
        # A window's sum must fit a byte, above the sum of any window that runs into the padding.
        needed = spans.sum(dim=0) + spans[:-1].sum(dim=0)
        filters.step = (needed / (255 - 4 * branch.width)).clamp(min=1e-12)
        weight = layer.weight * scale / filters.step.repeat(branch.width)
        largest = float((embedding.abs() @ weight.abs()).max()) + 512
        grid = 2.0 ** (_FLOAT32_BITS - math.ceil(math.log2(largest)))
        layer.weight.copy_((weight * grid).round() / grid)
    if in_bytes := head_in_bytes(network):
        network.head.weight.copy_(in_bytes.weight * in_bytes.step)
    return network


@dataclass(frozen=True)
class HeadInBytes:
    weight: Tensor  # int8, [labels, filters]
    step: Tensor  # [labels, 1]


def head_in_bytes(network: TextCNN) -> HeadInBytes | None:
    """With thousands of labels the linear layer is most of a model, and is stored in bytes too.

    The network keeps their product, from which this finds them again.
    """
    if network.embedding.dtype != torch.int8 or network.head.out_features <= MOST_DENSE_LABELS:
        return None
    weight = network.head.weight.detach()
    step = weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
    return HeadInBytes((weight / step).round().to(torch.int8), step)


@torch.no_grad()
def dequantize(network: TextCNN, scale: float) -> TextCNN:
    """Return a float network, to train further, whose embedding has this root mean square."""
    network = copy.deepcopy(network)
    if network.embedding.dtype == torch.int8:
        factor = scale / network.embedding.float().square().mean().sqrt()
        network.embedding = network.embedding * factor
        for filters in network.branches:
            assert filters.step is not None
            filters.layers[0].weight.mul_(filters.step.repeat(filters.branch.width) / factor)
            filters.step = None
    return network
