"""A loaded model file: everything behind `Model`, for the rest of the project to use."""

import hashlib
from itertools import pairwise
from typing import Any

import numpy as np

from textcnn.errors import ModelFileError
from textcnn.graph import Graph
from textcnn.manifest import Manifest
from textcnn.model_file import Source, check_table_size, read_members, shipped_model
from textcnn.sequences import Floats
from textcnn.session import open_session
from textcnn.tokenizer import LONG_TEXT, Tokenizer

_CHARACTERS_AT_ONCE = 1 << 21


class Engine:
    """Tokenizer and graphs together. It takes texts that are already checked."""

    def __init__(self, name: str, members: dict[str, bytes]) -> None:
        self.name, self.members = name, members
        self.manifest = Manifest.from_json(members["manifest.json"], name)
        try:
            self.tokenizer = Tokenizer(members["tokenizer.json"])
        except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise ModelFileError(f"{name}: tokenizer.json is damaged ({error}).") from error
        tokens = len(self.tokenizer.vocabulary.ids)
        if self.manifest.folded:
            check_table_size(name, tokens, self.manifest)
        self.graph = Graph(members, self.manifest, name)
        self.graph.check_fits(tokens, name)
        self._explainer: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.name, self.members)

    def digest(self) -> str:
        return hashlib.sha256(b"".join(self.members.values())).hexdigest()

    def explainer(self) -> Any:
        # Two threads may both open it; a lock could be left held by a fork.
        if self._explainer is None:
            self._explainer = open_session(
                self.members["explain.onnx"], f"{self.name}: explain.onnx"
            )
        return self._explainer

    def score_one(
        self, text: str, max_tokens: int | None = None, output: str = "probabilities"
    ) -> Floats:
        if len(text) > LONG_TEXT:
            return self.graph.stream(self.tokenizer.stream(text, max_tokens), output)
        return self.graph.one(self.tokenizer.encode(text, max_tokens), output)

    def score(
        self, texts: list[str], max_tokens: int | None = None, output: str = "probabilities"
    ) -> Floats:
        """Return [texts, labels], holding the ids of only some of the texts at a time."""
        results = np.empty((len(texts), len(self.manifest.labels)), np.float32)
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        for row in np.flatnonzero(sizes > LONG_TEXT).tolist():
            results[row] = self.score_one(texts[row], max_tokens, output)
        ordinary = np.flatnonzero(sizes <= LONG_TEXT)
        group = np.cumsum(sizes[ordinary] + 32) // _CHARACTERS_AT_ONCE
        bounds = [*np.flatnonzero(np.diff(group, prepend=-1)).tolist(), len(ordinary)]
        for start, end in pairwise(bounds):
            rows = ordinary[start:end]
            sequences = self.tokenizer.encode_batch(
                [texts[row] for row in rows.tolist()], max_tokens
            )
            results[rows] = self.graph.batch(sequences, output)
        return results


def load_engine(source: Source | None = None) -> Engine:
    return Engine(*read_members(shipped_model() if source is None else source))
