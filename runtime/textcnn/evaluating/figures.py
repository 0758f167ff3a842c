"""The figures that `evaluate` gives. Their fields are the keys of its JSON."""

from collections import defaultdict
from dataclasses import asdict, dataclass

from textcnn.evaluating import metrics
from textcnn.evaluating.evaluation import Evaluation
from textcnn.evaluating.metrics import Summary

RANKS = (1, 3, 5)


@dataclass(frozen=True)
class OneLabel:
    precision: float
    recall: float
    f1: float
    support: int
    average_precision: float | None
    roc_auc: float | None


@dataclass(frozen=True)
class Change:
    """Rows that the new model has right and the old one had wrong, and the reverse."""

    gained: int
    lost: int


@dataclass(frozen=True)
class Comparison(Summary):
    """The old model's summary, and what changed since."""

    gained: int
    lost: int
    per_label: dict[str, Change]
    old_labels: dict[str, OneLabel]
    p_value: float  # McNemar's
    name: str
    digest: str


@dataclass(frozen=True)
class Figures(Summary):
    name: str
    digest: str
    baseline_accuracy: float
    answered: float
    precision: float
    precision_at: dict[str, float]  # by each of the ranks
    recall_at: dict[str, float]
    ndcg_at: dict[str, float]
    skipped_rows: int
    unknown_labels: dict[str, int]
    per_label: dict[str, OneLabel]
    by: dict[str, Summary] | None = None
    against: Comparison | None = None


def compute_figures(
    evaluation: Evaluation,
    *,
    skipped_rows: int,
    groups: list[str] | None = None,
    old: Evaluation | None = None,
) -> Figures:
    chosen, truth = evaluation.chosen, evaluation.truth
    per_label = _per_label(evaluation)
    unknown_names = evaluation.names[len(evaluation.engine.manifest.labels) :]
    at_rank = dict(zip(map(str, RANKS), evaluation.figures_at(RANKS), strict=True))
    return Figures(
        **asdict(evaluation.summary()),
        name=evaluation.engine.file.model_name,
        digest=evaluation.engine.file.digest(),
        baseline_accuracy=metrics.baseline_accuracy(truth),
        answered=float(chosen.any(axis=1).mean()),
        precision=float((chosen & truth).sum() / max(chosen.sum(), 1)),
        precision_at={k: each.precision for k, each in at_rank.items()},
        recall_at={k: each.recall for k, each in at_rank.items()},
        ndcg_at={k: each.ndcg for k, each in at_rank.items()},
        skipped_rows=skipped_rows,
        unknown_labels={name: per_label[name].support for name in unknown_names},
        per_label=per_label,
        by=_by_group(evaluation, groups) if groups else None,
        against=_compare(evaluation, old) if old else None,
    )


def _per_label(evaluation: Evaluation) -> dict[str, OneLabel]:
    each = metrics.label_metrics(evaluation.chosen, evaluation.truth)
    figures = {}
    for at, name in enumerate(evaluation.names):
        average_precision, roc_auc = metrics.ranking_figures(*evaluation.of_label(at))
        figures[name] = OneLabel(
            precision=float(each.precision[at]),
            recall=float(each.recall[at]),
            f1=float(each.f1[at]),
            support=int(each.support[at]),
            average_precision=average_precision,
            roc_auc=roc_auc,
        )
    return figures


def _by_group(evaluation: Evaluation, groups: list[str]) -> dict[str, Summary]:
    rows_of = defaultdict(list)
    for row, group in enumerate(groups):
        rows_of[group].append(row)
    return {group: evaluation.summary(rows) for group, rows in sorted(rows_of.items())}


def _compare(new: Evaluation, old: Evaluation) -> Comparison:
    gained, lost = new.right & ~old.right, old.right & ~new.right
    gains, losses = new.truth[gained].sum(axis=0), new.truth[lost].sum(axis=0)
    changes = {
        name: Change(gained=int(gains[at]), lost=int(losses[at]))
        for at, name in enumerate(new.names)
        if gains[at] or losses[at]
    }
    worst_first = sorted(changes, key=lambda name: changes[name].gained - changes[name].lost)
    return Comparison(
        **asdict(old.summary()),
        gained=int(gained.sum()),
        lost=int(lost.sum()),
        per_label={name: changes[name] for name in worst_first},
        old_labels=_per_label(old),
        p_value=metrics.mcnemar(int(gained.sum()), int(lost.sum())),
        name=old.engine.file.model_name,
        digest=old.engine.file.digest(),
    )
