"""The network's part of `kernel.bin`: whether the kernel covers it, and where its weights lie."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from textcnn.data.named_arrays import Array, Named, int32s
from textcnn.model_file.manifest import Branch, Manifest
from textcnn.model_file.weights import EMBEDDING, STORED, Weights

# As the kernel has them.
_MAX_WIDTH = 8
_MAX, _MAX_RELU, _BAG = range(3)
_MOST_SMOOTHING = 2**31 - 2


class NotCoveredError(Exception):
    """The kernel cannot run this model. The message says why."""


def network_arrays(
    manifest: Manifest, tokens: int, named: dict[str, Array], in_graph: dict[str, Array]
) -> list[Named]:
    """Return views of `in_graph`, the constants of `model.onnx`, or raise NotCoveredError.

    `named` are those of `explain.onnx`.
    """
    _check_branches(manifest)
    try:
        if EMBEDDING not in in_graph:
            in_graph = _named_by_their_values(list(in_graph.values()), named, manifest.branches)
        weights = Weights.from_constants(in_graph, manifest.branches)
    except KeyError as error:
        raise NotCoveredError(f"its graphs do not store {error}") from error
    _check_shapes(manifest, tokens, embedding_among(in_graph), weights)

    arrays = [("embedding", in_graph[EMBEDDING])]
    arrays.append(("branches", int32s(list(map(branch_numbers, manifest.branches)))))
    branches = [f"{STORED}branch{position}" for position in range(len(manifest.branches))]
    arrays += [("branch.weight", in_graph[f"{branch}.layer0.weight"]) for branch in branches]
    for branch in branches:
        arrays.append(("branch.bias", in_graph[f"{branch}.layer0.bias"]))
        arrays.append(("branch.step", in_graph[f"{branch}.step"]))
    if f"{STORED}head.bytes" in in_graph:
        arrays.append(("head.weight", in_graph[f"{STORED}head.bytes"]))
        arrays.append(("head.step", in_graph[f"{STORED}head.step"]))
    else:
        arrays.append(("head.weight", in_graph[f"{STORED}head.weight"]))
    arrays.append(("head.bias", in_graph[f"{STORED}head.bias"]))
    return arrays


def branch_numbers(branch: Branch) -> tuple[int, int, int]:
    max_kind = _MAX_RELU if branch.activation == "relu" else _MAX
    return _BAG if branch.is_bag else max_kind, branch.width, branch.smoothing


def embedding_among(constants: dict[str, Array]) -> Array:
    if EMBEDDING not in constants or constants[EMBEDDING].dtype != np.int8:
        raise NotCoveredError('its precision is not "int8"')
    return constants[EMBEDDING]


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


def _named_by_their_values(
    in_graph: list[Array], named: dict[str, Array], branches: tuple[Branch, ...]
) -> dict[str, Array]:
    """Up to version 0.3, only `explain.onnx` named the weights."""
    found = {EMBEDDING: _found(embedding_among(named), in_graph)}
    layers = [f"{STORED}branch{position}.layer0.weight" for position in range(len(branches))]
    found |= zip(layers, _first_layers([named[name] for name in layers], in_graph), strict=True)
    others = (name for name in named if name.startswith(STORED) and name not in found)
    return found | {name: _found(named[name], in_graph) for name in others}


def _first_layers(layers: list[Array], in_graph: list[Array]) -> list[Array]:
    """The first two releases stored them side by side, in one constant."""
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
