"""The fast back end: the kernel, on the weights that a model's index points to."""

import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import get_args

import numpy as np

from textcnn.data.sequences import Floats, Ids
from textcnn.data.task import SINGLE_LABEL, Activation
from textcnn.data.texts import TextColumn, Texts
from textcnn.deciding.ranking import Ranked
from textcnn.inference.backends.backend import Backend, Output, Phrase, Pooling
from textcnn.inference.backends.pieces import PIECE_TOKENS
from textcnn.model_file.contents import ModelFile
from textcnn.model_file.kernel_index import why_not_covered
from textcnn.model_file.kernel_network import NotCoveredError, embedding_among
from textcnn.prediction import Prediction
from textcnn.tokenizing.native import NativeTokenizer, token_limit
from textcnn.tokenizing.tokenizer import Tokenizer


class NativeBackend(Backend):
    name = "native"

    def __init__(self, file: ModelFile, tokenizer: Tokenizer) -> None:
        if not isinstance(tokenizer, NativeTokenizer):
            raise NotCoveredError(_why_no_kernel())
        from textcnn._kernel import Network

        if reason := why_not_covered(file.index):
            raise NotCoveredError(reason)
        self._file = file
        self._branches, self.label_count = file.manifest.branches, len(file.manifest.labels)
        self._is_usual = file.manifest.task == SINGLE_LABEL and not file.manifest.own_thresholds
        self._activations = {
            "logits": get_args(Activation).index("identity"),
            "probabilities": get_args(Activation).index(file.manifest.activation),
        }
        try:
            self._network = Network(tokenizer.kernel, file.index, file.members["model.onnx"])
        except ValueError as error:
            raise NotCoveredError(str(error)) from error

    def score(self, texts: Texts, max_tokens: int | None, output: Output) -> Floats:
        scores = np.empty((len(texts), self.label_count), np.float32)
        limit, activation = token_limit(max_tokens), self._activations[output]
        if isinstance(texts, TextColumn):
            self._network.score_column(texts.data, texts.bounds, limit, activation, scores)
        else:
            self._network.score(texts, limit, activation, scores)
        return scores

    def top_k(self, texts: Texts, k: int, max_tokens: int | None) -> Ranked:
        shape = len(texts), k
        positions, scores = np.empty(shape, np.int32), np.empty(shape, np.float32)
        # No helper is shared with `score`: that call would add a tenth to a short text's time.
        arguments = token_limit(max_tokens), self._activations["probabilities"], scores, positions
        if isinstance(texts, TextColumn):
            self._network.score_column(texts.data, texts.bounds, *arguments)
        else:
            self._network.score(texts, *arguments)
        return positions, scores

    def predictions(self, texts: list[str]) -> list[Prediction] | None:
        """The kernel makes the usual ones in half the time."""
        if not self._is_usual:
            return None
        manifest, activation = self._file.manifest, self._activations["probabilities"]
        return self._network.classify(
            texts, activation, Prediction, manifest.labels, manifest.thresholds
        )

    def answers(self, texts: list[str]) -> list[int] | None:
        if not self._is_usual:
            return None
        activation = self._activations["probabilities"]
        return self._network.answers(texts, activation, self._file.manifest.thresholds)

    def phrases(
        self,
        texts: list[str],
        labels: Sequence[int],
        max_tokens: int | None,
        against: bool,
        count: int,
    ) -> list[list[Phrase]]:
        limit, activation = token_limit(max_tokens), self._activations["probabilities"]
        room = max(min(count, max(map(len, texts), default=0)), 0)
        positions = np.array(labels, np.int32)
        return self._network.phrases(texts, positions, limit, activation, against, room)

    def score_ids(self, ids: Ids, output: Output) -> Floats:
        scores = np.empty(self.label_count, np.float32)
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
        return embedding_among(self._file.named_constants)[ids].astype(np.float32)


def _why_no_kernel() -> str:
    with suppress(ImportError):
        import_module("textcnn._kernel")
        return "its vocabulary is past the kernel's limits"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "the kernel is built on Python's stable ABI, which free-threaded Python lacks"
    return "the kernel is missing or does not load; building it takes gcc or clang, and Python.h"
