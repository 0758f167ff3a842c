"""From scores to answers."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textcnn.data.labels import Label
from textcnn.data.task import NUMERIC, VALUE
from textcnn.deciding.decision import Decision, Thresholds
from textcnn.errors import InputError
from textcnn.model_file.manifest import Manifest


class _RanksOnDemand:
    """Ranking every label costs more than scoring the text, and few callers look at it."""

    __slots__ = ("_names", "_packed")
    _names: tuple[Label, ...]
    _packed: bytes  # their scores, in float32

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> Any:
            if name != "scores":
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            scores = zip(self._names, memoryview(self._packed).cast("f"), strict=True)
            ranked = dict(sorted(scores, key=lambda item: -item[1]))
            object.__setattr__(self, "scores", ranked)
            return ranked


@dataclass(frozen=True, slots=True)
class Prediction(_RanksOnDemand):
    """A model's answer for one text.

    Attributes:
        label: The best label that passes its threshold, or None if none does.
        score: The highest score, whether it passes or not; where labels have thresholds of
            their own, that of `label`.
        labels: Every label that passes, best first; at most one unless the model is multi-label.
        scores: Every label's score, best first.
    """

    label: Label | None
    score: float
    labels: list[Label]
    scores: dict[Label, float]


# A frozen dataclass's own constructor takes three times as long as filling its slots.
_set_label, _set_score, _set_labels, _set_names, _set_packed = (
    getattr(Prediction, slot).__set__ for slot in ("label", "score", "labels", "_names", "_packed")
)


def thresholds_for(manifest: Manifest, min_score: float | None) -> Thresholds:
    """Return each label's threshold; a given minimum score overrides the stored ones."""
    if min_score is None:
        return manifest.stored_thresholds
    if manifest.task == NUMERIC:
        raise InputError(
            "this model predicts a number, so a minimum score has no meaning. To filter by the "
            f"number, use `textcnn score --keep {VALUE} --min-score X`."
        )
    if not 0 <= min_score <= 1:
        raise InputError(f"the minimum score must be between 0 and 1, not {min_score}.")
    return Thresholds([min_score] * len(manifest.labels))


def predictions_from(decision: Decision, names: tuple[Label, ...]) -> list[Prediction]:
    packed, row_bytes = decision.scores.tobytes(), 4 * len(names)
    labels_of_rows, highest_scores = decision.named(names), decision.reported_scores.tolist()
    predictions = []
    for row, labels in enumerate(labels_of_rows):
        prediction = Prediction.__new__(Prediction)
        _set_label(prediction, labels[0] if labels else None)
        _set_score(prediction, highest_scores[row])
        _set_labels(prediction, labels)
        _set_names(prediction, names)
        _set_packed(prediction, packed[row * row_bytes : (row + 1) * row_bytes])
        predictions.append(prediction)
    return predictions


def decimals_for(manifest: Manifest) -> int:
    """Count the decimals that float32 makes worth writing: six for a score."""
    return 6 - math.ceil(math.log10(manifest.scale))
