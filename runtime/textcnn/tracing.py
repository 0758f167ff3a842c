"""Tracing a logit back to the text: `logit = bias + sum of pooled * weight`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textcnn.engine import Engine
from textcnn.explanation import Explanation, Span
from textcnn.feature_maps import Pooling, feature_maps, pool_windows, stored_weights
from textcnn.labels import Label, require_label
from textcnn.offsets import encode_with_offsets
from textcnn.sequences import Ids

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Trace:
    """One text's way through the network, towards one label."""

    engine: Engine
    text: str
    ids: Ids
    starts: Ids  # of each token, in the text
    ends: Ids
    pooling: Pooling
    label: int
    score: float
    weights: Doubles  # of each filter, for this label's logit
    bias: float

    def window(self, first_token: int, field: int) -> tuple[int, int]:
        """Return the characters under a window. One that holds only padding covers none."""
        if first_token >= len(self.ids):
            return (int(self.ends[-1]),) * 2 if len(self.ids) else (0, 0)
        return int(self.starts[first_token]), int(
            self.ends[min(first_token + field, len(self.ids)) - 1]
        )


def linear_layer(engine: Engine) -> tuple[Doubles, Doubles]:
    """Return weights [labels, filters] and biases. Of two labels, each is a margin."""
    weights, biases = (
        each.astype(np.float64) for each in stored_weights(engine, "head.weight", "head.bias")
    )
    if len(biases) == 2 and not engine.manifest.multi_label:
        return weights - weights[::-1], biases - biases[::-1]
    return weights, biases


def trace_text(engine: Engine, text: str, label: Label | None, max_tokens: int | None) -> Trace:
    ids, starts, ends = encode_with_offsets(engine.tokenizer.vocabulary, text, max_tokens)
    scores = engine.graph.one(ids, "probabilities")
    at = int(scores.argmax()) if label is None else require_label(engine.manifest.labels, label)
    weights, biases = linear_layer(engine)
    pooling = pool_windows(engine, ids)
    return Trace(
        engine,
        text,
        ids,
        starts,
        ends,
        pooling,
        at,
        float(scores[at]),
        weights[at],
        float(biases[at]),
    )


def explain_text(
    engine: Engine, text: str, label: Label | None = None, max_tokens: int | None = None
) -> Explanation:
    trace = trace_text(engine, text, label, max_tokens)
    branches = engine.manifest.branches
    contributions = trace.pooling.pooled * trace.weights
    bounds = np.cumsum([0] + [branch.filters for branch in branches])
    # A mean branch's filters all read every window, so it is shared out by window instead.
    shares: dict[int, list[Doubles]] = {
        position: [] for position, branch in enumerate(branches) if branch.pooling == "mean"
    }
    for maps in feature_maps(engine, trace.ids) if shares else ():
        for position, pieces in shares.items():
            pieces.append(maps[position] @ trace.weights[bounds[position] : bounds[position + 1]])
    spans = []
    for position, branch in enumerate(branches):
        field = branch.receptive_field
        if position in shares:
            windows = np.concatenate(shares[position])
            for first, share in enumerate((windows / (len(windows) + branch.smoothing)).tolist()):
                spans.append(Span(*trace.window(first, field), share, None))
        else:
            for number in range(bounds[position], bounds[position + 1]):
                window = trace.window(int(trace.pooling.winners[number]), field)
                spans.append(Span(*window, float(contributions[number]), number))
    spans.sort(key=lambda span: -abs(span.contribution))
    logit = trace.bias + float(contributions.sum())
    return Explanation(
        text, engine.manifest.labels[trace.label], trace.score, logit, trace.bias, spans, trace
    )
