"""Hugging Face's text-classification protocol: what a request holds, and its answer."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from textcnn.engine import Engine
from textcnn.errors import InputError
from textcnn.explaining.attribution import attribute
from textcnn.labels import label_name
from textcnn.sequences import Floats
from textcnn.task import NUMERIC

MAX_BODY_BYTES = 4 << 20
MAX_TEXTS = 10_000
MAX_SCORES = 500_000  # in one answer
MAX_EXPLAINED_TEXTS, MAX_EXPLAINED_CHARACTERS = 100, 200_000


class TooLargeError(InputError):
    """A request is past one of the limits."""


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    top_k: int | None = Field(
        default=None, ge=1, description="Give only so many of the best labels."
    )
    function_to_apply: Literal["softmax", "sigmoid", "none"] | None = Field(
        default=None, description="In place of the model's own, on its logits."
    )
    explain: bool = Field(
        default=False, description="Add `phrases` to the best label of each text."
    )


class Query(BaseModel):
    model_config = ConfigDict(strict=True)

    inputs: str | list[str] = Field(description="One text, or several.", examples=["Not bad."])
    parameters: Parameters | None = None

    @property
    def texts(self) -> list[str]:
        return [self.inputs] if isinstance(self.inputs, str) else self.inputs

    @property
    def options(self) -> Parameters:
        return self.parameters or _DEFAULTS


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


_DEFAULTS = Parameters()


def query_schema() -> dict[str, Any]:
    """Return it without references, which would be read against the whole OpenAPI document."""
    schema = Query.model_json_schema()
    schema["properties"]["parameters"] = schema.pop("$defs")["Parameters"]
    return schema


def parse_query(body: bytes, labels: int) -> Query:
    try:
        query = Query.model_validate_json(body)
    except ValidationError as error:
        problem = max(error.errors()[:2], key=lambda each: len(each["loc"]))
        path = [part for part in problem["loc"] if part not in ("str", "list[str]")]
        where = ".".join(map(str, path)) or "the body"
        raise InputError(
            f'{where}: {problem["msg"]}. Send JSON such as {{"inputs": ["one text", "another"]}}.'
        ) from None
    _check_size(query, labels)
    return query


def _check_size(query: Query, labels: int) -> None:
    texts, options = query.texts, query.options
    if len(texts) > MAX_TEXTS:
        raise TooLargeError(f"{len(texts):,} texts; the limit is {MAX_TEXTS:,}. Send fewer.")
    if len(texts) * min(options.top_k or labels, labels) > MAX_SCORES:
        raise TooLargeError(f"the answer would pass {MAX_SCORES:,} scores. Set parameters.top_k.")
    if options.explain and (
        len(texts) > MAX_EXPLAINED_TEXTS or sum(map(len, texts)) > MAX_EXPLAINED_CHARACTERS
    ):
        raise TooLargeError(
            f"the limit for explanations is {MAX_EXPLAINED_TEXTS} texts and "
            f"{MAX_EXPLAINED_CHARACTERS:,} characters in all. Send less."
        )


class Answerer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._names = [label_name(label) for label in engine.manifest.labels]

    def answer(self, query: Query) -> list[list[dict[str, Any]]]:
        """Return each text's labels, best first, as `Ranked` describes them."""
        texts, options = query.texts, query.options
        scores = self._engine.score(texts)
        chosen = self._chosen(scores)
        if options.function_to_apply:
            scores = _applied(options.function_to_apply, self._engine.score(texts, None, "logits"))
        orders = (-scores).argsort(axis=1, kind="stable")[:, : options.top_k].tolist()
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
        if options.explain:
            for text, order, ranked in zip(texts, orders, answers, strict=True):
                ranked[0]["phrases"] = self._phrases(text, order[0])
        return answers

    def _chosen(self, scores: Floats) -> list[list[int]]:
        manifest = self._engine.manifest
        if manifest.task == NUMERIC:
            return [[0]] * len(scores)
        return manifest.task.answers(scores, manifest.stored_thresholds, range(len(self._names)))[0]

    def _phrases(self, text: str, label: int) -> list[dict[str, Any]]:
        why = attribute(self._engine, text, label=self._engine.manifest.labels[label])
        return [
            {
                "text": text[span.start : span.end],
                "start": span.start,
                "end": span.end,
                "contribution": span.contribution,
            }
            for span in why.phrases() + why.phrases(against=True)
        ]


def _applied(function: str, logits: Floats) -> Floats:
    if function == "none":
        return logits
    if function == "sigmoid":
        return np.asarray(np.exp(-np.logaddexp(0, -logits)))
    return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)))
