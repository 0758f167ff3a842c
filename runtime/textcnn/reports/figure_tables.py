"""An evaluation's figures as rows of text, which the terminal and the report both show."""

from typing import Any

Rows = list[list[object]]


def _interval(figures: dict[str, Any]) -> str:
    return "{:.1%} to {:.1%}".format(*figures["accuracy_interval"])


def headlines(figures: dict[str, Any], multi_label: bool) -> list[tuple[str, str, str]]:
    """Return each headline figure's name, value and remark."""
    rows = [
        (
            "rows",
            f"{figures['rows']:,}",
            f"{figures['skipped_rows']:,} more skipped, without a label or a text"
            if figures["skipped_rows"]
            else "",
        ),
        (
            "accuracy",
            f"{figures['accuracy']:.1%}",
            f"95% interval {_interval(figures)}" + "; all of a row's labels right" * multi_label,
        ),
        ("macro F1", f"{figures['macro_f1']:.1%}", ""),
        ("micro F1", f"{figures['micro_f1']:.1%}", ""),
        ("calibration error", f"{figures['calibration_error']:.3f}", ""),
    ]
    if figures["answered"] < 1:
        rows.append(
            ("answered", f"{figures['answered']:.1%}", f"precision {figures['precision']:.1%}")
        )
    return rows


def tables(figures: dict[str, Any]) -> dict[str, Rows]:
    """Return each table by its title, with its header as the first row."""
    found: dict[str, Rows] = {}
    if unknown := figures["unknown_labels"]:
        found["Labels that the model does not know, counted as wrong"] = [
            ["label", "rows"],
            *map(list, unknown.items()),
        ]
    found["Each label"] = [["label", "precision", "recall", "F1", "rows"]]
    for name, each in figures["per_label"].items():
        found["Each label"].append(
            [name, *(f"{each[key]:.1%}" for key in ("precision", "recall", "f1")), each["support"]]
        )
    if "by" in figures:
        found["Each group"] = [["group", "accuracy", "95% interval", "macro F1", "rows"]]
        for name, each in figures["by"].items():
            found["Each group"].append(
                [
                    name or "(blank)",
                    f"{each['accuracy']:.1%}",
                    _interval(each),
                    f"{each['macro_f1']:.1%}",
                    each["rows"],
                ]
            )
    if old := figures.get("against"):
        title = (
            f"Against the old model: accuracy {old['accuracy']:.1%} to {figures['accuracy']:.1%}, "
            f"{old['gained']:,} rows gained and {old['lost']:,} lost"
        )
        found[title] = [["label", "gained", "lost"]]
        found[title] += [
            [name, each["gained"], each["lost"]] for name, each in old["per_label"].items()
        ]
    return found
