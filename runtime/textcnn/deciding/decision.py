"""From scores to the labels that each text gets, by the rule in docs/format.md.

Scores are [texts, labels] throughout, and so are the flags that mark labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from textcnn.data.sequences import Doubles, Flags, Floats, Indices
from textcnn.data.task import MultiLabel, SingleLabel, Task

Name = TypeVar("Name")
NO_LABEL = -1


@dataclass(frozen=True)
class Thresholds:
    usual: Sequence[float]
    own: Sequence[float | None] | None = None  # single-label only

    @cached_property
    def has_own(self) -> Flags:
        return np.array([each is not None for each in self.own or [None] * len(self.usual)])

    @cached_property
    def of_labels(self) -> Doubles:
        own = np.array(self.own or self.usual, np.float64)
        return np.where(self.has_own, own, self.usual)

    @cached_property
    def are_set(self) -> bool:
        return bool(self.of_labels.any())

    @cached_property
    def keep_the_order(self) -> bool:
        """Tell whether a label that is given always outscores those that are not."""
        return not self.own and len(set(self.usual)) == 1


class Decision(NamedTuple):
    scores: Floats
    first: Indices  # each text's best label among those that it gets, or NO_LABEL
    several: Flags | None = None  # all that it gets, if the task allows more than one
    by_own_thresholds: bool = False

    @property
    def chosen(self) -> Flags:
        if self.several is not None:
            return self.several
        return np.asarray(self.first[:, None] == np.arange(self.scores.shape[1]))

    @property
    def leading(self) -> Indices:
        """Each text's first label or, where it gets none, the one with the highest score."""
        return np.where(self.first == NO_LABEL, self.scores.argmax(axis=1), self.first)

    @property
    def reported_scores(self) -> Floats:
        """Each text's highest score or, where labels have their own thresholds, its label's."""
        labels = self.leading if self.by_own_thresholds else self.scores.argmax(axis=1)
        return np.asarray(self.scores[np.arange(len(labels)), labels])

    @property
    def given_labels(self) -> Indices:
        """Every label that is given, once for each text that gets it."""
        if self.several is not None:
            return self.several.nonzero()[1]
        return np.asarray(self.first[self.first != NO_LABEL])

    def of_rows(self, rows: slice | list[int]) -> "Decision":
        several = None if self.several is None else self.several[rows]
        return self._replace(scores=self.scores[rows], first=self.first[rows], several=several)

    def named(self, names: Sequence[Name]) -> list[list[Name]]:
        """List the labels of each text, best first."""
        if self.several is None:
            return [[] if at == NO_LABEL else [names[at]] for at in self.first.tolist()]
        rows, labels = np.nonzero(self.several)
        best_first = np.argsort(-self.scores[rows, labels], kind="stable")
        named: list[list[Name]] = [[] for _ in self.scores]
        for row, label in zip(rows[best_first].tolist(), labels[best_first].tolist(), strict=True):
            named[row].append(names[label])
        return named


def decide(
    task: Task, scores: Floats, thresholds: Thresholds, blank: Sequence[int] = ()
) -> Decision:
    """The rows in `blank` have no text, and get no label. A number's one output always passes."""
    if isinstance(task, MultiLabel):
        several = scores >= thresholds.of_labels
        several[list(blank)] = False
        best = np.where(several, scores, -1).argmax(axis=1)
        return Decision(scores, np.where(several.any(axis=1), best, NO_LABEL), several)
    first = (_with_own_first(scores, thresholds) if thresholds.own else scores).argmax(axis=1)
    if thresholds.are_set and isinstance(task, SingleLabel):
        first[scores[np.arange(len(first)), first] < thresholds.of_labels[first]] = NO_LABEL
    if blank:
        first[list(blank)] = NO_LABEL
    return Decision(scores, first, None, bool(thresholds.own))


def _with_own_first(scores: Floats, thresholds: Thresholds) -> Doubles:
    """A label that reaches its own threshold outranks the others; one that does not, none."""
    bonus = np.where(scores >= thresholds.of_labels, 2.0, -2.0)
    return np.asarray(scores + bonus * thresholds.has_own)
