"""What a model's filters respond to, over many texts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from textcnn.engine import Engine
from textcnn.labels import Label
from textcnn.tracing import linear_layer, trace_text


@dataclass(frozen=True)
class FilterProfile:
    filter: int
    width: int
    pooling: str
    label: Label  # the one that it pushes most
    influence: float  # how far it moves that label's logit: a standard deviation over the texts
    phrases: list[str]


def survey_filters(
    engine: Engine, texts: Iterable[str], top: int, phrases: int, max_tokens: int | None
) -> list[FilterProfile]:
    manifest = engine.manifest
    owners = [branch for branch in manifest.branches for _ in range(branch.filters)]
    strongest: list[dict[str, float]] = [{} for _ in owners]
    to_beat = np.zeros(len(owners))
    count, total, squares = 0, np.zeros(len(owners)), np.zeros(len(owners))
    for text in texts:
        trace = trace_text(engine, text, None, max_tokens)
        pooling = trace.pooling
        count, total, squares = count + 1, total + pooling.pooled, squares + pooling.pooled**2
        for number in np.flatnonzero(pooling.highest > to_beat).tolist():
            start, end = trace.window(int(pooling.winners[number]), owners[number].receptive_field)
            phrase, kept = " ".join(text[start:end].lower().split()), strongest[number]
            if phrase:
                kept[phrase] = max(kept.get(phrase, 0), pooling.highest[number])
            if len(kept) > phrases:
                to_beat[number] = kept.pop(min(kept, key=kept.__getitem__))
    weights = linear_layer(engine)[0]
    if len(weights) > 2 and not manifest.multi_label:
        weights = weights - weights.mean(axis=0)  # raising every logit alike changes nothing
    influence = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0)) * weights.max(axis=0)
    return [
        FilterProfile(
            number,
            owners[number].receptive_field,
            owners[number].pooling,
            manifest.labels[int(weights[:, number].argmax())],
            float(influence[number]),
            sorted(strongest[number], key=strongest[number].__getitem__, reverse=True),
        )
        for number in np.argsort(-influence, kind="stable")[:top].tolist()
    ]
