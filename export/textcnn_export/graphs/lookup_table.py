"""The look-up table: for each token, its term at every offset of every first-layer filter.

The table also does the masking. After the vocabulary's rows come padding rows, one for each
text length from 0 to the widest filter, the last serving all longer texts too:

- For a filter wider than the text, padding is a zero embedding, as the mask rule says.
- For any other one-layer max filter, padding at the last offset puts the window's sum below that
  of every whole window, so that it cannot win.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from textcnn.data.sequences import Floats
from textcnn.model_file.manifest import Branch
from textcnn_export.graphs.builder import GraphBuilder
from textcnn_training.network.reference import Filters, TextCNN


@dataclass(frozen=True)
class LookupTable:
    name: str  # in the graph; [vocabulary + padding rows, columns]
    zero_points: list[Floats]  # for each branch, [width, filters]: what a zero term is stored as


def masked_by_table(branch: Branch) -> bool:
    return branch.pooling == "max" and branch.depth == 1


def is_bag(filters: Filters) -> bool:
    """A linear mean of whole numbers, which can be summed exactly and scaled afterwards."""
    return filters.step is not None and filters.branch.is_bag


def build_table(graph: GraphBuilder, network: TextCNN) -> LookupTable:
    """Store the weights, and leave it to constant folding to multiply them out at load."""
    embedding = network.embedding.numpy()
    in_bytes = embedding.dtype == np.int8
    # A constant each, which `explain.onnx` can borrow.
    weight = graph("Concat", *(each.layers[0].weight for each in network.branches), axis=1)
    zero_points = [_zero_points(filters, embedding) for filters in network.branches]
    widest = max(filters.branch.width for filters in network.branches)
    padding = [
        np.concatenate(
            [
                _padding_terms(filters, zeros, length, 0 if in_bytes else -1e30).ravel()
                for filters, zeros in zip(network.branches, zero_points, strict=True)
            ]
        )
        for length in range(widest + 1)
    ]
    if not in_bytes:
        return LookupTable(
            graph("Concat", graph("MatMul", network.embedding, weight), np.stack(padding), axis=0),
            zero_points,
        )
    # No term is negative once shifted, so the cast rounds down, and the half makes that "nearest".
    shift = np.concatenate([zeros.ravel() for zeros in zero_points]) + np.float32(0.5)
    terms = graph("Gemm", graph("Cast", network.embedding, to=TensorProto.FLOAT), weight, shift)
    rows = graph("Cast", terms, to=TensorProto.UINT8)
    return LookupTable(
        graph("Concat", rows, np.stack(padding).astype(np.uint8), axis=0), zero_points
    )


def _zero_points(filters: Filters, embedding: NDArray[Any]) -> Floats:
    shape = filters.branch.width, filters.branch.filters
    if filters.step is None:
        return np.zeros(shape, np.float32)
    terms = np.floor(embedding.astype(np.float32) @ filters.layers[0].weight.numpy() + 0.5)
    lowest, highest = terms.min(axis=0, initial=0), terms.max(axis=0, initial=0)
    zeros: Floats = -lowest.reshape(shape)
    if masked_by_table(filters.branch):
        zeros[-1] += (highest - lowest).reshape(shape)[:-1].sum(axis=0)
    return zeros


def _padding_terms(filters: Filters, zeros: Floats, length: int, lowest: float) -> Floats:
    branch, terms = filters.branch, zeros.copy()
    if is_bag(filters):
        terms[:] = 0  # adds nothing to the sum
    elif masked_by_table(branch) and length >= branch.width:
        terms[-1] = lowest
    return terms
