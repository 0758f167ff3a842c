"""What a model's filters respond to, over many texts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from textcnn.data.labels import Label
from textcnn.data.task import NUMERIC
from textcnn.explaining.attribution import attribute, weights_towards
from textcnn.inference.engine import Engine

_PHRASES_SHOWN = 5


@dataclass(frozen=True)
class FilterProfile:
    filter: int
    width: int
    pooling: str
    label: Label  # the one that it pushes most
    influence: float  # how far it moves that label's logit: a standard deviation over the texts
    phrases: list[str]


def survey_filters(
    engine: Engine, texts: Iterable[str], *, top: int, max_tokens: int | None
) -> list[FilterProfile]:
    manifest = engine.manifest
    branch_of = [branch for branch in manifest.branches for _ in range(branch.filters)]
    strongest: list[dict[str, float]] = [{} for _ in branch_of]
    to_beat = np.zeros(len(branch_of))
    pooled_values = []
    for text in texts:
        attribution = attribute(engine, text, max_tokens=max_tokens)
        pooling = attribution.pooling
        pooled_values.append(pooling.pooled)
        for number in np.flatnonzero(pooling.highest > to_beat).tolist():
            field, kept = branch_of[number].receptive_field, strongest[number]
            start, end = attribution.window(int(pooling.winners[number]), field)
            if phrase := " ".join(text[start:end].lower().split()):
                kept[phrase] = max(kept.get(phrase, 0), pooling.highest[number])
            if len(kept) > _PHRASES_SHOWN:
                to_beat[number] = kept.pop(min(kept, key=kept.__getitem__))

    weights = np.array([weights_towards(engine, at)[0] for at in range(len(manifest.labels))])
    if manifest.task.activation == "softmax":
        weights = weights - weights.mean(axis=0)  # raising every logit alike changes nothing
    if manifest.task == NUMERIC:
        weights = np.abs(weights)  # a filter that lowers the number matters as much
    influence = np.std(pooled_values, axis=0) * weights.max(axis=0)
    return [
        FilterProfile(
            number,
            width=branch_of[number].receptive_field,
            pooling=branch_of[number].pooling,
            label=manifest.labels[int(weights[:, number].argmax())],
            influence=float(influence[number]),
            phrases=sorted(strongest[number], key=strongest[number].__getitem__, reverse=True),
        )
        for number in np.argsort(-influence, kind="stable")[:top].tolist()
    ]
