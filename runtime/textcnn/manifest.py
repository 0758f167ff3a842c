"""What a model says about itself: `manifest.json`."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Self

from textcnn.errors import ModelFileError
from textcnn.labels import Label

FORMAT_VERSION = 1
Task = Literal["single-label", "multi-label"]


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
            size = getattr(self, name)
            if not isinstance(size, int) or size < 1:
                raise ValueError(f"{name} must be a whole number, 1 or more")
        if not isinstance(self.smoothing, int) or self.smoothing < 0:
            raise ValueError("smoothing must be a whole number, 0 or more")
        if self.smoothing and self.pooling != "mean":
            raise ValueError("smoothing is for mean pooling")
        if self.receptive_field > 256:
            raise ValueError("a window may span at most 256 tokens")

    @property
    def receptive_field(self) -> int:
        return self.depth * (self.width - 1) + 1


@dataclass(frozen=True)
class Manifest:
    """The fields of docs/format.md. The first four decide the answers; the rest describe."""

    labels: tuple[Label, ...]
    task: Task
    thresholds: tuple[float, ...]
    branches: tuple[Branch, ...]
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_separator: str | None = None
    recipe: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    history: tuple[dict[str, float], ...] = ()
    validation: dict[str, Any] = field(default_factory=dict)
    folded: bool = False
    parity: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.task not in ("single-label", "multi-label"):
            raise ValueError(f"unknown task {self.task!r}")
        if not self.labels or not self.branches or len(self.thresholds) != len(self.labels):
            raise ValueError("it needs labels, a threshold for each, and branches")
        if not all(isinstance(label, Label) for label in self.labels):
            raise ValueError("a label must be a string, a number or a boolean")
        if not all(0 <= threshold <= 1 for threshold in self.thresholds):
            raise ValueError("a threshold must be between 0 and 1")

    @property
    def multi_label(self) -> bool:
        return self.task == "multi-label"

    def to_dict(self) -> dict[str, Any]:
        return {"format": "textcnn", "format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_json(cls, text: str | bytes, source: str) -> Self:
        """Parse a manifest; `source` names its file in errors."""
        try:
            stored = json.loads(text)
            if not isinstance(stored, dict) or stored.get("format") != "textcnn":
                raise ModelFileError(f"{source}: not a textcnn model; it has a foreign manifest.")
            if stored["format_version"] > FORMAT_VERSION:
                raise ModelFileError(
                    f"{source}: written in format {stored['format_version']}, and this version "
                    f"reads up to format {FORMAT_VERSION}. Upgrade textcnn."
                )
            known = {each.name: stored[each.name] for each in fields(cls) if each.name in stored}
            known["branches"] = [Branch(**branch) for branch in known["branches"]]
            for name, value in known.items():
                known[name] = tuple(value) if isinstance(value, list) else value
            return cls(**known)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise ModelFileError(
                f"{source}: its manifest is damaged ({error}). Copy or export the file again."
            ) from error
