"""The evaluation report: one HTML file that opens offline."""

import math
from typing import Any

import numpy as np

from textcnn import metrics
from textcnn.evaluation import Evaluation
from textcnn.reports.charts import line_chart
from textcnn.reports.explanation_page import shaded_text
from textcnn.reports.figure_tables import headlines, tables
from textcnn.reports.markup import Markup, fragment, page, table, tag
from textcnn.reports.shading import SHADES, phrase_rows
from textcnn.tracing import explain_text

_MOST_MISTAKES = 25
_MOST_MATRIX_LABELS = 250
_FEWEST_IN_A_BIN = 5  # the share of fewer rows is noise, and would dominate the diagram
_LONGEST_SHADED = 20_000


def evaluation_page(evaluation: Evaluation, figures: dict[str, Any], title: str) -> str:
    top = (
        tag("div", tag("b", value), name, tag("div", remark, class_="note"), class_="figure")
        for name, value, remark in headlines(figures, evaluation.multi_label)
    )
    parts = [
        tag("h1", title),
        tag("div", *top, class_="row"),
        tag("div", *_charts(evaluation), class_="row"),
    ]
    parts += _confusion(evaluation)
    for name, (header, *rows) in tables(figures).items():
        parts += [tag("h2", name), tag("div", table(rows, header), class_="scroll tall")]
    return page(title, fragment(*parts, *_mistakes(evaluation)))


def _charts(evaluation: Evaluation) -> list[Markup]:
    mean_score, share, counts = metrics.reliability(*evaluation.claims())
    telling = counts >= min(_FEWEST_IN_A_BIN, counts.max())
    cuts, precision, _ = metrics.precision_curve(*evaluation.claims())
    picked = np.unique(
        np.linspace(0, 1, 300) ** (3 if evaluation.multi_label else 1) * (len(cuts) - 1) // 1
    ).astype(int)
    best = np.sort(evaluation.scores.max(axis=1))
    coverage = 1 - np.searchsorted(best, cuts[picked]) / len(best)
    curve = list(zip(coverage.tolist(), precision[picked].tolist(), strict=True))[
        : np.searchsorted(coverage, 1) + 1
    ]
    lowest = min(math.floor(min(y for _, y in curve) * 5) / 5, 0.8)
    charts = {
        "Reliability": line_chart(
            {"": list(zip(mean_score[telling], share[telling], strict=True))},
            "score",
            "share right",
            (0, 1),
            (0, 1),
            diagonal=True,
        ),
        "Precision against coverage": line_chart(
            {"": curve}, "share of rows answered", "precision", (0, 1), (lowest, 1)
        ),
    }
    if history := evaluation.engine.manifest.history:
        names = {"training": "train_loss", "validation": "valid_loss"}
        lines = {
            name: [(at, float(epoch.get(key, 0))) for at, epoch in enumerate(history, 1)]
            for name, key in names.items()
        }
        highest = max(loss for points in lines.values() for _, loss in points)
        charts["Training"] = line_chart(
            lines, "epoch", "loss", (0, math.ceil(len(history) / 4) * 4), (0, highest)
        )
    return [tag("div", tag("h2", name), chart) for name, chart in charts.items()]


def _confusion(evaluation: Evaluation) -> list[Markup]:
    """Count true labels against given ones. A wrong label counts against each that was missed."""
    names = [*evaluation.names, "(none)"]
    hits = evaluation.truth & evaluation.chosen
    counts = np.diag(np.append(hits.sum(axis=0), 0))
    for row in np.flatnonzero(~evaluation.right):
        missed, extra = (
            np.flatnonzero(each[row] & ~hits[row]).tolist() or [-1]
            for each in (evaluation.truth, evaluation.chosen)
        )
        counts[np.ix_(missed, extra)] += 1
    errors = counts - np.diag(np.diag(counts))
    worst = np.unravel_index(np.argsort(-errors, axis=None, kind="stable")[:12], errors.shape)
    pairs = [
        (f"{names[true]} → {names[given]}", errors[true, given])
        for true, given in zip(*worst, strict=True)
        if errors[true, given]
    ]
    used = np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1))
    shown = np.sort(
        used[
            np.argsort(-(errors.sum(axis=0) + errors.sum(axis=1))[used], kind="stable")[
                :_MOST_MATRIX_LABELS
            ]
        ]
    )

    def cell(true: int, given: int) -> Markup:
        if not (count := counts[true, given]):
            return tag("td")
        shade = math.ceil(SHADES * (count / counts[true].sum()) ** 0.5) * (
            1 if true == given else -1
        )
        return tag(
            "td", count, class_=f"s{shade}", title=f"{names[true]} → {names[given]}: {count}"
        )

    head = tag(
        "thead", tag("tr", tag("th"), *(tag("th", tag("span", names[at][:40])) for at in shown))
    )
    body = tag(
        "tbody",
        *(
            tag("tr", tag("th", names[true][:40]), *(cell(true, given) for given in shown))
            for true in shown
        ),
    )
    matrix = tag("table", head, body, class_="matrix few" if len(shown) <= 12 else "matrix")
    cut = (
        f" Only the {len(shown)} most confused labels are shown." if len(shown) < len(used) else ""
    )
    return [
        tag("h2", "Confusion matrix"),
        tag("p", f"Rows are true labels, and columns are what the model gave.{cut}", class_="note"),
        tag(
            "div",
            tag("div", matrix, class_="scroll tall"),
            table(pairs, ["commonest confusions", "rows"]) if pairs else "",
            class_="row",
        ),
    ]


def _mistakes(evaluation: Evaluation) -> list[Markup]:
    wrongly_given = np.where(evaluation.chosen & ~evaluation.truth, evaluation.scores, 0)
    confidence = wrongly_given.max(axis=1)
    parts = [
        tag("h2", "Most confident mistakes"),
        tag(
            "p",
            "Look here for labelling errors: often the model is right and the file is wrong.",
            class_="note",
        ),
    ]
    for row in np.argsort(-confidence, kind="stable")[
        : min(_MOST_MISTAKES, np.count_nonzero(confidence))
    ]:
        given, text = int(wrongly_given[row].argmax()), evaluation.rows.texts[row]
        why = explain_text(
            evaluation.engine, text, evaluation.engine.manifest.labels[given], evaluation.max_tokens
        )
        labelled = (
            ", ".join(evaluation.names[at] for at in np.flatnonzero(evaluation.truth[row]))
            or "(none)"
        )
        because = " | ".join(words for side, _, words in phrase_rows(why, 3) if side == "for")
        parts.append(
            tag(
                "div",
                tag(
                    "div",
                    "labelled ",
                    tag("b", labelled),
                    ", predicted ",
                    tag("b", evaluation.names[given]),
                    f" at {confidence[row]:.3f}",
                ),
                shaded_text(why)
                if len(text) <= _LONGEST_SHADED
                else tag("div", text[:2000] + "…", class_="text"),
                tag(
                    "div",
                    "{}, line {}".format(*evaluation.rows.places[row]),
                    f"; because of: {because}",
                    class_="note",
                ),
                class_="mistake",
            )
        )
    return parts
