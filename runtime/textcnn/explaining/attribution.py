"""Attributing a logit to windows of the text: `logit = bias + sum of pooled * weight`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from textcnn.data.labels import Label, require_label
from textcnn.data.sequences import Doubles, Ids, Indices, row_slices
from textcnn.deciding.decision import decide
from textcnn.explaining.spans import (
    Span,
    Stretches,
    in_whole_words,
    strongest_phrases,
)
from textcnn.inference.backends.backend import Phrase, Pooling
from textcnn.inference.engine import Engine
from textcnn.tokenizing.tokenizer import Located


@dataclass(frozen=True)
class Attribution:
    """One text's way through the network, towards one label. Each step waits until it is needed."""

    engine: Engine
    text: str
    max_tokens: int | None
    label: int  # its position among the model's labels
    score: float

    def as_plain_data(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_plain_data(cls, values: dict[str, Any]) -> Self:
        if "ids" in values:  # which released pickles hold in place of the limit
            markers = values["engine"].file.vocabulary.markers or ()
            values = values | {"max_tokens": len(values["ids"]) - len(markers) or None}
        return cls(*(values[each.name] for each in fields(cls)))

    @cached_property
    def _located(self) -> Located:
        return self.engine.tokenizer.locate(self.text, self.max_tokens)

    @property
    def ids(self) -> Ids:
        return self._located[0]

    @property
    def starts(self) -> Ids:
        """Of each token, in the text."""
        return self._located[1]

    @property
    def ends(self) -> Ids:
        return self._located[2]

    @cached_property
    def pooling(self) -> Pooling:
        return self.engine.backend.pool(self.ids)

    @cached_property
    def weights(self) -> Doubles:
        """Of each filter, for this label's logit."""
        return weights_towards(self.engine, self.label)[0]

    @property
    def bias(self) -> float:
        return weights_towards(self.engine, self.label)[1]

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
        [found] = phrases_of_each(
            self.engine,
            [self.text],
            [self.label],
            max_tokens=self.max_tokens,
            against=against,
            count=count,
        )
        return [Span(start, end, total, None, self.text[start:end]) for start, end, total in found]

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
    return attribute_each(engine, [text], label=label, max_tokens=max_tokens)[0]


def attribute_each(
    engine: Engine, texts: list[str], *, label: Label | None, max_tokens: int | None
) -> list[Attribution]:
    """Follow each text to a label, or to its best one."""
    manifest, attributions = engine.manifest, list[Attribution]()
    wanted = None if label is None else require_label(manifest.labels, label)
    for rows in row_slices(len(texts), len(manifest.labels)):
        scores = engine.score(texts[rows], max_tokens)
        best = decide(manifest.task, scores, manifest.stored_thresholds).leading.tolist()
        labels = best if wanted is None else [wanted] * len(best)
        attributions += [
            Attribution(engine, text, max_tokens, at, scores.item(row, at))
            for row, (text, at) in enumerate(zip(texts[rows], labels, strict=True))
        ]
    return attributions


def phrases_of_each(
    engine: Engine,
    texts: list[str],
    labels: Sequence[int],
    *,
    max_tokens: int | None,
    against: bool = False,
    count: int = 3,
) -> list[list[Phrase]]:
    """Return each text's strongest phrases for its label. The kernel is far quicker at it."""
    if (found := engine.backend.phrases(texts, labels, max_tokens, against, count)) is not None:
        return found

    def in_python(text: str, label: int) -> list[Phrase]:
        windows = Attribution(engine, text, max_tokens, label, score=math.nan).stretches
        strongest = strongest_phrases(in_whole_words(text, windows), count, against)
        return [(span.start, span.end, span.contribution) for span in strongest]

    return list(map(in_python, texts, labels))
