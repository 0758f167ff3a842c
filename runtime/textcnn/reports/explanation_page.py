"""An explanation as HTML: the shaded text, the phrases, and each width's feature map."""

from dataclasses import dataclass

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.sequences import Floats, Indices
from textcnn.explaining.attribution import Attribution
from textcnn.model_file.manifest import Branch
from textcnn.reports.rendering import render_fragment, render_page
from textcnn.reports.shading import arithmetic, phrase_rows, shaded, sides, signed

_MOST_FILTERS = 12
_MOST_WINDOWS = 120


@dataclass(frozen=True)
class _Cell:
    value: float
    push: float  # on the logit, from -1 to 1 within its map
    won: bool


@dataclass(frozen=True)
class _Column:
    token: str
    gaps_before: int  # stretches of windows that are left out
    cells: list[_Cell]


@dataclass(frozen=True)
class _HeatMap:
    title: str
    row_names: list[str]
    columns: list[_Column]


def explanation_fragment(why: Attribution) -> str:
    return render_fragment(
        "explanation.html",
        label=label_name(why.label_value),
        arithmetic=arithmetic(why),
        stretches=shaded(why),
        sides=sides(why),
        phrases=phrase_rows(why),
        heat_maps=_heat_maps(why),
    )


def explanation_page(why: Attribution) -> str:
    return render_page(explanation_fragment(why), title=f"Why {label_name(why.label_value)}")


def _heat_maps(why: Attribution) -> list[_HeatMap]:
    """Draw each branch's strongest filters."""
    manifest, strength = why.engine.manifest, np.abs(why.contributions)
    shown = [
        np.argsort(-strength[filters], kind="stable")[:_MOST_FILTERS]
        for filters in manifest.filter_ranges
    ]
    pieces = [
        [feature_map[:, filters] for feature_map, filters in zip(maps, shown, strict=True)]
        for maps in why.engine.backend.feature_maps(why.ids)
    ]
    heat_maps = []
    for position, branch in enumerate(manifest.branches):
        values = np.concatenate([piece[position] for piece in pieces])
        filters = manifest.filter_ranges[position].start + shown[position]
        heat_maps.append(_heat_map(why, branch, values=values, filters=filters))
    return heat_maps


def _heat_map(why: Attribution, branch: Branch, values: Floats, filters: Indices) -> _HeatMap:
    winners = why.pooling.winners[filters].tolist()
    windows = _windows_to_show(len(values), winners)
    pushes = values[windows] * why.weights[filters]  # [windows, filters]
    pushes /= max(float(np.abs(pushes).max()), 1e-9)
    gaps = np.cumsum(np.diff(windows, prepend=windows[0]) > 1).tolist()
    columns = []
    for at, window in enumerate(windows):
        cells = [
            _Cell(values[window, row], pushes[at, row], branch.pooling == "max" and window == won)
            for row, won in enumerate(winners)
        ]
        columns.append(_Column(why.token_text(window), gaps_before=gaps[at], cells=cells))
    depth = f", {branch.depth} layers" if branch.depth > 1 else ""
    kind = f"Width {branch.width}{depth}, {branch.pooling} pooling"
    return _HeatMap(
        title=f"{kind}: {len(filters)} of {branch.filters} filters",
        row_names=[f"filter {at}: {signed(why.contributions[at], why)}" for at in filters],
        columns=columns,
    )


def _windows_to_show(count: int, winners: list[int]) -> list[int]:
    """Show all of a short text's windows, and of a long one's, those around the winners."""
    if count <= _MOST_WINDOWS:
        return list(range(count))
    return sorted({at for won in winners for at in range(max(won - 4, 0), min(won + 6, count))})
