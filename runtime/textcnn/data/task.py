"""The kinds of task, which say how logits become scores."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from textcnn.errors import InputError

# An open softmax has one more logit, 0, which stands for "none of these".
Activation = Literal["identity", "softmax", "sigmoid", "open softmax"]  # in kernel.h's order


@dataclass(frozen=True)
class Task:
    name: ClassVar[str]  # as the manifest spells it
    activation: ClassVar[Activation]


class SingleLabel(Task):
    name = "single-label"
    activation = "softmax"


class MultiLabel(Task):
    name = "multi-label"
    activation = "sigmoid"


class Numeric(Task):
    """One output, whose score is the predicted number itself."""

    name = "numeric"
    activation = "identity"


def has_no_labels() -> InputError:
    return InputError("this model predicts a number, and has no labels or scores. Use predict.")


SINGLE_LABEL, MULTI_LABEL, NUMERIC = SingleLabel(), MultiLabel(), Numeric()
TASKS = {task.name: task for task in (SINGLE_LABEL, MULTI_LABEL, NUMERIC)}
VALUE = "value"  # a numeric model's one output, wherever a label's name would stand
