"""A network's weights as arrays, apart from its embedding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from textcnn.data.named_arrays import Array
from textcnn.data.sequences import Floats
from textcnn.model_file.manifest import Branch

STORED = "stored."  # begins the names of the weights in the graphs, all but one
EMBEDDING = "network.embedding"


@dataclass(frozen=True)
class Layer:
    weight: Floats
    bias: Floats


@dataclass(frozen=True)
class BranchWeights:
    layers: list[Layer]  # each weight is [inputs, width * filters]
    step: Floats | None  # in an int8 model, the size of the first layer's whole numbers


@dataclass(frozen=True)
class Weights:
    branches: list[BranchWeights]
    head: Layer  # its weight is [labels, filters]

    @classmethod
    def from_constants(cls, constants: Mapping[str, Array], branches: Sequence[Branch]) -> Self:
        """Gather the constants of `explain.onnx`; or raise KeyError."""
        # Copies, because a tensor may start at any byte of its graph.
        arrays = {
            name.removeprefix(STORED): array.astype(np.float32)
            for name, array in constants.items()
            if name.startswith(STORED)
        }

        if "head.bytes" in arrays:
            arrays["head.weight"] = arrays["head.bytes"] * arrays["head.step"]

        def layer(name: str) -> Layer:
            return Layer(arrays[f"{name}.weight"], arrays[f"{name}.bias"])

        gathered = []
        for position, branch in enumerate(branches):
            layers = [layer(f"branch{position}.layer{depth}") for depth in range(branch.depth)]
            gathered.append(BranchWeights(layers, step=arrays.get(f"branch{position}.step")))
        return cls(gathered, head=layer("head"))
