"""The folded graph: one look-up for each token, then additions and pooling."""

import numpy as np
import onnx
from onnx import TensorProto
from torch import Tensor

from textcnn.data.sequences import Floats
from textcnn.data.task import Activation
from textcnn_export.graphs.builder import GraphBuilder, Signature
from textcnn_export.graphs.lookup_table import build_table, is_bag, masked_by_table
from textcnn_export.graphs.trace import INPUTS
from textcnn_training.network.quantization import head_in_bytes
from textcnn_training.network.reference import Filters, TextCNN

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64
_TO_THE_END = 2**31 - 1
_POOL_WINDOW = 16
_OPERATORS = {"softmax": "Softmax", "sigmoid": "Sigmoid", "identity": "Identity"}


def fold(network: TextCNN, activation: Activation) -> onnx.ModelProto:
    graph = GraphBuilder(network)
    table = build_table(graph, network)
    branches = [filters.branch for filters in network.branches]
    pads = [0, 0, 0, max(branch.receptive_field for branch in branches)]
    lengths = graph("ReduceSum", "padding_mask", [1])  # [batch, 1]
    padding_row = graph(
        "Add", graph("Min", lengths, [max(b.width for b in branches)]), [len(network.embedding)]
    )
    real = graph("Cast", graph("Pad", "padding_mask", pads), to=TensorProto.BOOL)
    rows = graph("Where", real, graph("Pad", "input_ids", pads), padding_row)
    # One wide look-up: ONNX Runtime's Gather costs more for each index than for each byte.
    terms = graph("Gather", table.name, rows)  # [batch, tokens + padding, columns]
    pooled, column = [], 0
    for filters, zeros in zip(network.branches, table.zero_points, strict=True):
        sums = _add_offsets(graph, terms, column, filters)
        column += zeros.size
        pooled.append(_pool(graph, filters, sums, zeros.sum(axis=0), lengths))
    graph("Concat", *pooled, axis=1, name="pooled")
    inputs: Signature = {name: (INT64, ["batch", "tokens"]) for name in INPUTS}
    return graph.model(inputs, _linear_layer(graph, network, activation) | _pooled(network))


def head_graph(network: TextCNN, activation: Activation) -> onnx.ModelProto:
    """Return `head.onnx`: from pooled values to the same outputs."""
    graph = GraphBuilder(network)
    return graph.model(_pooled(network), _linear_layer(graph, network, activation))


def _pooled(network: TextCNN) -> Signature:
    return {"pooled": (FLOAT, ["batch", network.head.in_features])}


def _linear_layer(graph: GraphBuilder, network: TextCNN, activation: Activation) -> Signature:
    weight: Tensor | str = network.head.weight
    if in_bytes := head_in_bytes(network):
        whole = graph("Cast", graph.weight("head.bytes", in_bytes.weight), to=FLOAT)
        weight = graph("Mul", whole, graph.weight("head.step", in_bytes.step))
    graph("Gemm", "pooled", weight, network.head.bias, transB=1, name="logits")
    if activation == "open softmax":
        scores = graph("Softmax", graph("Pad", "logits", [0, 0, 0, 1]))
        graph("Slice", scores, [0], [-1], [1], name="probabilities")
    else:
        graph(_OPERATORS[activation], "logits", name="probabilities")
    return {
        name: (FLOAT, ["batch", network.head.out_features]) for name in ("logits", "probabilities")
    }


def _add_offsets(graph: GraphBuilder, terms: str, column: int, filters: Filters) -> str:
    """Sum each window's terms, which start at this column: [batch, windows, filters]."""
    width, count = filters.branch.width, filters.branch.filters
    total = ""
    for offset in range(width):
        first = column + offset * count
        part = graph(
            "Slice",
            terms,
            [offset, first],
            [offset + 1 - width or _TO_THE_END, first + count],
            [1, 2],
        )
        total = graph("Add", total, part) if total else part
    return total


def _pool(graph: GraphBuilder, filters: Filters, sums: str, zero: Floats, lengths: str) -> str:
    branch = filters.branch

    def activate(responses: str) -> str:
        return graph("Relu", responses) if branch.activation == "relu" else responses

    def respond(stored: str, zero: Floats | None) -> str:
        if filters.step is not None:
            stored = graph(
                "Mul", stored if zero is None else graph("Sub", stored, zero), filters.step
            )
        return activate(graph("Add", stored, filters.layers[0].bias))

    if masked_by_table(branch):
        if filters.step is not None:
            # MaxPool is vectorised for bytes, where ReduceMax is not; the transposes optimise away.
            size = [_POOL_WINDOW]
            channels_first = graph("Transpose", sums, perm=[0, 2, 1])
            fewer = graph(
                "MaxPool",
                channels_first,
                kernel_shape=size,
                strides=size,
                pads=[0, _POOL_WINDOW - 1],
            )
            sums = graph("Transpose", fewer, perm=[0, 2, 1])
        # Scaling, bias and ReLU keep the order, so they can wait until after the maximum.
        return respond(graph("ReduceMax", graph("Cast", sums, to=FLOAT), [1], keepdims=0), zero)
    sums = graph("Cast", sums, to=FLOAT)
    if is_bag(filters):
        count = graph("Cast", lengths, to=FLOAT)
        total = graph("Sub", graph("ReduceSum", sums, [1], keepdims=0), graph("Mul", count, zero))
        windows = graph("Max", count, np.float32(1))
        return _smoothed(graph, filters, respond(graph("Div", total, windows), None), windows)
    feature_map = respond(sums, zero)
    for layer in filters.layers[1:]:
        sums = _add_offsets(graph, graph("MatMul", feature_map, layer.weight), 0, filters)
        feature_map = activate(graph("Add", sums, layer.bias))
    return _pool_masked(graph, filters, feature_map, lengths)


def _pool_masked(graph: GraphBuilder, filters: Filters, feature_map: str, lengths: str) -> str:
    field = [filters.branch.receptive_field]
    last = graph("Where", graph("Less", lengths, field), lengths, graph("Sub", lengths, field))
    positions = graph("Range", 0, graph("Gather", graph("Shape", feature_map), 1), 1)
    counted = graph("Unsqueeze", graph("LessOrEqual", positions, last), [2])  # [batch, windows, 1]
    if filters.branch.pooling == "max":
        return graph(
            "ReduceMax", graph("Where", counted, feature_map, np.float32(-np.inf)), [1], keepdims=0
        )
    count = graph("Cast", graph("Add", last, [1]), to=FLOAT)

    def mean_of(values: str) -> str:
        total = graph("ReduceSum", graph("Where", counted, values, np.float32(0)), [1], keepdims=0)
        return graph("Div", total, count)

    mean = mean_of(feature_map)  # and its correction, as in Filters.pool
    mean = graph("Add", mean, mean_of(graph("Sub", feature_map, graph("Unsqueeze", mean, [1]))))
    return _smoothed(graph, filters, mean, count)


def _smoothed(graph: GraphBuilder, filters: Filters, mean: str, windows: str) -> str:
    if not filters.branch.smoothing:
        return mean
    divisor = graph("Add", windows, np.float32(filters.branch.smoothing))
    return graph("Mul", mean, graph("Div", windows, divisor))
