"""The parts of a manifest that say how a model was made. None of them decides an answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Training:
    rows: int
    unlabeled_rows: int
    seed: int
    balanced: bool
    continued: bool
    encoder: str | None


@dataclass(frozen=True)
class Epoch:
    epoch: int
    train_loss: float
    valid_loss: float
    valid_accuracy: float


@dataclass(frozen=True)
class TargetPrecision:
    """What `--target-precision` found. Out of reach, `precision` is the best that there was."""

    target: float
    rows: int
    reached: bool
    precision: float
    threshold: float | None = None
    answered: float | None = None


@dataclass(frozen=True)
class Validation:
    rows: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    calibration_error: float
    target_precision: TargetPrecision | None = None


@dataclass(frozen=True)
class Parity:
    texts: int
    tolerance: float
    max_difference: float
    cases: dict[str, float]  # the worst difference in each
