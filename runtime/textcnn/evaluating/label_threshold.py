"""The threshold at which one label reaches a recall or a precision."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.task import MULTI_LABEL
from textcnn.errors import InputError
from textcnn.evaluating import metrics
from textcnn.evaluating.marking import MarkedRows
from textcnn.evaluating.score_columns import score_columns
from textcnn.model_file.manifest import Manifest


@dataclass(frozen=True)
class Target:
    figure: str  # "recall" or "precision"
    share: float


def threshold_for(
    slices: Iterable[MarkedRows], *, rows: int, manifest: Manifest, label: int, target: Target
) -> float:
    """Return the highest that reaches a recall, or the lowest that reaches a precision."""
    name, column = label_name(manifest.labels[label]), slice(label, label + 1)
    at_any_score = with_threshold(manifest, label, 0.0).stored_thresholds
    contested, true_rows, known_rows = score_columns(rows, 1), 0, 0
    for marked in slices:
        # Only the rows on which no other label with its own threshold would win.
        can_be_the_answer = marked.decided_by(at_any_score).chosen[:, column]
        contested.add(marked.scores[:, column], marked.truth[:, column], can_be_the_answer)
        true_rows += int(marked.truth[:, label].sum())
        known_rows += int(marked.known[:, label].sum())
    if true_rows in (0, known_rows):
        raise InputError(
            f'{"every" if true_rows else "no"} row has the label "{name}". '
            "Give rows with it and without, as they come in use."
        )
    best = 0.0
    if len((claims := contested.claims()).confidence):
        cuts, precision, counts = metrics.precision_curve(claims)
        recall = np.round(precision * counts) / true_rows
        trusted = metrics.enough_answers(precision, counts)
        reached = recall if target.figure == "recall" else np.where(trusted, precision, 0)
        if len(reaching := np.flatnonzero(reached >= target.share)):
            return metrics.just_below(cuts, int(reaching[0 if target.figure == "recall" else -1]))
        best = reached.max()
    raise InputError(
        f'a {target.figure} of {target.share:.1%} for "{name}" is out of reach on these rows: '
        f"the best is {best:.1%}. No file was written. Ask for less, or train on more rows."
    )


def with_threshold(manifest: Manifest, label: int, threshold: float) -> Manifest:
    """With several labels a row, each has its own threshold already."""
    if manifest.task == MULTI_LABEL:
        thresholds = list(manifest.thresholds)
        thresholds[label] = threshold
        return replace(manifest, thresholds=tuple(thresholds), promise=None)
    own = list(manifest.own_thresholds or [None] * len(manifest.labels))
    own[label] = threshold
    return replace(manifest, own_thresholds=tuple(own), promise=None)
