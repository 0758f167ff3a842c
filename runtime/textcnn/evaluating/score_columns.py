"""The scores that curves are drawn from: all of them or, if they are too many, their counts."""

from abc import ABC, abstractmethod

import numpy as np

from textcnn.data.sequences import Flags, Floats
from textcnn.evaluating.metrics import Claims

MOST_KEPT_SCORES = 1 << 23
_MOST_STEPS = 1 << 14
_WIDEST_LOGIT = 14


class ScoreColumns(ABC):
    @abstractmethod
    def add(self, scores: Floats, truth: Flags, known: Flags) -> None:
        """All three are [rows, columns]."""

    @abstractmethod
    def claims(self, columns: int | slice = slice(None)) -> Claims: ...


def score_columns(rows: int, columns: int) -> ScoreColumns:
    return _Kept(rows, columns) if rows * columns <= MOST_KEPT_SCORES else _Counted(columns)


class _Kept(ScoreColumns):
    def __init__(self, rows: int, columns: int) -> None:
        self._scores, self._filled = np.zeros((rows, columns), np.float32), 0
        self._truth, self._known = np.zeros((2, rows, columns), bool)

    def add(self, scores: Floats, truth: Flags, known: Flags) -> None:
        rows = slice(self._filled, self._filled + len(scores))
        self._scores[rows], self._truth[rows], self._known[rows] = scores, truth, known
        self._filled = rows.stop

    def claims(self, columns: int | slice = slice(None)) -> Claims:
        known = self._known[:, columns]
        return Claims(self._scores[:, columns][known], self._truth[:, columns][known])


class _Counted(ScoreColumns):
    """In even steps of the logit. Scores within one step are taken for equal."""

    def __init__(self, columns: int) -> None:
        steps = int(np.clip(MOST_KEPT_SCORES // columns, 64, _MOST_STEPS))
        self._counts = np.zeros((columns, 2, steps), np.uint32)  # of the false, and of the true
        centres = ((np.arange(steps) + 0.5) / steps * 2 - 1) * _WIDEST_LOGIT
        self._centres = (1 / (1 + np.exp(-centres))).astype(np.float32)

    def add(self, scores: Floats, truth: Flags, known: Flags) -> None:
        steps = len(self._centres)
        with np.errstate(divide="ignore"):
            shares = np.log(scores / (1 - scores)) / (2 * _WIDEST_LOGIT) + 0.5
        places = np.clip(shares * steps, 0, steps - 1).astype(np.int32)
        places += (2 * np.arange(scores.shape[1], dtype=np.int32) + truth) * steps
        np.add.at(self._counts.ravel(), places.T[known.T], np.uint32(1))

    def claims(self, columns: int | slice = slice(None)) -> Claims:
        counts = self._counts[columns].reshape(-1, *self._counts.shape[1:]).sum(axis=0)
        truth, steps = np.nonzero(counts)
        return Claims(self._centres[steps], truth > 0, counts[truth, steps].astype(np.float32))
