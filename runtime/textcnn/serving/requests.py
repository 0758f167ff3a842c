"""A request in Hugging Face's text-classification protocol, read in bounded time and memory."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from textcnn.errors import InputError
from textcnn.formats.frames import texts_of_inputs
from textcnn.model_file.manifest import Manifest
from textcnn.tokenizing.words import without_surrogates

MAX_BODY_BYTES = 4 << 20
MAX_TEXTS = 10_000
MAX_SCORES = 500_000  # in one answer
MAX_EXPLAINED_TEXTS, MAX_EXPLAINED_CHARACTERS = 100, 200_000
_MOST_VALUES = 10 * MAX_TEXTS  # which leaves room for objects' fields
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_TYPE = re.compile(r"str$|list\[|dict\[")  # in the place of a validation's error
_EXAMPLE = 'Send JSON such as {"inputs": ["one text", "another"]}'
_Input = str | dict[str, Any]
Activation = Literal["softmax", "sigmoid", "none"]


class TooLargeError(InputError):
    """A request is past one of the limits."""


class _Object(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Parameters(_Object):
    top_k: int | None = Field(
        default=None, ge=1, description="Give only so many labels, the model's answer among them."
    )
    return_all_scores: bool | None = Field(default=None, description="False is `top_k` 1.")
    function_to_apply: Activation | None = Field(
        default=None, description="In place of the model's own, on its logits."
    )
    explain: bool = Field(default=False, description="Add `phrases` to each text's answer.")
    truncation: bool | Literal["longest_first", "only_first", "do_not_truncate"] | None = Field(
        default=None, description="No text is too long for the model, so only `max_length` cuts."
    )
    max_length: int | None = Field(default=None, ge=1, description="Read only so many tokens.")
    padding: bool | Literal["longest", "max_length", "do_not_pad"] | None = Field(
        default=None, description="Padding never changes a score."
    )

    @property
    def most_labels(self) -> int | None:
        return self.top_k or (1 if self.return_all_scores is False else None)

    @property
    def max_tokens(self) -> int | None:
        return None if self.truncation in (False, "do_not_truncate") else self.max_length


class Options(_Object):
    """The Inference API's. They hold as they are: the model is loaded, and nothing is cached."""

    wait_for_model: bool | None = None
    use_cache: bool | None = None


class Query(_Object):
    inputs: _Input | Annotated[list[_Input], Field(fail_fast=True)] = Field(
        description="One text or several, or objects with the model's columns.",
        examples=["Not bad."],
    )
    parameters: Parameters | None = None
    options: Options | None = None
    raw_scores: bool = Field(default=False, description="Give the logits.")
    truncate: bool | None = Field(default=None, description="No text is too long for the model.")

    @model_validator(mode="after")
    def _asks_for_one_kind_of_score(self) -> Self:
        if self.raw_scores and self.settings.function_to_apply not in (None, "none"):
            raise ValueError("give only one of raw_scores and function_to_apply")
        return self

    @property
    def settings(self) -> Parameters:
        return self.parameters or _DEFAULTS

    @property
    def activation(self) -> Activation | None:
        return "none" if self.raw_scores else self.settings.function_to_apply


_DEFAULTS = Parameters()


def query_schema() -> dict[str, Any]:
    """Return it without references, which would be read against the whole OpenAPI document."""
    schema = Query.model_json_schema()
    parts = schema.pop("$defs")
    schema["properties"] |= {"parameters": parts["Parameters"], "options": parts["Options"]}
    return schema


def parse_query(body: bytes, manifest: Manifest) -> tuple[Query, list[str]]:
    """Also return its texts."""
    _check_value_count(body)
    try:
        query = Query.model_validate(json.loads(body))
    except ValidationError as error:
        problem = max(error.errors()[:3], key=lambda each: len(each["loc"]))
        path = [str(part) for part in problem["loc"] if not _TYPE.match(str(part))]
        where = without_surrogates(".".join(path))[:100] or "the body"
        raise InputError(f"{where}: {problem['msg']}. {_EXAMPLE}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body: Invalid JSON ({error}). {_EXAMPLE}.") from None
    inputs: list[Any] = query.inputs if isinstance(query.inputs, list) else [query.inputs]
    texts = texts_of_inputs(inputs, manifest) if dict in map(type, inputs) else inputs
    _check_size(texts, query.settings, len(manifest.labels))
    return query, texts


def _check_value_count(body: bytes) -> None:
    """Parsed, a body of tiny values would take a hundred times its size."""
    if len(body) > 2 * _MOST_VALUES:
        structure = _STRING.sub(b"", body, _MOST_VALUES)
        if sum(map(structure.count, (b",", b"[", b"{"))) > _MOST_VALUES:
            raise TooLargeError(
                f"too many values; the limit is {MAX_TEXTS:,} texts of ten fields. Send fewer."
            )


def _check_size(texts: list[str], settings: Parameters, labels: int) -> None:
    if len(texts) > MAX_TEXTS:
        raise TooLargeError(f"{len(texts):,} texts; the limit is {MAX_TEXTS:,}. Send fewer.")
    check_score_count(len(texts) * min(settings.most_labels or labels, labels))
    if settings.explain and (
        len(texts) > MAX_EXPLAINED_TEXTS or sum(map(len, texts)) > MAX_EXPLAINED_CHARACTERS
    ):
        raise TooLargeError(
            f"the limit for explanations is {MAX_EXPLAINED_TEXTS} texts and "
            f"{MAX_EXPLAINED_CHARACTERS:,} characters in all. Send less."
        )


def check_score_count(scores: int) -> None:
    if scores > MAX_SCORES:
        raise TooLargeError(
            f"the answer would pass {MAX_SCORES:,} scores. Set parameters.top_k, or send less."
        )
