"""An estimator's `X`, `y` and `sample_weight`, as examples."""

from dataclasses import replace
from typing import Any

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples
from textcnn.formats.label_shapes import read_label_column
from textcnn.formats.numbers import LARGEST
from textcnn.formats.options import ReadOptions
from textcnn.labels import Label, is_multi_hot
from textcnn.sequences import Doubles
from textcnn.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL
from textcnn.texts import as_list


def one_column(values: Any) -> Any:
    """Accept the [rows, 1] table that a ColumnTransformer hands on."""
    return np.asarray(values)[:, 0] if getattr(values, "shape", ())[1:] == (1,) else values


def labelled_examples(texts: list[str], y: Any) -> Examples:
    """The labels of a matrix of zeros and ones are its column numbers."""
    y = one_column(y)
    is_matrix = getattr(y, "ndim", 1) == 2
    values = (
        np.asarray(y.toarray() if hasattr(y, "toarray") else y).tolist()
        if is_matrix
        else as_list(y, "labels")
    )
    if len(values) != len(texts):
        raise InputError(f"{len(texts):,} texts, but {len(values):,} labels.")
    if values and all(isinstance(value, dict) for value in values):
        return _soft_examples(texts, values)
    values = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
    if all(isinstance(value, list | tuple) for value in values) and is_multi_hot(values):
        labels: list[tuple[Label, ...]] = [
            tuple(np.flatnonzero(flags).tolist()) for flags in values
        ]
        return Examples(texts, labels, MULTI_LABEL, declared_labels=tuple(range(len(values[0]))))
    if is_matrix:
        raise InputError("a two-dimensional y must hold only 0 and 1, a column for each label.")
    are_lists = [isinstance(value, list | tuple | set) for value in values]
    labels = [
        tuple(_label(each, position) for each in (value if is_list else [value]))
        for position, (value, is_list) in enumerate(zip(values, are_lists, strict=True))
    ]
    return Examples(texts, labels, MULTI_LABEL if any(are_lists) else SINGLE_LABEL)


def _label(value: Any, position: int) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, Label) or value != value:
        raise InputError(
            f"the label at position {position} is {value!r:.40}, not a string or a number. "
            "Drop unlabelled rows first."
        )
    return value


def _soft_examples(texts: list[str], objects: list[Any]) -> Examples:
    column = read_label_column(objects, ReadOptions())
    if None in column.rows:
        position = column.rows.index(None)
        raise InputError(f"y at position {position} needs a probability from 0 to 1 for a label.")
    return Examples(
        texts,
        [row or () for row in column.rows],
        column.task,
        declared_labels=tuple(sorted(column.declared, key=lambda each: (type(each) is str, each))),
        soft_labels=column.probabilities,
    )


def numeric_examples(texts: list[str], y: Any) -> Examples:
    values = _numbers(one_column(y), "y", rows=len(texts))
    return Examples(texts, [(value,) for value in values.tolist()], NUMERIC)


def weighted(examples: Examples, sample_weight: Any) -> Examples:
    """A row whose weight is 0 is as good as absent."""
    if sample_weight is None:
        return examples
    weights = _numbers(sample_weight, "sample_weight", rows=len(examples))
    if (weights < 0).any():
        raise InputError(f"sample_weight is negative at position {weights.argmin()}.")
    return replace(examples, weights=weights.tolist()).take(np.flatnonzero(weights))


def _numbers(values: Any, name: str, *, rows: int) -> Doubles:
    try:
        numbers = np.asarray(as_list(values, name), np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers ({error}).") from error
    if numbers.shape != (rows,):
        raise InputError(f"{rows:,} texts, but {name} has the shape {numbers.shape}.")
    if len(unusable := np.flatnonzero(~(np.abs(numbers) <= LARGEST))):
        raise InputError(
            f"{name} at position {unusable[0]} is {numbers[unusable[0]]}, not a number up to "
            f"{LARGEST:g}. Drop such rows first."
        )
    return numbers
