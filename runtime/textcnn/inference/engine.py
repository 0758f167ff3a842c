"""A loaded model file: everything behind `Model`, for the rest of the project to use."""

from functools import partial

import numpy as np

from textcnn.data.sequences import Floats
from textcnn.data.texts import Texts, blank_rows
from textcnn.deciding.decision import Decision, Thresholds, decide
from textcnn.deciding.ranking import Ranked
from textcnn.errors import InputError
from textcnn.inference.backends.backend import Output
from textcnn.inference.backends.choice import BackendChoice, open_backend
from textcnn.model_file.archive import ModelSource, read_model
from textcnn.model_file.contents import ModelFile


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
        from textcnn.inference.backends.threads import in_threads

        score = partial(self.backend.score, max_tokens=max_tokens, output=output)
        return np.concatenate(in_threads(score, texts, self.threads))

    def decide(
        self, texts: Texts, max_tokens: int | None = None, thresholds: Thresholds | None = None
    ) -> Decision:
        """Score the texts, and apply these thresholds, or else the stored ones."""
        thresholds = thresholds or self.manifest.stored_thresholds
        scores = self.score(texts, max_tokens)
        return decide(self.manifest.task, scores, thresholds, blank_rows(texts))

    def top_k(self, texts: Texts, k: int, max_tokens: int | None = None) -> Ranked:
        """Give all labels, if those are fewer than k."""
        k = min(k, self.backend.label_count)
        if self.threads == 1 or len(texts) < 2:
            return self.backend.top_k(texts, k, max_tokens)
        from textcnn.inference.backends.threads import in_threads

        rank = partial(self.backend.top_k, k=k, max_tokens=max_tokens)
        positions, scores = zip(*in_threads(rank, texts, self.threads), strict=True)
        return np.concatenate(positions), np.concatenate(scores)


def load_engine(
    source: ModelSource | None = None, *, backend: BackendChoice = "auto", threads: int = 1
) -> Engine:
    name, members = read_model(source)
    return Engine(name, members, backend, threads)
