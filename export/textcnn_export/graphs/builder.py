"""Writing an ONNX graph as nested calls."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from textcnn_export.graphs.trace import IR_VERSION, OPSET, stored_name
from textcnn_training.network.reference import TextCNN

Signature = dict[str, tuple[int, list[int | str]]]  # name: element type, shape


class GraphBuilder:
    """`graph("Add", a, b)` adds a node and names its output. Non-names become constants."""

    def __init__(self, network: TextCNN) -> None:
        self._weights = dict(network.state_dict(keep_vars=True))
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator.lower()}{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def weight(self, name: str, value: Any) -> str:
        """Store a weight under the name by which the runtime finds it."""
        self._constants.append(numpy_helper.from_array(np.asarray(value), stored_name(name)))
        return stored_name(name)

    def _constant(self, value: Any) -> str:
        if own := next((name for name, each in self._weights.items() if each is value), None):
            return self.weight(own, self._weights.pop(own))
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def model(self, inputs: Signature, outputs: Signature) -> onnx.ModelProto:
        ends = (
            [helper.make_tensor_value_info(name, *kind) for name, kind in signature.items()]
            for signature in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, "textcnn", next(ends), next(ends), self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            graph, ir_version=IR_VERSION, opset_imports=opsets, producer_name="textcnn"
        )
