"""The kinds of task: how logits become scores, scores an answer, and how answers are judged.

Scores are [texts, labels] throughout, and so are the flags that mark chosen or true labels.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from textcnn.sequences import Flags, Floats

Answer = tuple[list[int], float]  # the labels that a text gets, best first, and its highest score


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]  # as the manifest spells it
    activation: ClassVar[Literal["softmax", "sigmoid"]]

    @abstractmethod
    def decide(self, scores: Floats, thresholds: Sequence[float]) -> Flags:
        """Mark the labels that each text gets."""

    @abstractmethod
    def answers(self, scores: Floats, thresholds: Sequence[float]) -> list[Answer]:
        """Decide as `decide` does, with plain lists for a result, and quickly for a lone text."""

    @abstractmethod
    def claims(self, scores: Floats, truth: Flags) -> tuple[Floats, Flags]:
        """Return the scores that a user acts on, and whether each came true."""


class SingleLabel(Task):
    name = "single-label"
    activation = "softmax"

    def decide(self, scores: Floats, thresholds: Sequence[float]) -> Flags:
        is_best = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        chosen: Flags = is_best & (scores >= np.array(thresholds))
        return chosen

    def answers(self, scores: Floats, thresholds: Sequence[float]) -> list[Answer]:
        answers = []
        for row, best in enumerate(scores.argmax(axis=1).tolist()):
            highest = scores.item(row, best)
            answers.append(([best] if highest >= thresholds[best] else [], highest))
        return answers

    def claims(self, scores: Floats, truth: Flags) -> tuple[Floats, Flags]:
        rows, best = np.arange(len(scores)), scores.argmax(axis=1)
        return scores[rows, best], truth[rows, best]


class MultiLabel(Task):
    name = "multi-label"
    activation = "sigmoid"

    def decide(self, scores: Floats, thresholds: Sequence[float]) -> Flags:
        return scores >= np.array(thresholds)

    def answers(self, scores: Floats, thresholds: Sequence[float]) -> list[Answer]:
        rows, labels = np.nonzero(self.decide(scores, thresholds))
        best_first = np.argsort(-scores[rows, labels], kind="stable")
        answers: list[Answer] = [([], highest) for highest in scores.max(axis=1).tolist()]
        for row, label in zip(rows[best_first].tolist(), labels[best_first].tolist(), strict=True):
            answers[row][0].append(label)
        return answers

    def claims(self, scores: Floats, truth: Flags) -> tuple[Floats, Flags]:
        return scores.ravel(), truth.ravel()


SINGLE_LABEL, MULTI_LABEL = SingleLabel(), MultiLabel()
TASKS = {task.name: task for task in (SINGLE_LABEL, MULTI_LABEL)}
