"""Attributing a logit to windows of the text: `logit = bias + sum of pooled * weight`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from textcnn.data.labels import Label, require_label
from textcnn.data.sequences import Doubles, Ids, Indices
from textcnn.deciding.decision import decide
from textcnn.explaining.spans import (
    Span,
    Stretches,
    in_whole_words,
    strongest_phrases,
    with_its_text,
)
from textcnn.inference.backends.backend import Phrase, Pooling
from textcnn.inference.engine import Engine


@dataclass(frozen=True)
class Attribution:
    """One text's way through the network, towards one label. Released pickles hold these fields."""

    engine: Engine
    text: str
    ids: Ids
    starts: Ids  # of each token, in the text
    ends: Ids
    pooling: Pooling
    label: int  # its position among the model's labels
    score: float
    weights: Doubles  # of each filter, for this label's logit
    bias: float

    def as_plain_data(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return values | {"pooling": vars(self.pooling)}

    @classmethod
    def from_plain_data(cls, values: dict[str, Any]) -> Self:
        values = values | {"pooling": Pooling(**values["pooling"])}
        return cls(**values)

    @property
    def label_value(self) -> Label:
        return self.engine.manifest.labels[self.label]

    @property
    def contributions(self) -> Doubles:
        """What each filter adds to the logit."""
        return self.pooling.pooled * self.weights

    @property
    def logit(self) -> float:
        return self.bias + float(self.contributions.sum())

    def window(self, first_token: int, field: int) -> tuple[int, int]:
        starts, ends = self._characters_under(np.array([first_token]), field)
        return int(starts[0]), int(ends[0])

    def _characters_under(self, first_tokens: Indices, field: int) -> tuple[Indices, Indices]:
        """A window that holds only padding covers no characters."""
        if not (tokens := len(self.ids)):
            return np.zeros_like(first_tokens), np.zeros_like(first_tokens)
        ends = self.ends[np.minimum(first_tokens + field, tokens) - 1].astype(np.int64)
        starts = self.starts.take(first_tokens, mode="clip")
        return np.where(first_tokens < tokens, starts, ends), ends

    def token_text(self, position: int) -> str:
        """Return a token as the text spells it, or else its name; padding has neither."""
        if position >= len(self.ids):
            return ""
        start, end = self.window(position, 1)
        return self.text[start:end] or self.engine.file.vocabulary.tokens[self.ids[position]]

    @cached_property
    def stretches(self) -> Stretches:
        """Every window that contributes. The bytes of one character share a stretch."""
        manifest, mean_shares = self.engine.manifest, self._mean_shares()
        parts = []
        for position, branch in enumerate(manifest.branches):
            field, filters = branch.receptive_field, manifest.filter_ranges[position]
            if (shares := mean_shares.get(position)) is not None:
                windows = self._characters_under(np.arange(len(shares)), field)
                parts.append(Stretches.summed(*windows, shares))
            else:
                windows = self._characters_under(self.pooling.winners[filters], field)
                numbers = np.arange(filters.start, filters.stop)
                parts.append(Stretches(*windows, self.contributions[filters], numbers))
        return Stretches.joined(parts)

    @cached_property
    def spans(self) -> list[Span]:
        return self.stretches.strongest_first(self.text)

    @cached_property
    def _words(self) -> Stretches:
        return in_whole_words(self.text, self.stretches)

    def _mean_shares(self) -> dict[int, Doubles]:
        """A mean branch's filters all read every window, so it is shared out by window instead."""
        manifest = self.engine.manifest
        means = [at for at, branch in enumerate(manifest.branches) if branch.pooling == "mean"]
        if not means:
            return {}
        parts: dict[int, list[Doubles]] = {at: [] for at in means}
        for maps in self.engine.backend.feature_maps(self.ids):
            for at in means:
                parts[at].append(maps[at] @ self.weights[manifest.filter_ranges[at]])
        shares = {}
        for at in means:
            windows = np.concatenate(parts[at])
            shares[at] = windows / (len(windows) + manifest.branches[at].smoothing)
        return shares

    def phrases(self, count: int = 3, against: bool = False) -> list[Span]:
        strongest = strongest_phrases(self._words, count, against)
        return [with_its_text(each, self.text) for each in strongest]

    def words_of(self, span: Span) -> str:
        """Return a span's text on one line."""
        return " ".join(self.text[span.start : span.end].split())


def weights_towards(engine: Engine, label: int) -> tuple[Doubles, float]:
    """Return each filter's weight, and the bias. Of two rival labels, each is a margin."""
    head = engine.file.weights.head
    weights, bias = head.weight[label].astype(np.float64), float(head.bias[label])
    if len(head.bias) == 2 and engine.manifest.activation == "softmax":
        return weights - head.weight[1 - label], bias - float(head.bias[1 - label])
    return weights, bias


def attribute(
    engine: Engine, text: str, *, label: Label | None = None, max_tokens: int | None = None
) -> Attribution:
    """Follow a text to a label, or to its best one."""
    ids, starts, ends = engine.tokenizer.locate(text, max_tokens)
    scores = engine.backend.score_ids(ids, "probabilities")
    manifest = engine.manifest
    if label is None:
        at = int(decide(manifest.task, scores[None], manifest.stored_thresholds).leading[0])
    else:
        at = require_label(manifest.labels, label)
    weights, bias = weights_towards(engine, at)
    return Attribution(
        engine,
        text=text,
        ids=ids,
        starts=starts,
        ends=ends,
        pooling=engine.backend.pool(ids),
        label=at,
        score=float(scores[at]),
        weights=weights,
        bias=bias,
    )


def phrases_of_each(
    engine: Engine,
    texts: list[str],
    labels: Sequence[int],
    *,
    max_tokens: int | None,
    against: bool = False,
) -> list[list[Phrase]]:
    """Return each text's three strongest phrases for its label. The kernel is far quicker at it."""

    def in_python(text: str, label: int) -> list[Phrase]:
        why = attribute(engine, text, label=engine.manifest.labels[label], max_tokens=max_tokens)
        return [(span.start, span.end, span.contribution) for span in why.phrases(against=against)]

    found = engine.backend.phrases(texts, labels, max_tokens, against)
    return list(map(in_python, texts, labels)) if found is None else found
