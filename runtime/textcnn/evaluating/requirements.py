"""Conditions on a model's figures, such as `offensive.recall>=0.8`, for a release gate."""

import operator
import re
from dataclasses import dataclass

from textcnn.data.labels import find_label, label_name, listed
from textcnn.data.task import NUMERIC
from textcnn.evaluating.evaluation import RANKS
from textcnn.evaluating.figures import Figures
from textcnn.evaluating.numeric import NumericFigures
from textcnn.model_file.manifest import Manifest

_FORM = re.compile(r"(.+?)\s*(>=|<=|>|<)\s*(-?(?:\d+\.?\d*|\.\d+))\s*(%?)", re.DOTALL)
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
    *_AT_RANK,
)
_OF_LABEL = ("precision", "recall", "f1", "average_precision", "roc_auc", "support")
_OF_NUMERIC = ("spearman", "mae", "rmse", "rows")
_UNBOUNDED = ("rows", "support", "mae", "rmse")


@dataclass(frozen=True)
class Requirement:
    spelling: str
    label: str | None
    figure: str
    comparison: str
    bound: float

    def failure(self, figures: Figures | NumericFigures) -> str | None:
        """Say why it is not met. A figure that these rows cannot give is not met either."""
        value = getattr(figures, self.figure, None)
        if self.figure in _AT_RANK:
            name, k = _AT_RANK[self.figure]
            value = getattr(figures, name)[k]
        if self.label is not None and isinstance(figures, Figures):
            of_label = figures.per_label[self.label]
            is_measured = of_label.support or self.figure == "support"
            value = getattr(of_label, self.figure) if is_measured else None
        if value is None:
            return f"{self.spelling}: it needs rows with that label, and rows without"
        is_met = _COMPARISONS[self.comparison](value, self.bound)
        return None if is_met else f"{self.spelling}: it is {value:.6g}"


def parse_requirement(spelling: str, manifest: Manifest) -> Requirement:
    """Raise ValueError, with the reason, for one that no model of this kind could be judged by."""
    if not (parts := _FORM.fullmatch(spelling.strip())):
        raise ValueError(f"{spelling!r} is not like 'accuracy>=0.9'. A shell needs the quotes.")
    subject, comparison, number, percent = parts.groups()
    label, has_label, figure = subject.rpartition(".")
    figure = re.sub(r"[\s-]+", "_", figure.strip().lower())
    known = _OF_NUMERIC if manifest.task == NUMERIC else _OF_LABEL if has_label else _OF_MODEL
    if figure not in known or (has_label and manifest.task == NUMERIC):
        of_label = "" if has_label or manifest.task == NUMERIC else ", or LABEL.recall and the like"
        raise ValueError(f"there is no figure {subject!r}. Use {', '.join(known)}{of_label}.")
    bound = float(f"{number}e-2" if percent else number)
    if figure not in _UNBOUNDED and abs(bound) > 1:
        raise ValueError(f"{figure} is at most 1. Write {spelling.strip()}% if that is meant.")
    name = _label_named(label, manifest) if has_label else None
    return Requirement(spelling.strip(), name, figure, comparison, bound)


def _label_named(given: str, manifest: Manifest) -> str:
    names = list(map(label_name, manifest.labels))
    if (at := find_label(manifest.labels, given)) is None:
        raise ValueError(f"the model has no label {given!r}; it has {listed(names, most=30)}.")
    return names[at]
