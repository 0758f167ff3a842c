"""The threshold at which one label reaches a recall or a precision."""

from dataclasses import dataclass, replace

import numpy as np

from textcnn.errors import InputError
from textcnn.evaluating import metrics
from textcnn.evaluating.evaluation import Evaluation
from textcnn.model_file.manifest import Manifest
from textcnn.sequences import Flags, Floats
from textcnn.task import MULTI_LABEL


@dataclass(frozen=True)
class Target:
    figure: str  # "recall" or "precision"
    share: float


def threshold_for(evaluation: Evaluation, label: int, target: Target) -> float:
    """Return the highest that reaches a recall, or the lowest that reaches a precision."""
    name, truth = evaluation.names[label], evaluation.truth[:, label]
    known = evaluation.known[:, label]
    if truth[known].all() or not truth.any():
        raise InputError(
            f'{"every" if truth.any() else "no"} row has the label "{name}". '
            "Give rows with it and without, as they come in use."
        )
    contested = _can_be_the_answer(evaluation, label) & known
    if contested.any():
        cuts, precision, counts = metrics.precision_curve(
            metrics.Claims(evaluation.scores[contested, label], truth[contested])
        )
        recall = np.round(precision * counts) / truth.sum()
        trusted = metrics.enough_answers(precision, counts)
        reached = recall if target.figure == "recall" else np.where(trusted, precision, 0)
        if len(reaching := np.flatnonzero(reached >= target.share)):
            return metrics.just_below(cuts, int(reaching[0 if target.figure == "recall" else -1]))
    best = reached.max() if contested.any() else 0
    raise InputError(
        f'a {target.figure} of {target.share:.1%} for "{name}" is out of reach on these rows: '
        f"the best is {best:.1%}. No file was written. Ask for less, or train on more rows."
    )


def _can_be_the_answer(evaluation: Evaluation, label: int) -> Flags:
    """Mark the rows on which no other label with its own threshold would win."""
    manifest = evaluation.engine.manifest
    scores: Floats = evaluation.scores[:, : len(manifest.labels)]
    at_any_score = with_threshold(manifest, label, 0.0)
    return manifest.task.decide(scores, at_any_score.stored_thresholds)[:, label]


def with_threshold(manifest: Manifest, label: int, threshold: float) -> Manifest:
    """With several labels a row, each has its own threshold already."""
    if manifest.task == MULTI_LABEL:
        thresholds = list(manifest.thresholds)
        thresholds[label] = threshold
        return replace(manifest, thresholds=tuple(thresholds))
    own = list(manifest.own_thresholds or [None] * len(manifest.labels))
    own[label] = threshold
    return replace(manifest, own_thresholds=tuple(own))
