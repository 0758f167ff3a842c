"""`probes.json`: made-up texts, with the ids and scores that they had at export."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from textcnn.data.sequences import Doubles, Indices

TOLERANCE = 1e-4
_MOST_LABELS = 8  # of a probe, so that the member does not grow with the labels


@dataclass(frozen=True)
class Probes:
    texts: list[str]
    ids: list[list[int]]
    labels: Indices  # [probes, some labels], by their positions
    probabilities: Doubles  # of those

    @classmethod
    def of(cls, texts: list[str], ids: list[list[int]], scores: Doubles) -> "Probes":
        """`scores` has a column for every label."""
        return cls(texts, ids, np.indices(scores.shape)[1], scores)

    @classmethod
    def from_json(cls, source: bytes, label_count: int) -> "Probes":
        """Raise KeyError, TypeError or ValueError if it is damaged."""
        stored: list[dict[str, Any]] = json.loads(source)
        texts = [probe["text"] for probe in stored]
        scores = np.array([probe["probabilities"] for probe in stored], np.float64)
        if scores.ndim != 2 or not scores.size or not all(isinstance(each, str) for each in texts):
            raise ValueError("it needs texts and their scores")
        every_label = range(scores.shape[1])
        labels = np.array([probe.get("labels", every_label) for probe in stored], np.int64)
        if labels.shape != scores.shape or labels.min() < 0 or labels.max() >= label_count:
            raise ValueError("its scores do not fit its manifest")
        return cls(texts, [probe["ids"] for probe in stored], labels, scores)

    def best_labels(self) -> "Probes":
        best = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :_MOST_LABELS]
        kept = np.sort(best, axis=1)
        labels = np.take_along_axis(self.labels, kept, axis=1)
        return Probes(self.texts, self.ids, labels, np.take_along_axis(self.probabilities, kept, 1))

    def to_json(self) -> bytes:
        rows = zip(
            self.texts, self.ids, self.labels.tolist(), self.probabilities.tolist(), strict=True
        )
        keys = ("text", "ids", "labels", "probabilities")
        return json.dumps([dict(zip(keys, row, strict=True)) for row in rows]).encode()
