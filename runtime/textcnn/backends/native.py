"""The fast back end: the kernel, on the weights that a model's graphs hold."""

import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcnn.backends.backend import Backend, Output, Pooling
from textcnn.backends.pieces import PIECE_TOKENS
from textcnn.model_file.archive import ModelFile
from textcnn.model_file.manifest import Branch
from textcnn.model_file.weights import BranchWeights, Weights
from textcnn.sequences import Floats, Ids
from textcnn.texts import TextColumn, Texts
from textcnn.tokenizing.native import NativeTokenizer, token_limit
from textcnn.tokenizing.tokenizer import Tokenizer

# The limit and the enums of textcnn.h.
_MAX_WIDTH = 8
_MAX, _MAX_RELU, _BAG = range(3)
_ACTIVATIONS = {"identity": 0, "softmax": 1, "sigmoid": 2}
_STORED = "stored."  # begins the names of the weights in explain.onnx


class NotCoveredError(Exception):
    """The kernel cannot run this model. The message says why."""


class NativeBackend(Backend):
    name = "native"

    def __init__(self, file: ModelFile, tokenizer: Tokenizer) -> None:
        if not isinstance(tokenizer, NativeTokenizer):
            raise NotCoveredError(_why_no_kernel())
        from textcnn._kernel import Network

        self._embedding, self._weights = covered_weights(file)
        self._branches, self._labels = file.manifest.branches, len(file.manifest.labels)
        self._activations = {
            "logits": _ACTIVATIONS["identity"],
            "probabilities": _ACTIVATIONS[file.manifest.task.activation],
        }
        try:
            self._network = Network(
                tokenizer.kernel,
                embedding=self._embedding,
                branches=tuple(map(kernel_branch, self._branches, self._weights.branches)),
                head_weight=self._weights.head.weight,
                head_bias=self._weights.head.bias,
            )
        except (OverflowError, ValueError) as error:
            raise NotCoveredError(str(error)) from error

    def score(self, texts: Texts, max_tokens: int | None, output: Output) -> Floats:
        scores = np.empty((len(texts), self._labels), np.float32)
        limit, activation = token_limit(max_tokens), self._activations[output]
        if isinstance(texts, TextColumn):
            self._network.score_column(texts.data, texts.bounds, limit, activation, scores)
        else:
            self._network.score(texts, limit, activation, scores)
        return scores

    def score_ids(self, ids: Ids, output: Output) -> Floats:
        scores = np.empty(self._labels, np.float32)
        self._network.score_ids(np.ascontiguousarray(ids), self._activations[output], scores)
        return scores

    def pool(self, ids: Ids) -> Pooling:
        filters = sum(branch.filters for branch in self._branches)
        pooling = Pooling(np.empty(filters), np.empty(filters), np.empty(filters, np.int64))
        ids = np.ascontiguousarray(ids)
        self._network.winners(ids, pooling.pooled, pooling.highest, pooling.winners)
        return pooling

    def feature_maps(self, ids: Ids) -> Iterator[list[Floats]]:
        ids = np.ascontiguousarray(ids)
        windows = [branch.windows_in(len(ids)) for branch in self._branches]
        for start in range(0, max(windows), PIECE_TOKENS):
            maps = []
            for position, branch in enumerate(self._branches):
                first = min(start, windows[position])
                count = min(windows[position] - first, PIECE_TOKENS)
                maps.append(np.empty((count, branch.filters), np.float32))
                self._network.feature_map(ids, position, first, maps[-1])
            yield maps

    def embed(self, ids: Ids) -> Floats:
        return self._embedding[ids].astype(np.float32)

    def weights(self) -> Weights:
        return self._weights


def _why_no_kernel() -> str:
    with suppress(ImportError):
        import_module("textcnn._kernel")
        return "its vocabulary is past the kernel's limits"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "the kernel is built on Python's stable ABI, which free-threaded Python lacks"
    return "the kernel is missing or does not load; building it takes gcc or clang, and Python.h"


def kernel_branch(
    branch: Branch, weights: BranchWeights
) -> tuple[int, int, int, Floats, Floats, Floats]:
    """Return the fields of the kernel's `textcnn_branch_weights`."""
    assert weights.step is not None
    max_kind = _MAX_RELU if branch.activation == "relu" else _MAX
    pooling = _BAG if branch.is_bag else max_kind
    [layer] = weights.layers
    return pooling, branch.width, branch.smoothing, layer.weight, layer.bias, weights.step


def covered_weights(file: ModelFile) -> tuple[NDArray[np.int8], Weights]:
    """Return the embedding and the other weights, or raise NotCoveredError."""
    _check_network(file)
    constants = file.constants["explain.onnx"]
    embeddings = [array for name, array in constants.items() if "embedding" in name]
    if len(embeddings) != 1 or embeddings[0].dtype != np.int8:
        raise NotCoveredError('its precision is not "int8"')
    # Copies, because a tensor may start at any byte of its graph.
    stored = {
        name.removeprefix(_STORED): array.astype(np.float32)
        for name, array in constants.items()
        if name.startswith(_STORED)
    }
    try:
        weights = Weights.from_arrays(stored, file.manifest.branches)
    except KeyError as error:
        raise NotCoveredError(f"explain.onnx does not store {error}") from error
    _check_shapes(file, embeddings[0], weights)
    _check_same_as_graph(file, embeddings[0], weights)
    return embeddings[0], weights


def _check_network(file: ModelFile) -> None:
    if not file.manifest.folded:
        raise NotCoveredError("it was exported with --no-fold")
    for branch in file.manifest.branches:
        if branch.depth > 1:
            raise NotCoveredError("it has stacked layers")
        if branch.pooling == "mean" and not branch.is_bag:
            raise NotCoveredError("it takes a mean other than a linear one of single tokens")
        if branch.width > _MAX_WIDTH:
            raise NotCoveredError(f"it has a filter wider than {_MAX_WIDTH}")


def _check_shapes(file: ModelFile, embedding: NDArray[Any], weights: Weights) -> None:
    manifest, dimensions = file.manifest, embedding.shape[-1:]
    labels, filters = len(manifest.labels), manifest.filter_ranges[-1].stop
    expected: list[tuple[Any, tuple[int, ...]]] = [
        (embedding, (len(file.vocabulary.ids), *dimensions)),
        (weights.head.weight, (labels, filters)),
        (weights.head.bias, (labels,)),
    ]
    for branch, stored in zip(manifest.branches, weights.branches, strict=True):
        expected.append((stored.layers[0].weight, (*dimensions, branch.width * branch.filters)))
        expected += [(stored.layers[0].bias, (branch.filters,)), (stored.step, (branch.filters,))]
    if any(np.shape(array) != shape for array, shape in expected):
        raise NotCoveredError("its weights do not fit its manifest and tokenizer")


def _check_same_as_graph(file: ModelFile, embedding: NDArray[Any], weights: Weights) -> None:
    """`model.onnx` defines the model, but names no weight. Each of ours must be in it."""
    first_layers = [branch.layers[0] for branch in weights.branches]
    ours: list[Any] = [embedding, np.hstack([layer.weight for layer in first_layers])]
    ours += [layer.bias for layer in first_layers] + [branch.step for branch in weights.branches]
    ours += [weights.head.weight, weights.head.bias]
    in_graph = file.constants["model.onnx"].values()
    if not all(any(np.array_equal(array, other) for other in in_graph) for array in ours):
        raise NotCoveredError("model.onnx and explain.onnx hold different weights")
