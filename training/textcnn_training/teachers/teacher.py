"""What a teacher is."""

from abc import ABC, abstractmethod

from torch import Tensor

from textcnn_training.corpus.dataset import Dataset


class Teacher(ABC):
    """It learns as it is made, from the rows that it is given and from no others."""

    name: str  # in messages, and the key to its share of a blend
    # One that reads only our ids can also label splices, which have no text, afresh in each epoch.
    reads_text = False

    @abstractmethod
    def logits(self, rows: Dataset) -> Tensor:
        """Return [rows, labels]. Their scale matters little: a blend fits it where it can."""
