"""The lowest overall threshold that keeps a promise, by exact tests from the surest rows down.

The tests come in an order that is fixed beforehand, and end at the first failure. So they need
no correction for their number.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from textcnn.data.sequences import Floats, Indices
from textcnn.data.task import MULTI_LABEL
from textcnn.errors import InputError
from textcnn.evaluating.binomial import CONFIDENCE, highest_rate, rows_needed, shows_rate_below
from textcnn.evaluating.marking import MarkedRows
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.provenance import Promise

Figure = Literal["agreement", "precision"]
# A few answers could show no precision, and a test that fails ends them all.
_FIRST_SHARE, _FEWEST_AT_FIRST = 0.2, 120


@dataclass(frozen=True)
class Outcomes:
    """Sorted scores, from which the answers at any threshold can be counted."""

    answered_up_to: Floats  # of every row
    # Of the rows that have a threshold at which they are right.
    right_up_to: Floats
    wrong_up_to: Floats

    @classmethod
    def of(cls, slices: Iterable[MarkedRows]) -> Self:
        """The rows are decided by the lowest thresholds that the model may have."""
        parts = []
        for marked in slices:
            found = np.where(marked.chosen, marked.scores, -1)
            answered = found.max(axis=1)
            right = np.minimum(np.where(marked.truth, found, np.inf).min(axis=1), answered)
            wrong = np.where(marked.truth, -1, found).max(axis=1)
            parts.append((answered, right[right > wrong], wrong[right > wrong]))
        return cls(*(np.sort(np.concatenate(each)) for each in zip(*parts, strict=True)))

    def counts_at(self, thresholds: Floats) -> tuple[Indices, Indices]:
        """Count the rows that are answered, and those that are answered wrongly."""
        answered, right, wrong = (
            len(scores) - np.searchsorted(scores, thresholds) for scores in vars(self).values()
        )
        return answered, answered - (right - wrong)


def lowest_threshold(outcomes: Outcomes, figure: Figure, share: float) -> tuple[float, Promise]:
    rows, rate = len(outcomes.answered_up_to), 1 - share
    cuts = np.unique(np.concatenate(list(vars(outcomes).values())))[::-1]
    cuts = cuts[cuts >= 0]
    answered, errors = outcomes.counts_at(cuts)
    judged, needed, first = np.full_like(answered, rows), rows_needed(rate), 0
    if figure == "precision":
        judged, needed = answered, max(needed, _FEWEST_AT_FIRST)
        first = int(np.searchsorted(answered, max(needed, _FIRST_SHARE * rows)))
    if rows < needed:
        raise InputError(
            f"{figure} of {share:.1%} takes at least {needed:,} rows to show, and there are "
            f"{rows:,}. Give more: with {10 * needed:,}, the model can answer far more."
        )
    # A test that has passed passes again, until there are more errors.
    steps = [at for at in range(first, len(cuts)) if at == first or errors[at] > errors[at - 1]]
    failing = (at for at in steps if not shows_rate_below(rate, errors=errors[at], rows=judged[at]))
    end = next(failing, len(cuts))
    if end == first:
        raise InputError(
            f"{figure} of {share:.1%} is out of reach: even the surest of these rows do not show "
            "it. No file was written. Ask for less, give more rows, or train on more."
        )
    threshold = float(np.nextafter(cuts[end], np.float32(2))) if end < len(cuts) else 0.0
    bound = 1 - highest_rate(errors=errors[end - 1], rows=judged[end - 1])
    return threshold, Promise(figure, share, CONFIDENCE, rows, answered.item(end - 1) / rows, bound)


def without_overall_threshold(manifest: Manifest) -> Manifest:
    """Several labels a row, and "none of these", need theirs to give sensible answers at all."""
    if manifest.task == MULTI_LABEL or manifest.none_of_these:
        return manifest
    return replace(manifest, thresholds=(0.0,) * len(manifest.labels))


def with_promise(manifest: Manifest, threshold: float, promise: Promise) -> Manifest:
    return replace(
        manifest,
        thresholds=tuple(max(each, threshold) for each in manifest.thresholds),
        validation=manifest.validation and replace(manifest.validation, target_precision=None),
        promise=promise,
    )


def promise_text(promise: Promise) -> str:
    texts = "all texts end with" if promise.figure == "agreement" else "the answered texts get"
    return (
        f"with {promise.confidence:.0%} confidence, at least {promise.share:.1%} of {texts} "
        f"the file's answer; shown on {promise.rows:,} rows, with {promise.answered:.1%} answered"
    )
