"""Tracing the network to ONNX, with its padding mask, and batch and length both dynamic."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import onnx
import onnx.utils
import torch
from torch import Tensor, nn

from textcnn.data.task import Activation
from textcnn.model_file.manifest import Branch
from textcnn.model_file.weights import EMBEDDING, STORED
from textcnn_training.network.quantization import head_in_bytes
from textcnn_training.network.reference import TextCNN
from textcnn_training.objective import activated

OPSET = 18
IR_VERSION = 9
INPUTS = ["input_ids", "padding_mask"]
OUTPUTS = ["logits", "probabilities", "pooled"]


# No operator of the graph depends on these sizes.
_STAND_IN_TOKENS, _STAND_IN_DIMENSIONS, _STAND_IN_LABELS = 11, 4, 13


@dataclass(frozen=True)
class _Shape:
    """All that a traced graph depends on."""

    branches: tuple[Branch, ...]
    is_int8: bool
    activation: Activation

    def stand_in(self) -> TextCNN:
        kind = torch.int8 if self.is_int8 else torch.float32
        embedding = torch.zeros(_STAND_IN_TOKENS, _STAND_IN_DIMENSIONS, dtype=kind)
        with torch.random.fork_rng([]):
            network = TextCNN(embedding, self.branches, _STAND_IN_LABELS)
        for filters in network.branches if self.is_int8 else ():
            filters.step = torch.ones(filters.branch.filters)
        return network


class _Outputs(nn.Module):
    def __init__(self, network: TextCNN, activation: Activation) -> None:
        super().__init__()
        self.network, self.activation = network, activation

    def forward(self, input_ids: Tensor, padding_mask: Tensor) -> tuple[Tensor, ...]:
        pooled, feature_maps = self.network.features(input_ids, padding_mask)
        logits = self.network.head(pooled)
        return logits, activated(logits, self.activation), pooled, *feature_maps


class _TakingWeights(nn.Module):
    """With its weights as inputs, the exporter neither renames, merges nor transposes them."""

    def __init__(self, outputs: _Outputs, names: list[str]) -> None:
        super().__init__()
        self._call, self._names = partial(torch.func.functional_call, outputs), names

    def forward(self, input_ids: Tensor, padding_mask: Tensor, weights: list[Tensor]) -> Any:
        named = {f"network.{name}": each for name, each in zip(self._names, weights, strict=True)}
        return self._call(named, (input_ids, padding_mask))


def _tensors_of(network: TextCNN) -> dict[str, Tensor]:
    smoothed = {
        f"branch{at}.smoothing": each.smoothing
        for at, each in enumerate(network.branches)
        if each.branch.smoothing
    }
    return dict(network.state_dict()) | smoothed


def stored_name(name: str) -> str:
    """Return what the graphs call one of the network's weights."""
    return EMBEDDING if name == "embedding" else STORED + name


@lru_cache
def _traced_graph(shape: _Shape) -> bytes:
    """Networks of one shape share it, as those of a grid search do."""
    network, axes = shape.stand_in(), {0: "batch", 1: "tokens"}
    weights = _tensors_of(network)
    example = torch.ones(3, 7, dtype=torch.int64), torch.ones(3, 7, dtype=torch.int64)
    maps = [f"branch{position}.feature_map" for position in range(len(shape.branches))]
    with _quiet_exporter():
        program = torch.onnx.export(
            _TakingWeights(_Outputs(network, shape.activation), list(weights)).eval(),
            (*example, list(weights.values())),
            input_names=[*INPUTS, *map(stored_name, weights)],
            output_names=OUTPUTS + maps,
            dynamic_shapes=(axes, axes, [{}] * len(weights)),
            opset_version=OPSET,
            external_data=False,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    model.ir_version = IR_VERSION
    _forget_origin(model)
    del model.graph.input[len(INPUTS) :], model.graph.value_info[:]
    return bytes(model.SerializeToString())


def trace(network: TextCNN, activation: Activation) -> onnx.ModelProto:
    """Return `explain.onnx`: the traced graph, with its feature maps and weights as outputs too."""
    branches = [filters.branch for filters in network.branches]
    kinds = (replace(each, smoothing=min(each.smoothing, 1)) for each in branches)
    is_int8 = network.embedding.dtype == torch.int8
    shape = _Shape(tuple(kinds), is_int8=is_int8, activation=activation)
    model: onnx.ModelProto = onnx.ModelProto.FromString(_traced_graph(shape))
    for output in model.graph.output[:2]:
        output.type.tensor_type.shape.dim[1].dim_value = network.head.out_features
    _store_weights(model.graph, network)
    _expose_weights(model.graph, network)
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


def _store_weights(graph: onnx.GraphProto, network: TextCNN) -> None:
    weights, make_node = _tensors_of(network), onnx.helper.make_node
    if in_bytes := head_in_bytes(network):
        del weights["head.weight"]
        weights |= {"head.bytes": in_bytes.weight, "head.step": in_bytes.step}
        whole, step, product = "head.whole", stored_name("head.step"), stored_name("head.weight")
        cast = make_node("Cast", [stored_name("head.bytes")], [whole], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, cast)
        graph.node.insert(1, make_node("Mul", [whole, step], [product]))
    for name, values in weights.items():
        graph.initializer.append(onnx.numpy_helper.from_array(values.numpy(), stored_name(name)))


def _expose_weights(graph: onnx.GraphProto, network: TextCNN) -> None:
    """Add outputs for the weights, and for `embedded`, the input's rows of the embedding."""
    lookup = next(node for node in graph.node if EMBEDDING in node.input)
    graph.node.append(
        onnx.helper.make_node("Cast", lookup.output, ["embedded"], to=onnx.TensorProto.FLOAT)
    )
    shapes: dict[str, list[int | str]] = {
        "embedded": ["batch", "tokens", network.embedding.shape[1]]
    }
    for name, weights in network.state_dict().items():
        if name != "embedding":
            graph.node.append(onnx.helper.make_node("Identity", [stored_name(name)], [name]))
            shapes[name] = list(weights.shape)
    for name, shape in shapes.items():
        graph.output.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))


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
