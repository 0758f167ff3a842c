"""From scores to answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textcnn.errors import InputError
from textcnn.labels import Label
from textcnn.model_file.manifest import Manifest
from textcnn.sequences import Floats


class _RanksOnDemand:
    """Ranking every label costs more than scoring the text, and few callers look at it."""

    __slots__ = ("_unranked",)
    _unranked: tuple[tuple[Label, ...], bytes]  # the labels, and their float32 scores

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> Any:
            if name != "scores":
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            names, packed = self._unranked
            scores = zip(names, memoryview(packed).cast("f"), strict=True)
            ranked = dict(sorted(scores, key=lambda item: -item[1]))
            object.__setattr__(self, "scores", ranked)
            return ranked


@dataclass(frozen=True, slots=True)
class Prediction(_RanksOnDemand):
    """A model's answer for one text.

    Attributes:
        label: The best label that passes its threshold, or None if none does.
        score: The highest score, whether it passes or not.
        labels: Every label that passes, best first; at most one unless the model is multi-label.
        scores: Every label's score, best first.
    """

    label: Label | None
    score: float
    labels: list[Label]
    scores: dict[Label, float]


_set_label, _set_score, _set_labels = (
    vars(Prediction)[field].__set__ for field in ("label", "score", "labels")
)
_set_unranked = vars(_RanksOnDemand)["_unranked"].__set__


def _prediction(
    labels: list[Label], score: float, unranked: tuple[tuple[Label, ...], bytes]
) -> Prediction:
    """Fill the slots directly: a frozen dataclass's own constructor takes three times as long."""
    prediction = Prediction.__new__(Prediction)
    _set_label(prediction, labels[0] if labels else None)
    _set_score(prediction, score)
    _set_labels(prediction, labels)
    _set_unranked(prediction, unranked)
    return prediction


def thresholds_for(manifest: Manifest, min_score: float | None) -> Sequence[float]:
    """Return each label's threshold; a given minimum score overrides the stored ones."""
    if min_score is None:
        return manifest.thresholds
    if not 0 <= min_score <= 1:
        raise InputError(f"the minimum score must be between 0 and 1, not {min_score}.")
    return [min_score] * len(manifest.labels)


def predictions_from(
    scores: Floats, manifest: Manifest, thresholds: Sequence[float]
) -> list[Prediction]:
    names, packed = manifest.labels, scores.tobytes()
    row_bytes = 4 * len(names)
    predictions = []
    for row, (chosen, highest) in enumerate(manifest.task.answers(scores, thresholds)):
        own_scores = packed[row * row_bytes : (row + 1) * row_bytes]
        predictions.append(_prediction([names[at] for at in chosen], highest, (names, own_scores)))
    return predictions
