"""What every back end gives: scores, and the insides that an explanation shows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from textcnn.data.sequences import Doubles, Floats, Ids, Indices, row_slices
from textcnn.data.texts import Texts
from textcnn.deciding.ranking import Ranked, best_first
from textcnn.prediction import Prediction

Output = Literal["probabilities", "logits"]
Phrase = tuple[int, int, float]  # its start, its end and its contribution


@dataclass(frozen=True)
class Pooling:
    """For every filter of every branch, in order: its pooled value, and its strongest window."""

    pooled: Doubles
    highest: Doubles
    winners: Indices  # the window's first token


class Backend(ABC):
    """Scores for one loaded model. Threads may share it, and it survives a fork."""

    name: ClassVar[str]
    label_count: int

    @abstractmethod
    def score(self, texts: Texts, max_tokens: int | None, output: Output) -> Floats:
        """Return [texts, labels] for texts that are already checked, in bounded memory."""

    def top_k(self, texts: Texts, k: int, max_tokens: int | None) -> Ranked:
        """`k` is at most the number of labels."""
        positions = np.empty((len(texts), k), np.int32)
        best_scores = np.empty(positions.shape, np.float32)
        for rows in row_slices(len(texts), self.label_count):
            scores = self.score(texts[rows], max_tokens, "probabilities")
            positions[rows] = best_first(scores, k)
            best_scores[rows] = np.take_along_axis(scores, positions[rows], axis=1)
        return positions, best_scores

    def predictions(self, texts: list[str]) -> list[Prediction] | None:
        """Answer by the stored thresholds, or return None if `decide` does that as quickly."""
        return None

    def answers(self, texts: list[str]) -> list[int] | None:
        """Do as `predictions` does, but give only `Decision.first`."""
        return None

    def phrases(
        self,
        texts: list[str],
        labels: Sequence[int],
        max_tokens: int | None,
        against: bool,
        count: int,
    ) -> list[list[Phrase]] | None:
        """Give each text's strongest for its label, or None if Python must find them."""
        return None

    @abstractmethod
    def score_ids(self, ids: Ids, output: Output) -> Floats:
        """Return [labels] for one text's ids, its start and end tokens included."""

    @abstractmethod
    def pool(self, ids: Ids) -> Pooling:
        """Return the pooled values, and the windows that won them."""

    @abstractmethod
    def feature_maps(self, ids: Ids) -> Iterator[list[Floats]]:
        """Yield, piece by piece, each branch's [windows, filters]: every counted window, once."""

    @abstractmethod
    def embed(self, ids: Ids) -> Floats:
        """Return [tokens, dimensions], for ids that fit in one piece."""
