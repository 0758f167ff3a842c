"""An explanation as HTML: the shaded text, the phrases, and each width's feature map."""

import numpy as np

from textcnn.explanation import Explanation
from textcnn.feature_maps import feature_maps
from textcnn.labels import label_name
from textcnn.reports.markup import Markup, fragment, page, table, tag
from textcnn.reports.shading import arithmetic, phrase_rows, shaded
from textcnn.sequences import Floats
from textcnn.tracing import Trace

_MOST_FILTERS = 12
_MOST_WINDOWS = 120
_CELL, _LEFT, _TOP = 18, 120, 84


def shaded_text(explanation: Explanation, classes: str = "text") -> Markup:
    stretches = (
        tag("span", text, class_=f"s{shade}") if shade else text
        for text, shade in shaded(explanation)
    )
    return tag("div", *stretches, class_=classes, dir="auto")


def explanation_fragment(explanation: Explanation) -> Markup:
    trace, label = explanation._trace, label_name(explanation.label)
    return fragment(
        tag("h1", label),
        tag(
            "p",
            arithmetic(explanation),
            ". ",
            tag("span", "For", class_="s3"),
            " and ",
            tag("span", "against", class_="s-3"),
            " this label.",
            class_="note",
        ),
        shaded_text(explanation, "text large"),
        table(phrase_rows(explanation), class_="words"),
        tag("h2", "Feature maps"),
        tag(
            "p",
            "A row is a filter, with its contribution; a column is a window, under its first "
            "token. A box marks the window that won the pooling.",
            class_="note",
        ),
        *_heat_maps(trace),
    )


def explanation_page(explanation: Explanation) -> str:
    return page(f"Why {label_name(explanation.label)}", explanation_fragment(explanation))


def _heat_maps(trace: Trace) -> list[Markup]:
    """Draw each branch's strongest filters; of a long text, the windows around their winners."""
    branches = trace.engine.manifest.branches
    strength = np.abs(trace.pooling.pooled * trace.weights)
    firsts = np.cumsum([0] + [branch.filters for branch in branches])
    shown = [
        np.argsort(-strength[first : first + b.filters], kind="stable")[:_MOST_FILTERS]
        for first, b in zip(firsts, branches, strict=False)
    ]
    pieces = [
        [each[:, rows] for each, rows in zip(maps, shown, strict=True)]
        for maps in feature_maps(trace.engine, trace.ids)
    ]
    parts = []
    for position, branch in enumerate(branches):
        values = np.concatenate([piece[position] for piece in pieces])
        depth = f", {branch.depth} layers" if branch.depth > 1 else ""
        title = (
            f"Width {branch.width}{depth}, {branch.pooling} pooling: "
            f"{values.shape[1]} of {branch.filters} filters"
        )
        drawing = _heat_map(
            trace, values, (firsts[position] + shown[position]).tolist(), branch.pooling == "max"
        )
        parts += [tag("h3", title), tag("div", drawing, class_="scroll")]
    return parts


def _heat_map(trace: Trace, values: Floats, filters: list[int], mark_winners: bool) -> Markup:
    winners = trace.pooling.winners[filters]
    windows = list(range(len(values)))
    if len(values) > _MOST_WINDOWS:
        windows = sorted(
            {
                at
                for won in winners.tolist()
                for at in range(max(won - 4, 0), min(won + 6, len(values)))
            }
        )
    tokens = trace.engine.tokenizer.vocabulary.tokens
    pushes = values[windows] * trace.weights[filters]
    strongest = max(float(np.abs(pushes).max()), 1e-9)
    shapes, x = [], _LEFT - _CELL
    for column, window in enumerate(windows):
        x += _CELL + (6 if column and window != windows[column - 1] + 1 else 0)
        start, end = trace.window(window, 1)
        word = trace.text[start:end] or (
            tokens[trace.ids[window]] if window < len(trace.ids) else ""
        )
        shapes.append(
            tag("text", word[:14], transform=f"translate({x + 12},{_TOP - 5}) rotate(-60)")
        )
        for row, push in enumerate(pushes[column].tolist()):
            box = {"x": x + 1, "y": _TOP + row * _CELL + 1, "width": _CELL - 2, "height": _CELL - 2}
            colour, opacity = (
                "#2f74d0" if push >= 0 else "#e8721c",
                f"{0.04 + 0.96 * abs(push) / strongest:.2f}",
            )
            shapes.append(
                tag(
                    "rect",
                    tag("title", f"{values[window, row]:.3g}"),
                    fill=colour,
                    fill_opacity=opacity,
                    **box,
                )
            )
            if mark_winners and window == winners[row]:
                shapes.append(tag("rect", class_="winner", **box))
    for row, number in enumerate(filters):
        name = f"filter {number}: {trace.pooling.pooled[number] * trace.weights[number]:+.2f}"
        shapes.append(tag("text", name, x=_LEFT - 8, y=_TOP + row * _CELL + 13, text_anchor="end"))
    return tag(
        "svg",
        *shapes,
        width=x + 70,
        height=_TOP + len(filters) * _CELL + 4,
        role="img",
        aria_label="feature map",
    )
