"""The kinds of task: how logits become scores, and scores an answer.

Scores are [texts, labels] throughout, and so are the flags that mark chosen or true labels.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, TypeVar

import numpy as np

from textcnn.errors import InputError
from textcnn.sequences import Doubles, Flags, Floats

Name = TypeVar("Name")
Answers = tuple[list[list[Name]], list[float]]  # each text's labels, best first; its one score


@dataclass(frozen=True)
class Thresholds:
    usual: Sequence[float]
    own: Sequence[float | None] | None = None  # single-label only; see docs/format.md

    @cached_property
    def usual_array(self) -> Doubles:
        return np.array(self.usual, np.float64)


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]  # as the manifest spells it
    activation: ClassVar[Literal["softmax", "sigmoid", "identity"]]

    @abstractmethod
    def decide(self, scores: Floats, thresholds: Thresholds) -> Flags:
        """Mark the labels that each text gets."""

    @abstractmethod
    def answers(
        self, scores: Floats, thresholds: Thresholds, names: Sequence[Name]
    ) -> Answers[Name]:
        """Decide as `decide` does, with plain lists for a result, and quickly for a lone text."""


class SingleLabel(Task):
    name = "single-label"
    activation = "softmax"

    def decide(self, scores: Floats, thresholds: Thresholds) -> Flags:
        passes = scores >= thresholds.usual_array
        ranked: Floats | Doubles = scores
        if thresholds.own:
            own = np.array(thresholds.own, np.float64)  # NaN for a label that has none
            passes = np.where(np.isnan(own), passes, scores >= own)
            # A label that reaches its own threshold outranks the others; one that doesn't, none.
            ranked = scores + np.where(np.isnan(own), 0, np.where(passes, 2, -2))
        is_best = np.arange(scores.shape[1]) == ranked.argmax(axis=1)[:, None]
        chosen: Flags = is_best & passes
        return chosen

    def answers(
        self, scores: Floats, thresholds: Thresholds, names: Sequence[Name]
    ) -> Answers[Name]:
        if thresholds.own:
            return self._answers_by_own(scores, thresholds, names)
        chosen, highest, usual = [], [], thresholds.usual
        for row, best in enumerate(scores.argmax(axis=1).tolist()):
            highest.append(score := scores.item(row, best))
            chosen.append([names[best]] if score >= usual[best] else [])
        return chosen, highest

    def _answers_by_own(
        self, scores: Floats, thresholds: Thresholds, names: Sequence[Name]
    ) -> Answers[Name]:
        flags = self.decide(scores, thresholds)
        answered = np.asarray(flags.any(axis=1))
        best = np.where(answered, flags.argmax(axis=1), scores.argmax(axis=1))
        pairs = zip(best.tolist(), answered.tolist(), strict=True)
        chosen = [[names[label]] if is_answered else [] for label, is_answered in pairs]
        return chosen, scores[np.arange(len(best)), best].tolist()


class MultiLabel(Task):
    name = "multi-label"
    activation = "sigmoid"

    def decide(self, scores: Floats, thresholds: Thresholds) -> Flags:
        return scores >= thresholds.usual_array

    def answers(
        self, scores: Floats, thresholds: Thresholds, names: Sequence[Name]
    ) -> Answers[Name]:
        rows, labels = np.nonzero(self.decide(scores, thresholds))
        best_first = np.argsort(-scores[rows, labels], kind="stable")
        chosen: list[list[Name]] = [[] for _ in scores]
        for row, label in zip(rows[best_first].tolist(), labels[best_first].tolist(), strict=True):
            chosen[row].append(names[label])
        return chosen, scores.max(axis=1).tolist()


class Numeric(Task):
    """One output, whose score is the predicted number itself. There is nothing to decide."""

    name = "numeric"
    activation = "identity"

    def decide(self, scores: Floats, thresholds: Thresholds) -> Flags:
        raise has_no_labels()

    def answers(
        self, scores: Floats, thresholds: Thresholds, names: Sequence[Name]
    ) -> Answers[Name]:
        raise has_no_labels()


def has_no_labels() -> InputError:
    return InputError("this model predicts a number, and has no labels or scores. Use predict.")


SINGLE_LABEL, MULTI_LABEL, NUMERIC = SingleLabel(), MultiLabel(), Numeric()
TASKS = {task.name: task for task in (SINGLE_LABEL, MULTI_LABEL, NUMERIC)}
VALUE = "value"  # a numeric model's one output, wherever a label's name would stand
