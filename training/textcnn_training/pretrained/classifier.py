"""A published classifier, which stands in for the user's labels."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from torch import Tensor

from textcnn.data.labels import Label
from textcnn.data.task import Task


class Classifier(ABC):
    name: str
    labels: tuple[Label, ...]
    task: Task
    identity: str  # changes whenever its answers would
    most_tokens: int  # of the user's texts that there is time to ask it about
    variation_tokens: int
    knows_other_words = False  # than those of the texts, so that it is worth asking about each

    @abstractmethod
    def logits(self, texts: list[str]) -> Tensor:
        """Return [texts, its own labels], calibrated as it sees fit."""

    def check_texts(self, texts: list[str], warn: Callable[[str], None]) -> None:  # noqa: B027
        """Say so if it would misread these."""
