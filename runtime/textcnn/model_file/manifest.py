"""What a model says about itself: `manifest.json`."""

import json
import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Literal, Self

from textcnn.data.labels import Label, label_name
from textcnn.data.task import NUMERIC, SINGLE_LABEL, TASKS, Activation, Task
from textcnn.deciding.decision import Thresholds
from textcnn.errors import ModelFileError
from textcnn.model_file.provenance import (
    Epoch,
    Parity,
    Promise,
    Search,
    StageRecord,
    Taught,
    Training,
    Validation,
)
from textcnn.model_file.records import record_from, to_json_value

NEWEST_FORMAT = 4
USUAL_FORMAT = 3  # for a model that a reader of that format answers rightly for
# The file has an empty object for each of these that is absent.
_OPTIONAL_SECTIONS = ("training", "validation", "parity")
# These it leaves out.
_OPTIONAL_FIELDS = (
    "value_range",
    "teacher",
    "own_thresholds",
    "name",
    "weight_column",
    "stages",
    "search",
    "credit",
    "licence",
    "promise",
    "libraries",
    "continues",
)


@dataclass(frozen=True)
class Branch:
    """Filters of one width, and how their feature map is pooled."""

    width: int
    filters: int
    depth: int = 1
    activation: Literal["relu", "none"] = "relu"
    pooling: Literal["max", "mean"] = "max"
    smoothing: int = 0  # a mean is taken as if there were this many more windows, all zero

    def __post_init__(self) -> None:
        for name in ("width", "filters", "depth"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be a whole number, 1 or more")
        if self.smoothing < 0:
            raise ValueError("smoothing must be a whole number, 0 or more")
        if self.smoothing and self.pooling != "mean":
            raise ValueError("smoothing is for mean pooling")
        if self.receptive_field > 256:
            raise ValueError("a window may span at most 256 tokens")

    @property
    def receptive_field(self) -> int:
        return self.depth * (self.width - 1) + 1

    @property
    def is_bag(self) -> bool:
        """Tell whether this is a linear mean of single tokens."""
        return (self.width, self.depth, self.activation, self.pooling) == (1, 1, "none", "mean")

    def windows_in(self, tokens: int) -> int:
        """Count the windows of a text, by the mask rule."""
        field = self.receptive_field
        return tokens - field + 1 if tokens >= field else tokens + 1


@dataclass(frozen=True)
class Manifest:
    """The fields of docs/format.md. The first four decide the answers, with `own_thresholds`
    and `none_of_these`."""

    labels: tuple[Label, ...]
    task: Task
    thresholds: tuple[float, ...]
    branches: tuple[Branch, ...]
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_separator: str | None = None
    recipe: dict[str, Any] = field(default_factory=dict)  # only training knows its keys
    training: Training | None = None
    history: tuple[Epoch, ...] = ()
    validation: Validation | None = None
    folded: bool = False
    parity: Parity | None = None
    value_range: tuple[float, ...] | None = None  # a numeric model's lowest and highest in training
    teacher: Taught | None = None
    own_thresholds: tuple[float | None, ...] | None = None
    name: str | None = None
    weight_column: str | None = None
    stages: tuple[StageRecord, ...] | None = None
    search: Search | None = None
    credit: str | None = None  # for its data
    licence: str | None = None
    promise: Promise | None = None
    libraries: dict[str, str] | None = None  # the versions that trained it
    continues: str | None = None  # the digest of the model that it was trained on from
    none_of_these: bool = False  # the softmax has one more logit, 0, which is never an answer
    format_version: int = USUAL_FORMAT

    def __post_init__(self) -> None:
        if not self.labels or not self.branches or len(self.thresholds) != len(self.labels):
            raise ValueError("it needs labels, a threshold for each, and branches")
        names = set(map(label_name, self.labels))
        if min(len(names), len(set(self.labels))) < len(self.labels):
            raise ValueError("a label is repeated")
        if any(isinstance(label, float) and not math.isfinite(label) for label in self.labels):
            raise ValueError("a label is not a finite number")
        own = self.own_thresholds
        if own is not None and (self.task != SINGLE_LABEL or len(own) != len(self.labels)):
            raise ValueError(
                "own_thresholds needs a single-label task, and an entry for each label"
            )
        if not all(0 <= each <= 1 for each in (*self.thresholds, *filter(None, own or ()))):
            raise ValueError("a threshold must be between 0 and 1")
        if self.none_of_these and self.task != SINGLE_LABEL:
            raise ValueError("none_of_these needs a single-label task")
        if self.task == NUMERIC:
            bounds = self.value_range or ()
            if len(self.labels) != 1 or len(bounds) != 2 or not 0 < self.scale < math.inf:
                raise ValueError("a numeric model needs one label, and a value_range")

    @cached_property
    def stored_thresholds(self) -> Thresholds:
        return Thresholds(self.thresholds, self.own_thresholds)

    @property
    def activation(self) -> Activation:
        return "open softmax" if self.none_of_these else self.task.activation

    @property
    def written_format(self) -> int:
        return max(self.format_version, USUAL_FORMAT)

    @property
    def scale(self) -> float:
        """The size of the outputs, to which tolerances and decimals are relative."""
        return max(map(abs, self.value_range)) if self.value_range else 1.0

    @property
    def filter_ranges(self) -> list[slice]:
        """Where each branch's filters stand among the pooled values."""
        bounds = accumulate((branch.filters for branch in self.branches), initial=0)
        return [slice(start, end) for start, end in pairwise(bounds)]

    def to_dict(self) -> dict[str, Any]:
        stored = {each.name: to_json_value(getattr(self, each.name)) for each in fields(self)}
        stored |= {name: stored[name] or {} for name in _OPTIONAL_SECTIONS}
        stored["task"] = self.task.name
        absent = [name for name in _OPTIONAL_FIELDS if stored[name] is None]
        absent += [] if self.none_of_these else ["none_of_these"]
        stored = {name: value for name, value in stored.items() if name not in absent}
        return {"format": "textcnn", "format_version": self.format_version, **stored}

    @classmethod
    def from_json(cls, text: str | bytes, file_name: str) -> Self:
        try:
            stored = json.loads(text)
            _check_format(stored, file_name)
            if stored["task"] not in TASKS:
                raise ValueError(f"unknown task {stored['task']!r}")
            stored["task"] = TASKS[stored["task"]]
            _drop_empty_sections(stored)
            return record_from(cls, stored, where="")
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise ModelFileError(
                f"{file_name}: its manifest is damaged ({error}). Copy or export the file again."
            ) from error


def _drop_empty_sections(stored: dict[str, Any]) -> None:
    for name in _OPTIONAL_SECTIONS:
        if stored.get(name, {}) is None:
            raise ValueError(f"{name} cannot be None")
        if stored.get(name) == {}:
            del stored[name]


def _check_format(stored: Any, file_name: str) -> None:
    if not isinstance(stored, dict) or stored.get("format") != "textcnn":
        raise ModelFileError(f"{file_name}: not a textcnn model; it has a foreign manifest.")
    if stored["format_version"] > NEWEST_FORMAT:
        raise ModelFileError(
            f"{file_name}: written in format {stored['format_version']}, and this version "
            f"reads up to format {NEWEST_FORMAT}. Upgrade textcnn."
        )
