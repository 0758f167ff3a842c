"""An evaluation's figures as rows of text, which the terminal and the report both show."""

from collections.abc import Sequence

from textcnn.data.task import MULTI_LABEL, Task
from textcnn.evaluating.evaluation import RANKS
from textcnn.evaluating.figures import Change, Comparison, Figures, OneLabel
from textcnn.evaluating.metrics import Summary

TableCells = list[list[object]]
_SIGNIFICANT = 0.05


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def interval_text(interval: Sequence[float]) -> str:
    low, high = interval
    return f"{low:.1%} to {high:.1%}"


def _precision(label: OneLabel | None) -> str:
    """A label that is never given has none."""
    if not label or label.precision_interval == (0, 1):
        return ""
    return f"{label.precision:.1%} ({interval_text(label.precision_interval)})"


def headlines(figures: Figures, task: Task) -> list[tuple[str, str, str]]:
    """Return each headline figure's name, value and remark."""
    skipped = f"{figures.skipped_rows:,} more skipped" if figures.skipped_rows else ""
    interval = f"95% interval {interval_text(figures.accuracy_interval)}"
    if task == MULTI_LABEL:
        interval += "; all of a row's labels right"
    rows = [
        ("model", figures.name, f"digest {figures.digest[:12]}"),
        ("rows", f"{figures.rows:,}", skipped),
        ("accuracy", f"{figures.accuracy:.1%}", interval),
        ("baseline", f"{figures.baseline_accuracy:.1%}", "always giving the commonest answer"),
        ("macro F1", f"{figures.macro_f1:.1%}", ""),
        ("micro F1", f"{figures.micro_f1:.1%}", ""),
        ("calibration error", f"{figures.calibration_error:.3f}", ""),
    ]
    if figures.answered < 1:
        bounds = interval_text(figures.precision_interval)
        precision = f"precision {figures.precision:.1%}, 95% interval {bounds}"
        rows.append(("answered", f"{figures.answered:.1%}", precision * bool(figures.answered)))
    if figures.against:
        rows += _comparison_rows(figures.against)
    return rows


def _comparison_rows(old: Comparison) -> list[tuple[str, str, str]]:
    gained, lost = old.tested.gained, old.tested.lost
    how = "without" if old.tested == old.without_thresholds else "with"
    verdict = "better" if gained > lost else "worse"
    chance = "more than chance" if old.p_value < _SIGNIFICANT else "which may be chance"
    test = (
        f"{how} thresholds, {gained:,} rows gained and {lost:,} lost, "
        f"{chance} (McNemar's p = {old.p_value:.2g})"
    )
    wrong = (
        f"{old.became_wrong:,} rows became wrong answers, and {old.no_longer_wrong:,} ceased to be"
    )
    return [
        ("wrong answers", f"{old.became_wrong - old.no_longer_wrong:+,}", wrong),
        ("against the old", verdict if old.p_value < _SIGNIFICANT else "undecided", test),
    ]


def tables(figures: Figures, *, weakest_first: bool = False) -> dict[str, TableCells]:
    """Return each table by its title, with its header as the first row."""
    found: dict[str, TableCells] = {}
    if figures.unknown_labels:
        title = "Labels that the model does not know, counted as wrong"
        found[title] = [["label", "rows"], *map(list, figures.unknown_labels.items())]
    if len(figures.per_label) > max(RANKS):
        found["Each row's best labels"] = _rank_table(figures)
    if weakest_first:
        ranked = sorted(figures.per_label.items(), key=lambda item: -_rows_missed(item[1]))
        found["The labels with the most rows missed"] = _label_table(dict(ranked))
    else:
        found["Each label"] = _label_table(figures.per_label)
    if figures.by:
        found["Each group"] = _group_table(figures.by)
    if old := figures.against:
        title = (
            f"Against the old model: accuracy {old.accuracy:.1%} to {figures.accuracy:.1%}, "
            f"{old.gained:,} rows gained and {old.lost:,} lost"
        )
        found[title] = _change_table(old, figures.per_label)
    return found


def _rank_table(figures: Figures) -> TableCells:
    rows: TableCells = [["best", "precision (95% interval)", "recall", "nDCG"]]
    for k, precision in figures.precision_at.items():
        bounded = f"{precision:.1%} ({interval_text(figures.precision_at_interval[k])})"
        rows.append([k, bounded, *map(_percent, (figures.recall_at[k], figures.ndcg_at[k]))])
    return rows


def _rows_missed(label: OneLabel) -> float:
    return (1 - label.recall) * label.support


def _label_table(per_label: dict[str, OneLabel]) -> TableCells:
    rows: TableCells = [
        [
            "label",
            "precision (95% interval)",
            "recall",
            "F1",
            "average precision",
            "ROC AUC",
            "rows",
        ]
    ]
    for name, each in per_label.items():
        shares = [each.recall, each.f1, each.average_precision, each.roc_auc]
        rows.append([name, _precision(each), *map(_percent, shares), each.support])
    return rows


def _group_table(groups: dict[str, Summary]) -> TableCells:
    rows: TableCells = [["group", "accuracy", "95% interval", "macro F1", "rows"]]
    for name, each in groups.items():
        shares = [
            f"{each.accuracy:.1%}",
            interval_text(each.accuracy_interval),
            f"{each.macro_f1:.1%}",
        ]
        rows.append([name or "(blank)", *shares, each.rows])
    return rows


def _change_table(old: Comparison, new_labels: dict[str, OneLabel]) -> TableCells:
    """The labels that lost most come first."""
    rows: TableCells = [
        ["label", "gained", "lost", "precision before", "after", "recall before", "after"]
    ]
    for name in dict.fromkeys([*old.per_label, *new_labels, *old.old_labels]):
        change = old.per_label.get(name, Change(gained=0, lost=0))
        sides = old.old_labels.get(name), new_labels.get(name)
        recalls = [_percent(side.recall if side else None) for side in sides]
        rows.append([name, change.gained, change.lost, *map(_precision, sides), *recalls])
    return rows
