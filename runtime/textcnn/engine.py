"""A loaded model file: everything behind `Model`, for the rest of the project to use."""

from functools import partial

import numpy as np

from textcnn.backends.backend import Output
from textcnn.backends.choice import BackendChoice, open_backend
from textcnn.errors import InputError
from textcnn.model_file.archive import ModelSource, read_model
from textcnn.model_file.contents import ModelFile
from textcnn.ranking import best_first
from textcnn.sequences import Floats, Indices, row_slices
from textcnn.texts import Texts


class Engine:
    """A file with its tokenizer and its back end. It takes texts that are already checked."""

    def __init__(
        self,
        name: str,
        members: dict[str, bytes],
        backend_choice: BackendChoice = "auto",
        threads: int = 1,
    ) -> None:
        if not isinstance(threads, int | np.integer) or threads < 1:
            raise InputError(f"threads must be a whole number, 1 or more; it is {threads!r}.")
        self.backend_choice, self.threads = backend_choice, threads
        self.file = ModelFile(name, members)
        self.manifest = self.file.manifest
        self.tokenizer = self.file.fastest_tokenizer()
        self.backend = open_backend(self.file, self.tokenizer, backend_choice)

    def arguments(self) -> tuple[str, dict[str, bytes], BackendChoice, int]:
        """Return what makes this engine again, as plain data."""
        return self.file.name, self.file.members, self.backend_choice, self.threads

    def score(
        self, texts: Texts, max_tokens: int | None = None, output: Output = "probabilities"
    ) -> Floats:
        """Return [texts, labels]."""
        if self.threads == 1 or len(texts) < 2:
            return self.backend.score(texts, max_tokens, output)
        from textcnn.backends.threads import score_in_threads

        score = partial(self.backend.score, max_tokens=max_tokens, output=output)
        return score_in_threads(score, texts, self.threads)

    def top_k(self, texts: Texts, k: int, max_tokens: int | None = None) -> tuple[Indices, Floats]:
        """Return the best labels' positions and their scores, each [texts, k or all labels]."""
        labels = len(self.manifest.labels)
        positions = np.empty((len(texts), min(k, labels)), np.int64)
        best_scores = np.empty(positions.shape, np.float32)
        for rows in row_slices(len(texts), labels):
            scores = self.score(texts[rows], max_tokens)
            positions[rows] = best_first(scores, k)
            best_scores[rows] = scores[np.arange(len(scores))[:, None], positions[rows]]
        return positions, best_scores


def load_engine(
    source: ModelSource | None = None, *, backend: BackendChoice = "auto", threads: int = 1
) -> Engine:
    name, members = read_model(source)
    return Engine(name, members, backend, threads)
