"""The kinds of task: how logits become scores, scores an answer, and how answers are judged.

Scores are [texts, labels] throughout, and so are the flags that mark chosen or true labels.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from textcnn.sequences import Flags, Floats


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]  # as the manifest spells it
    activation: ClassVar[Literal["softmax", "sigmoid"]]
    most_labels: ClassVar[int | None]  # that one text can get

    @abstractmethod
    def decide(self, scores: Floats, thresholds: Sequence[float]) -> Flags:
        """Mark the labels that each text gets."""

    @abstractmethod
    def claims(self, scores: Floats, truth: Flags) -> tuple[Floats, Flags]:
        """Return the scores that a user acts on, and whether each came true."""


class SingleLabel(Task):
    name = "single-label"
    activation = "softmax"
    most_labels = 1

    def decide(self, scores: Floats, thresholds: Sequence[float]) -> Flags:
        is_best = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        chosen: Flags = is_best & (scores >= np.array(thresholds))
        return chosen

    def claims(self, scores: Floats, truth: Flags) -> tuple[Floats, Flags]:
        rows, best = np.arange(len(scores)), scores.argmax(axis=1)
        return scores[rows, best], truth[rows, best]


class MultiLabel(Task):
    name = "multi-label"
    activation = "sigmoid"
    most_labels = None

    def decide(self, scores: Floats, thresholds: Sequence[float]) -> Flags:
        return scores >= np.array(thresholds)

    def claims(self, scores: Floats, truth: Flags) -> tuple[Floats, Flags]:
        return scores.ravel(), truth.ravel()


SINGLE_LABEL, MULTI_LABEL = SingleLabel(), MultiLabel()
TASKS = {task.name: task for task in (SINGLE_LABEL, MULTI_LABEL)}
