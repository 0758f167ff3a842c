# The types of runtime/kernel/bindings/python.c. A `max_tokens` of -1 is no limit, and results are
# written into the arrays that come last. With `best`, only the best labels are.
from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

_Prediction = TypeVar("_Prediction")
_Int32s = NDArray[np.int32]
_Floats = NDArray[np.float32]

def instruction_sets() -> list[str]: ...
def plain_rows(lines: list[str], delimiter: bytes, width: int, /) -> list[list[str] | None]: ...

class Tokenizer:
    def __init__(self, index: bytes, instruction_set: str) -> None: ...
    def encode(self, texts: list[str], max_tokens: int, /) -> tuple[bytearray, bytearray]: ...
    def blocks(
        self, text: str, max_tokens: int, with_offsets: bool, /
    ) -> Iterator[tuple[bytes, bytes, bytes]]: ...

class Network:
    def __init__(self, tokenizer: Tokenizer, index: bytes, graph: bytes) -> None: ...
    def score(
        self,
        texts: list[str],
        max_tokens: int,
        activation: int,
        out: _Floats,
        best: _Int32s = ...,
        /,
    ) -> None: ...
    def classify(
        self,
        texts: list[str],
        activation: int,
        prediction_type: type[_Prediction],
        names: tuple[object, ...],
        thresholds: tuple[float, ...],
        /,
    ) -> list[_Prediction]: ...
    def answers(
        self, texts: list[str], activation: int, thresholds: tuple[float, ...], /
    ) -> list[int]: ...
    def phrases(
        self,
        texts: list[str],
        labels: _Int32s,
        max_tokens: int,
        activation: int,
        against: bool,
        count: int,
        /,
    ) -> list[list[tuple[int, int, float]]]: ...
    def score_column(
        self,
        data: memoryview,
        bounds: NDArray[np.int64],
        max_tokens: int,
        activation: int,
        out: _Floats,
        best: _Int32s = ...,
        /,
    ) -> None: ...
    def score_ids(self, ids: _Int32s, activation: int, out: _Floats, /) -> None: ...
    def feature_map(self, ids: _Int32s, branch: int, first: int, out: _Floats, /) -> None: ...
    def winners(
        self,
        ids: _Int32s,
        pooled: NDArray[np.float64],
        highest: NDArray[np.float64],
        winners: NDArray[np.int64],
        /,
    ) -> None: ...
