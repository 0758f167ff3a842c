"""The answer to a request."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from textcnn.data.labels import label_name
from textcnn.data.sequences import Floats, row_slices
from textcnn.data.task import NUMERIC
from textcnn.deciding.ranking import best_first
from textcnn.explaining.attribution import phrases_of_each
from textcnn.inference.engine import Engine
from textcnn.serving.requests import Activation, Query, check_score_count
from textcnn.tokenizing.words import without_surrogates

Count = Callable[[list[list[str]], list[float]], None]  # gets texts' labels, and best scores


class Phrase(BaseModel):
    text: str
    start: int = Field(description="In code points.")
    end: int
    contribution: float = Field(description="To the label's logit; negative if against it.")


class Ranked(BaseModel):
    label: str
    score: float
    chosen: bool = Field(description="Whether the model's thresholds make this label an answer.")
    phrases: list[Phrase] | None = None


class Answerer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._names = [without_surrogates(label_name(label)) for label in engine.manifest.labels]

    def answer(self, texts: list[str], query: Query, count: Count) -> list[list[dict[str, Any]]]:
        """Return each text's labels, best first, as `Ranked` describes them."""
        answers: list[list[dict[str, Any]]] = []
        scores_given = 0
        for rows in row_slices(len(texts), len(self._names)):
            answers += self._answer(texts[rows], query, count, scores_before=scores_given)
            scores_given = sum(map(len, answers))
        return answers

    def _answer(
        self, texts: list[str], query: Query, count: Count, *, scores_before: int
    ) -> list[list[dict[str, Any]]]:
        settings = query.settings
        decision = self._engine.decide(texts, settings.max_tokens)
        scores, chosen = decision.scores, decision.named(range(len(self._names)))
        if query.activation:
            logits = self._engine.score(texts, settings.max_tokens, "logits")
            scores = _applied(query.activation, logits)
        best = best_first(scores, settings.most_labels or len(self._names)).tolist()
        orders = list(map(_with_the_chosen, best, chosen))
        check_score_count(scores_before + sum(map(len, orders)))
        if self._engine.manifest.task != NUMERIC:
            names = [[self._names[at] for at in own] for own in chosen]
            count(names, [decision.scores.item(row, order[0]) for row, order in enumerate(best)])
        answers = [
            [
                {
                    "label": self._names[at],
                    "score": scores.item(row, at),
                    "chosen": at in chosen[row],
                }
                for at in order
            ]
            for row, order in enumerate(orders)
        ]
        if settings.explain:
            labels = [(own or order)[0] for own, order in zip(chosen, orders, strict=True)]
            phrases = self._phrases(texts, labels, settings.max_tokens)
            for label, order, ranked, found in zip(labels, orders, answers, phrases, strict=True):
                ranked[order.index(label)]["phrases"] = found
        return answers

    def _phrases(
        self, texts: list[str], labels: list[int], max_tokens: int | None
    ) -> Iterator[list[dict[str, Any]]]:
        find = partial(phrases_of_each, self._engine, texts, labels, max_tokens=max_tokens)
        for text, in_favour, against in zip(texts, find(), find(against=True), strict=True):
            yield [
                {
                    "text": without_surrogates(text[start:end]),
                    "start": start,
                    "end": end,
                    "contribution": contribution,
                }
                for start, end, contribution in in_favour + against
            ]


def _with_the_chosen(best: list[int], chosen: list[int]) -> list[int]:
    """A threshold can choose a label that is not among the best. It takes the place of another."""
    missing = [label for label in chosen if label not in best]
    if not missing:
        return best
    others = [label for label in best if label not in chosen]
    giving_way = others[-len(missing) :]
    return [label for label in best if label not in giving_way] + missing


def _applied(activation: Activation, logits: Floats) -> Floats:
    if activation == "none":
        return logits
    if activation == "sigmoid":
        return np.asarray(np.exp(-np.logaddexp(0, -logits)))
    return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)))
