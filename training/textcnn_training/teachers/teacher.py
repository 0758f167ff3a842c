"""What a teacher is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from torch import Tensor

from textcnn.sequences import Sequences

# A teacher that reads our ids can also label splices, which have no text, afresh in each epoch.
# One that reads an encoder's vectors shares them with others.
Batch = TypeVar("Batch", list[str], Sequences, Tensor)


class Teacher(ABC, Generic[Batch]):
    name: str  # in messages, and the key to its answers

    @abstractmethod
    def logits(self, batch: Batch) -> Tensor:
        """Return [rows, labels]. Their scale does not matter: the blend fits it."""


def ask(teachers: Sequence[Teacher[Batch]], batch: Batch) -> dict[str, Tensor]:
    return {teacher.name: teacher.logits(batch) for teacher in teachers}
