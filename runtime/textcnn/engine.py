"""A loaded model file: everything behind `Model`, for the rest of the project to use."""

from typing import Any

from textcnn.backends.backend import Backend, Output
from textcnn.backends.onnx import OnnxBackend
from textcnn.model_file.archive import ModelFile, ModelSource, read_members, shipped_model
from textcnn.sequences import Floats
from textcnn.tokenizing.tokenizer import Tokenizer


class Engine:
    """A file with its tokenizer and its back end. It takes texts that are already checked."""

    def __init__(self, name: str, members: dict[str, bytes]) -> None:
        self.file = ModelFile.from_members(name, members)
        self.manifest = self.file.manifest
        self.tokenizer = Tokenizer(self.file.vocabulary)
        self.backend: Backend = OnnxBackend(self.file, self.tokenizer)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.file.name, self.file.members)

    def score(
        self, texts: list[str], max_tokens: int | None = None, output: Output = "probabilities"
    ) -> Floats:
        """Return [texts, labels]."""
        return self.backend.score(texts, max_tokens, output)


def load_engine(source: ModelSource | None = None) -> Engine:
    return Engine(*read_members(shipped_model() if source is None else source))
