"""The figures that `evaluate` gives. Their fields are the keys of its JSON."""

from dataclasses import asdict, dataclass

from textcnn.evaluating import metrics
from textcnn.evaluating.evaluation import Changes, Evaluation
from textcnn.evaluating.metrics import Summary


@dataclass(frozen=True)
class OneLabel:
    precision: float
    precision_interval: tuple[float, float]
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
    became_wrong: int  # rows that now get a wrong label, and got the right one or none
    no_longer_wrong: int
    without_thresholds: Change  # a row is then right if its true labels score highest
    tested: Change  # that or, if the answers themselves are plainly worse, `gained` and `lost`
    p_value: float  # McNemar's, of `tested`
    name: str
    digest: str


@dataclass(frozen=True)
class Figures(Summary):
    name: str
    digest: str
    baseline_accuracy: float
    answered: float
    precision: float
    precision_interval: tuple[float, float]
    precision_at: dict[str, float]  # by each of the ranks
    precision_at_interval: dict[str, tuple[float, float]]
    recall_at: dict[str, float]
    ndcg_at: dict[str, float]
    skipped_rows: int
    unknown_labels: dict[str, int]
    per_label: dict[str, OneLabel]
    by: dict[str, Summary] | None = None
    against: Comparison | None = None


def compute_figures(
    evaluation: Evaluation, *, skipped_rows: int, against: tuple[Evaluation, Changes] | None = None
) -> Figures:
    tally, per_label = evaluation.tally, _per_label(evaluation)
    unknown_names = evaluation.names[len(evaluation.engine.manifest.labels) :]
    precision_at, recall_at, ndcg_at = evaluation.at_ranks()
    precision = sum(tally.hits.values()) / (sum(tally.given.values()) or 1)
    return Figures(
        **asdict(tally.summary()),
        name=evaluation.engine.file.model_name,
        digest=evaluation.engine.file.digest,
        baseline_accuracy=tally.baseline_accuracy,
        answered=tally.answered / tally.rows,
        precision=precision,
        precision_interval=metrics.wilson_interval(precision, tally.answered),
        precision_at=precision_at,
        precision_at_interval={
            rank: metrics.wilson_interval(share, tally.rows) for rank, share in precision_at.items()
        },
        recall_at=recall_at,
        ndcg_at=ndcg_at,
        skipped_rows=skipped_rows,
        unknown_labels={name: per_label[name].support for name in unknown_names},
        per_label=per_label,
        by={name: each.summary() for name, each in sorted(evaluation.groups.items())} or None,
        against=_compare(evaluation.names, *against) if against else None,
    )


def _per_label(evaluation: Evaluation) -> dict[str, OneLabel]:
    tally, figures = evaluation.tally, {}
    for at, name in enumerate(evaluation.names):
        average_precision, roc_auc = None, None
        if tally.support[at]:
            average_precision, roc_auc = metrics.ranking_figures(evaluation.label_scores.claims(at))
        figures[name] = OneLabel(
            precision=tally.precision(at),
            precision_interval=tally.precision_interval(at),
            recall=tally.recall(at),
            f1=tally.f1(at),
            support=tally.support[at],
            average_precision=average_precision,
            roc_auc=roc_auc,
        )
    return figures


def _compare(names: list[str], old: Evaluation, changes: Changes) -> Comparison:
    of_labels = {
        names[at]: Change(gained=changes.gains[at], lost=changes.losses[at])
        for at in sorted({*changes.gains, *changes.losses})
    }
    worst_first = sorted(of_labels, key=lambda name: of_labels[name].gained - of_labels[name].lost)
    ranked, right, misled = changes.ranked_rightly, changes.right, changes.misled
    tested = right if right.lost > right.gained and misled.gained > misled.lost else ranked
    return Comparison(
        **asdict(old.tally.summary()),
        gained=changes.right.gained,
        lost=changes.right.lost,
        became_wrong=changes.misled.gained,
        no_longer_wrong=changes.misled.lost,
        without_thresholds=Change(ranked.gained, ranked.lost),
        per_label={name: of_labels[name] for name in worst_first},
        old_labels=_per_label(old),
        tested=Change(tested.gained, tested.lost),
        p_value=metrics.mcnemar(tested.gained, tested.lost),
        name=old.engine.file.model_name,
        digest=old.engine.file.digest,
    )
