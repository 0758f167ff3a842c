"""Conditions on a model's figures, such as `offensive.recall>=0.8`, for a release gate."""

import operator
import re
from dataclasses import dataclass

from textcnn.data.labels import find_label, label_name, listed
from textcnn.data.task import NUMERIC
from textcnn.evaluating.drift import DriftFigures
from textcnn.evaluating.evaluation import RANKS
from textcnn.evaluating.figures import Figures
from textcnn.evaluating.numeric import NumericFigures
from textcnn.model_file.manifest import Manifest

_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_BOUND = rf"(?:(old)(?:\s*([-+]\s*{_NUMBER}))?|(-?{_NUMBER}))"
_FORM = re.compile(rf"(.+?)\s*(>=|<=|>|<)\s*{_BOUND}\s*(%?)", re.DOTALL | re.IGNORECASE)
AnyFigures = Figures | NumericFigures | DriftFigures
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_AT_RANK = {
    f"{name}_{k}": (name, str(k))
    for name in ("precision_at", "recall_at", "ndcg_at")
    for k in RANKS
}
_OF_MODEL = (
    "accuracy",
    "macro_f1",
    "micro_f1",
    "calibration_error",
    "answered",
    "precision",
    "rows",
    "changed",
    *_AT_RANK,
)
_OF_LABEL = ("precision", "recall", "f1", "average_precision", "roc_auc", "support")
_OF_NUMERIC = ("spearman", "mae", "rmse", "rows", "changed")
_UNBOUNDED = ("rows", "support", "mae", "rmse")


@dataclass(frozen=True)
class Requirement:
    spelling: str
    label: str | None
    figure: str
    comparison: str
    bound: float
    is_relative: bool  # the bound is added to the old model's figure

    def failure(self, figures: AnyFigures, old_figures: AnyFigures | None) -> str | None:
        """Say why it is not met. A figure that these rows cannot give is not met either."""
        value = self._value_in(figures)
        old_value = self._value_in(old_figures) if old_figures else None
        base = old_value if self.is_relative else 0.0
        if value is None or base is None:
            return f"{self.spelling}: it needs {self._needs(figures)}"
        if _COMPARISONS[self.comparison](round(value, 12), round(base + self.bound, 12)):
            return None
        return f"{self.spelling}: it is {value:.6g}" + f", and was {base:.6g}" * self.is_relative

    def _value_in(self, figures: AnyFigures) -> float | None:
        if self.figure in _AT_RANK and isinstance(figures, Figures):
            name, k = _AT_RANK[self.figure]
            return float(getattr(figures, name)[k])
        if self.label is None:
            return getattr(figures, self.figure, None)
        of_label = figures.per_label.get(self.label) if isinstance(figures, Figures) else None
        is_measured = of_label and (of_label.support or self.figure == "support")
        return getattr(of_label, self.figure) if is_measured else None

    def _needs(self, figures: AnyFigures) -> str:
        if self.figure == "changed":
            return "--against, and texts without labels"
        if isinstance(figures, DriftFigures):
            return "rows with labels"
        return "rows with that label, and rows without"


def parse_requirement(spelling: str, manifest: Manifest, *, has_old: bool) -> Requirement:
    """Raise ValueError, with the reason, for one that no model of this kind could be judged by."""
    if not (parts := _FORM.fullmatch(spelling.strip())):
        raise ValueError(f"{spelling!r} is not like 'accuracy>=0.9'. A shell needs the quotes.")
    subject, comparison, old, difference, number, percent = parts.groups()
    if old and not has_old:
        raise ValueError(f"{spelling!r} compares with an old model. Name that with --against.")
    number = number or "".join((difference or "0").split())
    label, has_label, figure = subject.rpartition(".")
    figure = re.sub(r"[\s-]+", "_", figure.strip().lower())
    known = _OF_NUMERIC if manifest.task == NUMERIC else _OF_LABEL if has_label else _OF_MODEL
    if figure not in known or (has_label and manifest.task == NUMERIC):
        of_label = "" if has_label or manifest.task == NUMERIC else ", or LABEL.recall and the like"
        raise ValueError(f"there is no figure {subject!r}. Use {', '.join(known)}{of_label}.")
    bound = float(f"{number}e-2" if percent else number)
    if figure not in _UNBOUNDED and (abs(bound) > 1 or (old and abs(bound) == 1)):
        raise ValueError(f"{figure} is at most 1. Write {spelling.strip()}% if that is meant.")
    name = _label_named(label, manifest) if has_label else None
    return Requirement(spelling.strip(), name, figure, comparison, bound, is_relative=bool(old))


def _label_named(given: str, manifest: Manifest) -> str:
    names = list(map(label_name, manifest.labels))
    if (at := find_label(manifest.labels, given)) is None:
        raise ValueError(f"the model has no label {given!r}; it has {listed(names, most=30)}.")
    return names[at]
