"""Tracing the network to ONNX, with its padding mask, and batch and length both dynamic."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import onnx
import onnx.utils
import torch
from torch import Tensor, nn

from textcnn.task import Task
from textcnn_training.network.quantization import HeadInBytes, head_in_bytes
from textcnn_training.network.reference import TextCNN
from textcnn_training.objective import objective_of

OPSET = 18
IR_VERSION = 9
INPUTS = ["input_ids", "padding_mask"]
OUTPUTS = ["logits", "probabilities", "pooled"]


class _Traced(nn.Module):
    def __init__(self, network: TextCNN, task: Task) -> None:
        super().__init__()
        self.network, self.objective = network, objective_of(task)

    def forward(self, input_ids: Tensor, padding_mask: Tensor) -> tuple[Tensor, ...]:
        pooled, feature_maps = self.network.features(input_ids, padding_mask)
        logits = self.network.head(pooled)
        return logits, self.objective.scores(logits), pooled, *feature_maps


def trace(network: TextCNN, task: Task) -> onnx.ModelProto:
    """Return `explain.onnx`: the traced graph, with its feature maps and weights as outputs too."""
    example = torch.ones(3, 7, dtype=torch.int64), torch.ones(3, 7, dtype=torch.int64)
    axes = {0: "batch", 1: "tokens"}
    maps = [f"branch{position}.feature_map" for position in range(len(network.branches))]
    with _quiet_exporter():
        program = torch.onnx.export(
            _Traced(network, task).eval(),
            example,
            input_names=INPUTS,
            output_names=OUTPUTS + maps,
            dynamic_shapes=(axes, axes),
            opset_version=OPSET,
            external_data=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = IR_VERSION
    _forget_origin(model)
    _expose_weights(model, network)
    if in_bytes := head_in_bytes(network):
        _store_head_in_bytes(model, in_bytes)
    return model


def plain_graph(traced: onnx.ModelProto) -> onnx.ModelProto:
    """Return the unfolded `model.onnx`: the traced graph with the three usual outputs alone."""
    return onnx.utils.Extractor(traced).extract_model(INPUTS, OUTPUTS)


def _forget_origin(model: onnx.ModelProto) -> None:
    """The exporter notes source files, by their local paths, all over the graph."""
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.initializer]
    for part in (*parts, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")


def _expose_weights(model: onnx.ModelProto, network: TextCNN) -> None:
    """Add outputs for the weights, and for `embedded`, the input's rows of the embedding."""
    graph = model.graph
    lookup = next(
        node for node in graph.node if node.op_type == "Gather" and "embedding" in node.input[0]
    )
    graph.node.append(
        onnx.helper.make_node("Cast", lookup.output, ["embedded"], to=onnx.TensorProto.FLOAT)
    )
    shapes: dict[str, list[int | str]] = {
        "embedded": ["batch", "tokens", network.embedding.shape[1]]
    }
    for name, weights in network.state_dict().items():
        if name != "embedding":
            # Copies, because the exporter merges, transposes and drops its own as it sees fit.
            graph.initializer.append(
                onnx.numpy_helper.from_array(weights.numpy(), f"stored.{name}")
            )
            graph.node.append(onnx.helper.make_node("Identity", [f"stored.{name}"], [name]))
            shapes[name] = list(weights.shape)
    for name, shape in shapes.items():
        graph.output.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))


def _store_head_in_bytes(model: onnx.ModelProto, in_bytes: HeadInBytes) -> None:
    """The exporter's copy of the linear layer, and ours, both become the bytes' product."""
    graph, make_node = model.graph, onnx.helper.make_node
    copies = [each for each in graph.initializer if each.name.endswith("head.weight")]
    nodes = [make_node("Cast", ["stored.head.bytes"], ["head.whole"], to=onnx.TensorProto.FLOAT)]
    nodes += [make_node("Mul", ["head.whole", "stored.head.step"], [each.name]) for each in copies]
    for each in copies:
        graph.initializer.remove(each)
    for name, values in (("bytes", in_bytes.weight), ("step", in_bytes.step)):
        tensor = onnx.numpy_helper.from_array(values.numpy(), f"stored.head.{name}")
        graph.initializer.append(tensor)
    for node in reversed(nodes):
        graph.node.insert(0, node)


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        # Some versions of onnxscript print what they rewrite.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        logger.setLevel(level)
