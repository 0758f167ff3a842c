"""From scores to an answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from textcnn.errors import InputError
from textcnn.labels import Label
from textcnn.model_file.manifest import Manifest
from textcnn.sequences import Floats


@dataclass(frozen=True, slots=True)
class Prediction:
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


def thresholds_for(manifest: Manifest, min_score: float | None) -> Sequence[float]:
    """Return each label's threshold; a given minimum score overrides the stored ones."""
    if min_score is None:
        return manifest.thresholds
    if not 0 <= min_score <= 1:
        raise InputError(f"the minimum score must be between 0 and 1, not {min_score}.")
    return [min_score] * len(manifest.labels)


def prediction_from(scores: Floats, manifest: Manifest, thresholds: Sequence[float]) -> Prediction:
    """Apply the task's decision rule to one text, where numpy would cost more than scoring."""
    names, values = manifest.labels, scores.tolist()
    order = (-scores).argsort(kind="stable").tolist()
    candidates = order[: manifest.task.most_labels]
    labels = [names[at] for at in candidates if values[at] >= thresholds[at]]
    ranked = {names[at]: values[at] for at in order}
    return Prediction(labels[0] if labels else None, values[order[0]], labels, ranked)
