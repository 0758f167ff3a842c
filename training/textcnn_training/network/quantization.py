"""The `int8` precision: a network whose first layer folds into a table of single bytes.

The embedding becomes whole numbers, and the weights multiples of a power of two, chosen so that
every partial sum is exact in float32. PyTorch and any ONNX runtime then round each term the
same way, in whatever order they add.
"""

import copy
import math

import torch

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
    return network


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
