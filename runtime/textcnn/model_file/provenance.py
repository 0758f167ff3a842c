"""The parts of a manifest that say how a model was made. None of them decides an answer."""

from dataclasses import dataclass
from typing import Any, Literal

UNSURE_SHARE = 0.1


@dataclass(frozen=True)
class Training:
    rows: int
    unlabeled_rows: int
    seed: int
    balanced: bool
    continued: bool
    encoder: str | None


@dataclass(frozen=True)
class StageRecord:
    """One stretch of training, with the settings that it really had."""

    name: str
    epochs: int
    kept: bool  # if not, the model has the weights of an earlier stage
    settings: dict[str, Any]
    teachers: dict[str, Any]  # each one's share of the blend


@dataclass(frozen=True)
class Epoch:
    epoch: int
    train_loss: float
    valid_loss: float
    valid_accuracy: float | None = None  # a numeric model has none


@dataclass(frozen=True)
class TargetPrecision:
    """What `--target-precision` found. Out of reach, `precision` is the best that there was."""

    target: float
    rows: int
    reached: bool
    precision: float
    threshold: float | None = None
    answered: float | None = None
    interval: tuple[float, ...] | None = None  # of `precision`, at 95%


@dataclass(frozen=True)
class Validation:
    """Figures on rows that were held out. A numeric model has the last three for the others."""

    rows: int
    accuracy: float | None = None
    micro_f1: float | None = None
    macro_f1: float | None = None
    calibration_error: float | None = None
    target_precision: TargetPrecision | None = None
    baseline_accuracy: float | None = None  # of always giving the commonest answer
    precision_at_1: float | None = None  # with thousands of labels, several a row
    unsure_below: float | None = None  # UNSURE_SHARE of the rows had their best score under it
    folds: int | None = None  # if they come from cross-validation
    spearman: float | None = None
    mae: float | None = None
    rmse: float | None = None


@dataclass(frozen=True)
class Taught:
    """Who labelled the texts. The figures are shares of rows or, for numbers, Spearman's."""

    name: str
    held_out_texts: int
    agreement: float  # of the model with the teacher
    on_validation: float | None = None  # of the teacher with the user's labels


@dataclass(frozen=True)
class Parity:
    texts: int
    tolerance: float
    max_difference: float
    cases: dict[str, float]  # the worst difference in each


@dataclass(frozen=True)
class Search:
    """How the best five from the tokens' shortlists compared with those among all labels."""

    approximate: bool  # if not, they compared badly, and the file has no shortlists
    texts: int
    agreement: float  # the share of the best five that were found
    score_error: float  # the mean difference between the scores in the same place


@dataclass(frozen=True)
class Promise:
    """What `textcnn threshold` showed for the stored threshold, on a random sample of rows.

    Agreement is the share of all texts that end with the file's answer, when those without a
    label are handed on. Precision is that share among the texts that the model answers.
    """

    figure: Literal["agreement", "precision"]
    share: float
    confidence: float
    rows: int
    answered: float
    bound: float  # the lowest share that those rows allow, at that confidence
