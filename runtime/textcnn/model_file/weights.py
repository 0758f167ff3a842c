"""A network's weights as arrays, apart from its embedding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from textcnn.model_file.manifest import Branch
from textcnn.sequences import Floats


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
    def from_arrays(cls, arrays: Mapping[str, Floats], branches: Sequence[Branch]) -> Self:
        """Gather arrays by the names that `explain.onnx` gives them; or raise KeyError."""

        def layer(name: str) -> Layer:
            return Layer(arrays[f"{name}.weight"], arrays[f"{name}.bias"])

        gathered = []
        for position, branch in enumerate(branches):
            layers = [layer(f"branch{position}.layer{depth}") for depth in range(branch.depth)]
            gathered.append(BranchWeights(layers, step=arrays.get(f"branch{position}.step")))
        return cls(gathered, head=layer("head"))
