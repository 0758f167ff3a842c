"""A task as training sees it: its loss, its scores, and its targets for doubt."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from textcnn.sequences import Floats
from textcnn.task import MULTI_LABEL, SINGLE_LABEL, Task


class Objective(ABC):
    """Logits and targets are [rows, labels]; targets may be soft."""

    task: ClassVar[Task]

    @abstractmethod
    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor: ...

    @abstractmethod
    def scores(self, logits: Tensor) -> Tensor: ...

    @abstractmethod
    def right_rows(self, logits: Tensor, targets: Tensor) -> Tensor: ...

    @abstractmethod
    def outcomes(self, labels: int) -> int:
        """Count the outcomes that one score chooses among."""

    @abstractmethod
    def gibberish_target(self, labels: int) -> float:
        """Return each label's target for a text that means nothing."""

    def starting_bias(self, targets: Floats) -> Tensor | None:
        """Return the linear layer's first bias, if a random one will not do."""
        return None


class CrossEntropy(Objective):
    task = SINGLE_LABEL

    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(logits, targets, reduction="none")

    def scores(self, logits: Tensor) -> Tensor:
        return logits.softmax(dim=1)

    def right_rows(self, logits: Tensor, targets: Tensor) -> Tensor:
        return logits.argmax(dim=1) == targets.argmax(dim=1)

    def outcomes(self, labels: int) -> int:
        return labels

    def gibberish_target(self, labels: int) -> float:
        return 1 / labels


class BinaryCrossEntropy(Objective):
    task = MULTI_LABEL

    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(1)

    def scores(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def right_rows(self, logits: Tensor, targets: Tensor) -> Tensor:
        return ((logits > 0) == (targets > 0)).all(dim=1)

    def outcomes(self, labels: int) -> int:
        return 2

    def gibberish_target(self, labels: int) -> float:
        return 0.0

    def starting_bias(self, targets: Floats) -> Tensor:
        """Most labels are absent from most rows, which should not take an epoch to learn."""
        return torch.from_numpy(targets.mean(axis=0)).logit(1e-4)


def objective_of(task: Task) -> Objective:
    objectives: list[Objective] = [CrossEntropy(), BinaryCrossEntropy()]
    return next(objective for objective in objectives if objective.task == task)
