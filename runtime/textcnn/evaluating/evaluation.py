"""A model's scores beside the true labels of some examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textcnn.engine import Engine
from textcnn.evaluating import metrics
from textcnn.examples import Examples
from textcnn.labels import Label, find_label, label_name
from textcnn.prediction import thresholds_for
from textcnn.ranking import best_first
from textcnn.sequences import Flags, Floats
from textcnn.task import MULTI_LABEL, SINGLE_LABEL, Task, Thresholds

_MOST_UNKNOWN_LABELS = 1000


@dataclass(frozen=True)
class Evaluation:
    """The arrays are [rows, names]. Labels that the model lacks come last, and score zero."""

    engine: Engine
    examples: Examples
    names: list[str]
    scores: Floats
    chosen: Flags
    truth: Flags
    known: Flags  # whether the row says if the label applies; if not, it is never chosen
    thresholds: Thresholds
    max_tokens: int | None

    @property
    def task(self) -> Task:
        return self.engine.manifest.task

    @property
    def right(self) -> Flags:
        return metrics.right_rows(self.chosen, self.truth)

    def decided_by(self, thresholds: Thresholds) -> "Evaluation":
        labels = len(self.engine.manifest.labels)
        chosen = np.zeros_like(self.chosen)
        chosen[:, :labels] = self.task.decide(self.scores[:, :labels], thresholds)
        return replace(self, chosen=chosen & self.known, thresholds=thresholds)

    def claims(self, rows: slice | list[int] = slice(None)) -> metrics.Claims:
        scores, truth, known = self.scores[rows], self.truth[rows], self.known[rows]
        return metrics.claims_of(scores, truth, self.task, known=known)

    def of_label(self, label: int) -> tuple[Floats, Flags]:
        """Return one label's scores and truth, on the rows that say whether it applies."""
        known = self.known[:, label]
        return self.scores[known, label], self.truth[known, label]

    def figures_at(self, ranks: Sequence[int]) -> list[metrics.AtRank]:
        """A label that the model lacks, or of which a row says nothing, takes no place."""
        labels = len(self.engine.manifest.labels)
        candidates = np.where(self.known[:, :labels], self.scores[:, :labels], np.float32(-1))
        hits = np.take_along_axis(self.truth, best_first(candidates, max(ranks)), axis=1)
        true_counts = self.truth.sum(axis=1)
        return [metrics.figures_at(k, hits=hits, true_counts=true_counts) for k in ranks]

    def summary(self, rows: slice | list[int] = slice(None)) -> metrics.Summary:
        return metrics.summarize(
            self.claims(rows), chosen=self.chosen[rows], truth=self.truth[rows]
        )


def evaluate(
    engine: Engine, examples: Examples, *, min_score: float | None, max_tokens: int | None
) -> Evaluation:
    manifest = engine.manifest
    names, column_of = _label_columns(manifest.labels, examples)
    truth = np.zeros((len(examples), len(names)), bool)
    for row, given in enumerate(examples.labels):
        if len(given) != 1 and manifest.task == SINGLE_LABEL:
            reason = f"{len(given)} labels, but this model gives each text one"
            raise examples.error_at(row, f"{reason}. Give the row one label")
        truth[row, [column_of[label_name(label)] for label in given]] = True
    scores = engine.score(examples.texts, max_tokens)
    thresholds = thresholds_for(manifest, min_score)
    chosen = manifest.task.decide(scores, thresholds)
    unknown_columns = (0, 0), (0, len(names) - len(manifest.labels))
    known = examples.known(names) if manifest.task == MULTI_LABEL else np.ones_like(truth)
    return Evaluation(
        engine,
        examples=examples,
        names=names,
        scores=np.pad(scores, unknown_columns),
        chosen=np.pad(chosen, unknown_columns) & known,
        truth=truth,
        known=known,
        thresholds=thresholds,
        max_tokens=max_tokens,
    )


def _label_columns(
    labels: tuple[Label, ...], examples: Examples
) -> tuple[list[str], dict[str, int]]:
    """Name the model's labels and then the unknown ones, and find each given name's column."""
    names = [label_name(label) for label in labels]
    column_of = {}
    for name in sorted(examples.label_counts()):
        known = find_label(labels, name)
        column_of[name] = len(names) if known is None else known
        if known is None:
            names.append(name)
        if len(names) - len(labels) > _MOST_UNKNOWN_LABELS:
            reason = f"over {_MOST_UNKNOWN_LABELS:,} labels that the model does not know"
            raise examples.error_at(0, f"{reason}. Choose another --label-column")
    return names, column_of
