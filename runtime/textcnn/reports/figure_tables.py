"""An evaluation's figures as rows of text, which the terminal and the report both show."""

from textcnn.evaluating.figures import Comparison, Figures, OneLabel
from textcnn.evaluating.metrics import Summary
from textcnn.task import MULTI_LABEL, Task

Rows = list[list[object]]


def _interval(summary: Summary) -> str:
    low, high = summary.accuracy_interval
    return f"{low:.1%} to {high:.1%}"


def headlines(figures: Figures, task: Task) -> list[tuple[str, str, str]]:
    """Return each headline figure's name, value and remark."""
    skipped = f"{figures.skipped_rows:,} more skipped" if figures.skipped_rows else ""
    interval = f"95% interval {_interval(figures)}"
    if task == MULTI_LABEL:
        interval += "; all of a row's labels right"
    rows = [
        ("rows", f"{figures.rows:,}", skipped),
        ("accuracy", f"{figures.accuracy:.1%}", interval),
        ("macro F1", f"{figures.macro_f1:.1%}", ""),
        ("micro F1", f"{figures.micro_f1:.1%}", ""),
        ("calibration error", f"{figures.calibration_error:.3f}", ""),
    ]
    if figures.answered < 1:
        rows.append(("answered", f"{figures.answered:.1%}", f"precision {figures.precision:.1%}"))
    return rows


def tables(figures: Figures) -> dict[str, Rows]:
    """Return each table by its title, with its header as the first row."""
    found: dict[str, Rows] = {}
    if figures.unknown_labels:
        title = "Labels that the model does not know, counted as wrong"
        found[title] = [["label", "rows"], *map(list, figures.unknown_labels.items())]
    found["Each label"] = _label_table(figures.per_label)
    if figures.by:
        found["Each group"] = _group_table(figures.by)
    if old := figures.against:
        title = (
            f"Against the old model: accuracy {old.accuracy:.1%} to {figures.accuracy:.1%}, "
            f"{old.gained:,} rows gained and {old.lost:,} lost"
        )
        found[title] = _change_table(old)
    return found


def _label_table(per_label: dict[str, OneLabel]) -> Rows:
    rows: Rows = [["label", "precision", "recall", "F1", "rows"]]
    for name, each in per_label.items():
        shares = [f"{share:.1%}" for share in (each.precision, each.recall, each.f1)]
        rows.append([name, *shares, each.support])
    return rows


def _group_table(groups: dict[str, Summary]) -> Rows:
    rows: Rows = [["group", "accuracy", "95% interval", "macro F1", "rows"]]
    for name, each in groups.items():
        shares = [f"{each.accuracy:.1%}", _interval(each), f"{each.macro_f1:.1%}"]
        rows.append([name or "(blank)", *shares, each.rows])
    return rows


def _change_table(old: Comparison) -> Rows:
    rows: Rows = [["label", "gained", "lost"]]
    return rows + [[name, change.gained, change.lost] for name, change in old.per_label.items()]
