"""A model against labelled rows."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from textcnn import metrics
from textcnn.engine import Engine
from textcnn.formats.labelled import LabelledRows
from textcnn.formats.tables import Rejected
from textcnn.labels import find_label, label_name
from textcnn.metrics import Flags
from textcnn.prediction import chosen_labels, thresholds_for
from textcnn.sequences import Floats


@dataclass(frozen=True)
class Evaluation:
    """The arrays are [rows, names]. Labels that the model lacks come last, and score zero."""

    engine: Engine
    rows: LabelledRows
    names: list[str]
    scores: Floats
    chosen: Flags
    truth: Flags
    max_tokens: int | None

    @property
    def multi_label(self) -> bool:
        return self.engine.manifest.multi_label

    @property
    def right(self) -> Flags:
        return metrics.right_rows(self.chosen, self.truth)

    def claims(self) -> tuple[Floats, Flags]:
        return metrics.claims(self.scores, self.truth, self.multi_label)

    def summary(self, rows: slice | list[int] = slice(None)) -> dict[str, Any]:
        figures = metrics.summary(
            self.scores[rows], self.chosen[rows], self.truth[rows], self.multi_label
        )
        return figures | {
            "accuracy_interval": metrics.wilson_interval(figures["accuracy"], int(figures["rows"]))
        }


def evaluate(
    engine: Engine, rows: LabelledRows, min_score: float | None, max_tokens: int | None
) -> Evaluation:
    manifest = engine.manifest
    names = [label_name(label) for label in manifest.labels]
    column_of: dict[str, int] = {}
    for name in sorted({label_name(label) for given in rows.labels for label in given}):
        known = find_label(manifest.labels, name)
        column_of[name] = len(names) if known is None else known
        names += [name] if known is None else []
    if len(names) - len(manifest.labels) > 1000:
        raise Rejected(
            *rows.places[0],
            "over 1,000 labels that the model does not know. Choose another --label-column",
            "",
        ).error()
    truth = np.zeros((len(rows.texts), len(names)), bool)
    for row, given in enumerate(rows.labels):
        if len(given) != 1 and not manifest.multi_label:
            reason = (
                f"{len(given)} labels, but this model gives each text one. Give the row one label"
            )
            raise Rejected(*rows.places[row], reason, "").error()
        truth[row, [column_of[label_name(label)] for label in given]] = True
    scores = engine.score(rows.texts, max_tokens)
    chosen = chosen_labels(scores, thresholds_for(manifest, min_score), manifest.multi_label)
    unknown = (0, 0), (0, len(names) - len(manifest.labels))
    return Evaluation(
        engine, rows, names, np.pad(scores, unknown), np.pad(chosen, unknown), truth, max_tokens
    )


def figures_of(
    evaluation: Evaluation, grouped: bool = False, old: Evaluation | None = None
) -> dict[str, Any]:
    """Return what `evaluate --json` prints."""
    known = len(evaluation.engine.manifest.labels)
    each = metrics.label_figures(evaluation.chosen, evaluation.truth)
    answered = evaluation.chosen.any(axis=1)
    figures = evaluation.summary() | {
        "answered": float(answered.mean()),
        "precision": float(
            (evaluation.chosen & evaluation.truth).sum() / max(evaluation.chosen.sum(), 1)
        ),
        "skipped_rows": evaluation.rows.without_label + evaluation.rows.without_text,
        "unknown_labels": dict(
            zip(evaluation.names[known:], each.support[known:].tolist(), strict=True)
        ),
        "per_label": {
            name: {
                key: getattr(each, key)[at].item()
                for key in ("precision", "recall", "f1", "support")
            }
            for at, name in enumerate(evaluation.names)
        },
    }
    if grouped:
        members = defaultdict(list)
        for row, group in enumerate(evaluation.rows.groups):
            members[group].append(row)
        figures["by"] = {group: evaluation.summary(rows) for group, rows in sorted(members.items())}
    if old:
        figures["against"] = _compared(evaluation, old)
    return figures


def _compared(new: Evaluation, old: Evaluation) -> dict[str, Any]:
    def by_label(rows: Flags) -> Counter[str]:
        return Counter(dict(zip(new.names, new.truth[rows].sum(axis=0).tolist(), strict=True)))

    gained, lost = new.right & ~old.right, old.right & ~new.right
    gains, losses = by_label(gained), by_label(lost)
    changed = sorted(gains + losses, key=lambda name: gains[name] - losses[name])
    return old.summary() | {
        "gained": int(gained.sum()),
        "lost": int(lost.sum()),
        "per_label": {name: {"gained": gains[name], "lost": losses[name]} for name in changed},
    }
