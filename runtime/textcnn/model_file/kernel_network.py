"""The network's part of `kernel.bin`: whether the kernel covers it, and where its weights lie."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from textcnn.model_file.manifest import Branch, Manifest
from textcnn.model_file.weights import Weights
from textcnn.named_arrays import Array, Named, int32s

# As the kernel has them.
_MAX_WIDTH = 8
_MAX, _MAX_RELU, _BAG = range(3)
_MOST_SMOOTHING = 2**31 - 2


class NotCoveredError(Exception):
    """The kernel cannot run this model. The message says why."""


def network_arrays(
    manifest: Manifest, tokens: int, named: dict[str, Array], in_graph: list[Array]
) -> list[Named]:
    """Return views of `in_graph`, the constants of `model.onnx`, or raise NotCoveredError.

    That graph defines the model, but names no weight. `explain.onnx`, whose constants are `named`,
    says which is which.
    """
    _check_branches(manifest)
    embedding = embedding_among(named)
    try:
        weights = Weights.from_constants(named, manifest.branches)
    except KeyError as error:
        raise NotCoveredError(f"explain.onnx does not store {error}") from error
    _check_shapes(manifest, tokens, embedding, weights)

    arrays = [("embedding", _found(embedding, in_graph))]
    arrays.append(("branches", int32s(list(map(branch_numbers, manifest.branches)))))
    arrays += [("branch.weight", each) for each in _first_layers(weights, in_graph)]
    for branch in weights.branches:
        arrays.append(("branch.bias", _found(branch.layers[0].bias, in_graph)))
        arrays.append(("branch.step", _found(branch.step, in_graph)))
    if "stored.head.bytes" in named:
        arrays.append(("head.weight", _found(named["stored.head.bytes"], in_graph)))
        arrays.append(("head.step", _found(named["stored.head.step"], in_graph)))
    else:
        arrays.append(("head.weight", _found(weights.head.weight, in_graph)))
    arrays.append(("head.bias", _found(weights.head.bias, in_graph)))
    return arrays


def branch_numbers(branch: Branch) -> tuple[int, int, int]:
    max_kind = _MAX_RELU if branch.activation == "relu" else _MAX
    return _BAG if branch.is_bag else max_kind, branch.width, branch.smoothing


def embedding_among(named: dict[str, Array]) -> Array:
    embeddings = [array for name, array in named.items() if "embedding" in name]
    if len(embeddings) != 1 or embeddings[0].dtype != np.int8:
        raise NotCoveredError('its precision is not "int8"')
    return embeddings[0]


def _check_branches(manifest: Manifest) -> None:
    if not manifest.folded:
        raise NotCoveredError("it was exported with --no-fold")
    for branch in manifest.branches:
        if branch.depth > 1:
            raise NotCoveredError("it has stacked layers")
        if branch.pooling == "mean" and (not branch.is_bag or branch.smoothing > _MOST_SMOOTHING):
            raise NotCoveredError("it takes a mean other than a linear one of single tokens")
        if branch.width > _MAX_WIDTH:
            raise NotCoveredError(f"it has a filter wider than {_MAX_WIDTH}")


def _check_shapes(manifest: Manifest, tokens: int, embedding: Array, weights: Weights) -> None:
    dimensions = embedding.shape[-1:]
    labels, filters = len(manifest.labels), manifest.filter_ranges[-1].stop
    expected: list[tuple[Any, tuple[int, ...]]] = [
        (embedding, (tokens, *dimensions)),
        (weights.head.weight, (labels, filters)),
        (weights.head.bias, (labels,)),
    ]
    for branch, stored in zip(manifest.branches, weights.branches, strict=True):
        expected.append((stored.layers[0].weight, (*dimensions, branch.width * branch.filters)))
        expected += [(stored.layers[0].bias, (branch.filters,)), (stored.step, (branch.filters,))]
    if any(np.shape(array) != shape for array, shape in expected):
        raise NotCoveredError("its weights do not fit its manifest and tokenizer")


def _first_layers(weights: Weights, in_graph: list[Array]) -> list[Array]:
    """The first two releases stored them side by side, in one constant."""
    layers = [branch.layers[0].weight for branch in weights.branches]
    try:
        return [_found(layer, in_graph) for layer in layers]
    except NotCoveredError:
        together = _found(np.hstack(layers), in_graph)
    bounds = accumulate((layer.shape[1] for layer in layers), initial=0)
    return [together[:, start:end] for start, end in pairwise(bounds)]


def _found(wanted: Any, in_graph: list[Array]) -> Array:
    for array in in_graph:
        if array.dtype == wanted.dtype and np.array_equal(array, wanted):
            return array
    raise NotCoveredError("model.onnx and explain.onnx hold different weights")
