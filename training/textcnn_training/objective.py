"""A task as training sees it: its loss, its scores, and its targets for doubt."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.data.sequences import Doubles, Flags, Floats
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL, Activation, Task

# A student learns best from logits of about this size, however sure or unsure its teacher is.
_SOFT_SPREAD = 1.2


def activated(logits: Tensor, activation: Activation) -> Tensor:
    """Return a finished model's scores."""
    if activation == "open softmax":
        return functional.pad(logits, [0, 1]).softmax(dim=1)[:, :-1]
    if activation == "softmax":
        return logits.softmax(dim=1)
    return logits.sigmoid() if activation == "sigmoid" else 0.0 + 1.0 * logits


class Objective(ABC):
    """Logits and targets are [rows, labels]. Targets may be soft, or NaN for "not known"."""

    task: ClassVar[Task]
    # A numeric model learns in standard units: an output is `centre + spread * logit`.
    centre, spread = 0.0, 1.0

    @abstractmethod
    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor: ...

    @abstractmethod
    def scores(self, logits: Tensor) -> Tensor: ...

    @abstractmethod
    def accuracy(self, logits: Tensor, targets: Tensor) -> float | None: ...

    @abstractmethod
    def undecided(self, labels: int) -> float:
        """Return the score of a guess: what a row that went wrong would have."""

    def score_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the losses of the scores that users get, which a temperature is fitted to."""
        return self.row_losses(logits, targets)

    def logits_of(self, outputs: Tensor) -> Tensor:
        """Bring a finished model's outputs to the units in which this one learns."""
        return (outputs - self.centre) / self.spread

    def softened(self, logits: Tensor) -> Tensor:
        """Turn a teacher's logits into targets that also show its second thoughts."""
        return self.scores(logits)

    def truth(self, targets: Floats) -> Flags:
        """Mark the labels that apply."""
        return targets >= 0.5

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

    def accuracy(self, logits: Tensor, targets: Tensor) -> float:
        return (logits.argmax(dim=1) == targets.argmax(dim=1)).float().mean().item()

    def undecided(self, labels: int) -> float:
        return 1 / labels

    def softened(self, logits: Tensor) -> Tensor:
        spread = (logits - logits.mean(dim=1, keepdim=True)).std()
        return self.scores(logits * _SOFT_SPREAD / spread.clamp(min=1e-3))

    def truth(self, targets: Floats) -> Flags:
        return np.asarray(np.arange(targets.shape[1]) == targets.argmax(axis=1)[:, None])

    def gibberish_target(self, labels: int) -> float:
        return 1 / labels


class OpenCrossEntropy(CrossEntropy):
    """No row is "none of these", so training, which would only push it away, leaves it out."""

    def score_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        """A row that it takes for none has no answer, and must not flatten the others' scores."""
        none = torch.where(logits.amax(dim=1, keepdim=True) > 0, 0.0, -torch.inf)
        return -(torch.cat([logits, none], dim=1).log_softmax(dim=1)[:, :-1] * targets).sum(dim=1)

    def scores(self, logits: Tensor) -> Tensor:
        return activated(logits, "open softmax")


class BinaryCrossEntropy(Objective):
    task = MULTI_LABEL

    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        is_known = ~targets.isnan()
        losses = functional.binary_cross_entropy_with_logits(
            logits, targets.nan_to_num(), reduction="none"
        )
        return (losses * is_known).sum(dim=1)

    def scores(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def accuracy(self, logits: Tensor, targets: Tensor) -> float:
        is_right = ((logits > 0) == (targets >= 0.5)) | targets.isnan()
        return is_right.all(dim=1).float().mean().item()

    def undecided(self, labels: int) -> float:
        """Such a row has a wrong label or two, not half of several hundred."""
        return min(0.5, 2 / labels)

    def gibberish_target(self, labels: int) -> float:
        return 0.0

    def starting_bias(self, targets: Floats) -> Tensor:
        """Most labels are absent from most rows, which should not take an epoch to learn."""
        return torch.from_numpy(targets).nanmean(dim=0).nan_to_num().logit(1e-4)


class SquaredError(Objective):
    task = NUMERIC

    def __init__(self, centre: float = 0.0, spread: float = 1.0) -> None:
        self.centre, self.spread = centre, spread

    def row_losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return (logits - (targets - self.centre) / self.spread).square().sum(dim=1) / 2

    def scores(self, logits: Tensor) -> Tensor:
        return self.centre + self.spread * logits

    def accuracy(self, logits: Tensor, targets: Tensor) -> None:
        return None

    def undecided(self, labels: int) -> float:
        return self.centre

    def gibberish_target(self, labels: int) -> float:
        return self.centre


def objective_of(task: Task, values: Doubles | None = None) -> Objective:
    """Without a numeric task's `values`, outputs are in their own units, as a finished model's."""
    if task == NUMERIC and values is not None:
        return SquaredError(float(values.mean()), float(values.std()) or 1.0)
    objectives: list[Objective] = [CrossEntropy(), BinaryCrossEntropy(), SquaredError()]
    return next(objective for objective in objectives if objective.task == task)
