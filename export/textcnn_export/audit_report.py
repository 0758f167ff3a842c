"""What an audit found: the columns of its file, and its summary."""

from collections import Counter
from typing import Any

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.task import MULTI_LABEL
from textcnn.formats.rows.chunks import AddedColumn
from textcnn.reports.terminal import aligned
from textcnn_training.auditing import Audit
from textcnn_training.corpus.labels import conflicting_duplicates

_MOST_SHOWN = 10
_PLACES_SHOWN = 4


def suspect_columns(audit: Audit) -> dict[AddedColumn, list[Any]]:
    """Return a value for each suspect, in each added column."""
    assert audit.examples.places is not None
    is_list = audit.examples.task == MULTI_LABEL
    places = [audit.examples.places[row] for row in audit.suspects]
    suggested = [_suggested(audit, row) for row in audit.suspects]
    scores = audit.label_scores[audit.suspects].astype(np.float64).round(6)
    return {
        AddedColumn("file", str): [place.file for place in places],
        AddedColumn("line", int): [place.line for place in places],
        AddedColumn("suggested_label", str, is_list): [
            names if is_list else names[0] for names in suggested
        ],
        AddedColumn("label_score", float): [
            None if np.isnan(each) else each for each in scores.tolist()
        ],
    }


def _suggested(audit: Audit, row: int) -> list[str]:
    return [label_name(audit.labels[at]) for at in audit.suggested[row]]


def audit_summary(audit: Audit) -> str:
    parts = [
        f"{len(audit.suspects):,} of {len(audit.examples):,} rows are suspect: a model that never "
        "saw them gives another label.\nThe first are the likeliest to be wrong. "
        "Further down, it is more and more often the model."
    ]
    if unjudged := int(np.isnan(audit.label_scores).sum()):
        parts.append(f"{unjudged:,} row(s) could not be judged: their label has no other text")
    for title, table in (_confused_pairs(audit), _conflicts(audit)):
        if len(table) > 1:
            parts.append(f"{title}\n{aligned(table, left=(1, 2))}")
    return "\n\n".join(parts)


def _confused_pairs(audit: Audit) -> tuple[str, list[list[object]]]:
    """Count each pair in both directions. Two labels that are often confused may really be one."""
    pairs = Counter[tuple[str, ...]]()
    for row in audit.suspects:
        given, suggested = (
            set(map(label_name, audit.examples.labels[row])),
            set(_suggested(audit, row)),
        )
        for missed in sorted(given - suggested):
            pairs.update(tuple(sorted([missed, extra])) for extra in sorted(suggested - given))
    table: list[list[object]] = [["rows", "label", "label"]]
    table += [[count, *pair] for pair, count in pairs.most_common(_MOST_SHOWN)]
    return "The labels most confused with each other", table


def _conflicts(audit: Audit) -> tuple[str, list[list[object]]]:
    examples = audit.examples
    groups = sorted(conflicting_duplicates(examples), key=len, reverse=True)
    table: list[list[object]] = [["rows", "text", "labels"]]
    for group in groups[:_MOST_SHOWN]:
        first_with = {", ".join(map(label_name, examples.labels[row])): row for row in group[::-1]}
        where = [
            f"{names or '(none)'} ({examples.place_of(row)})" for names, row in first_with.items()
        ]
        text = " ".join(examples.texts[group[0]][:50].split())
        table.append([len(group), text, "; ".join(sorted(where)[:_PLACES_SHOWN])])
    return (
        f"{len(groups):,} text(s) have different labels on different rows; all are suspect",
        table,
    )
