"""A model's scores beside the true labels of some examples."""

from dataclasses import dataclass, replace

import numpy as np

from textcnn.engine import Engine
from textcnn.evaluating import metrics
from textcnn.examples import Examples
from textcnn.labels import Label, find_label, label_name
from textcnn.prediction import thresholds_for
from textcnn.sequences import Flags, Floats
from textcnn.task import SINGLE_LABEL, Task, Thresholds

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
    thresholds: Thresholds
    max_tokens: int | None

    @property
    def task(self) -> Task:
        return self.engine.manifest.task

    @property
    def right(self) -> Flags:
        return metrics.right_rows(self.chosen, self.truth)

    def decided_by(self, thresholds: Thresholds) -> "Evaluation":
        known = len(self.engine.manifest.labels)
        chosen = np.zeros_like(self.chosen)
        chosen[:, :known] = self.task.decide(self.scores[:, :known], thresholds)
        return replace(self, chosen=chosen, thresholds=thresholds)

    def claims(self) -> tuple[Floats, Flags]:
        return self.task.claims(self.scores, self.truth)

    def summary(self, rows: slice | list[int] = slice(None)) -> metrics.Summary:
        return metrics.summarize(
            self.scores[rows], chosen=self.chosen[rows], truth=self.truth[rows], task=self.task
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
    return Evaluation(
        engine,
        examples=examples,
        names=names,
        scores=np.pad(scores, unknown_columns),
        chosen=np.pad(chosen, unknown_columns),
        truth=truth,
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
