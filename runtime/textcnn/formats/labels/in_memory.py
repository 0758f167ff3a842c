"""A program's labels, numbers and weights, as examples."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from textcnn.data.examples import Examples, Places
from textcnn.data.labels import Label, are_by_position
from textcnn.data.sequences import Doubles
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL
from textcnn.data.texts import as_list, list_with_nulls
from textcnn.errors import InputError
from textcnn.formats.labels.numbers import LARGEST
from textcnn.formats.labels.shapes import survey_labels
from textcnn.formats.options import ReadOptions


def one_column(values: Any) -> Any:
    """Accept the [rows, 1] table that a ColumnTransformer hands on."""
    return np.asarray(values)[:, 0] if getattr(values, "shape", ())[1:] == (1,) else values


def examples_in_memory(
    texts: list[str], y: Any, sample_weight: Any = None, *, numeric: bool
) -> tuple[Examples, list[str]]:
    """Also return the unlabelled texts: those whose label is None or NaN, and all without `y`."""
    values = [None] * len(texts) if y is None else _label_values(y, rows=len(texts))
    labelled = [at for at, value in enumerate(values) if not _is_missing(value)]
    unlabeled = [text for text, value in zip(texts, values, strict=True) if _is_missing(value)]
    read = _numeric_examples if numeric else _labelled_examples
    examples = read([texts[at] for at in labelled], [values[at] for at in labelled])
    examples = replace(examples, places=Places.in_file("", list(labelled)))
    if sample_weight is not None:
        weights = _weights(sample_weight, rows=len(texts))[labelled]
        # A row whose weight is 0 is as good as absent.
        examples = replace(examples, weights=weights.tolist()).take(np.flatnonzero(weights))
    return examples, unlabeled


def true_examples(texts: list[str], y: Any, classes: Sequence[Label]) -> Examples:
    return with_classes(_labelled_examples(texts, _label_values(y, rows=len(texts))), classes)


def with_classes(examples: Examples, classes: Sequence[Label]) -> Examples:
    """A matrix of zeros and ones has a column for each of a model's classes."""
    columns = examples.declared_labels
    if not columns or columns != tuple(range(len(columns))) or examples.soft_labels:
        return examples
    if len(columns) != len(classes):
        raise InputError(f"y has {len(columns)} columns, for {len(classes)} labels.")
    return examples.renamed(dict(zip(columns, classes, strict=True)))


def _label_values(y: Any, *, rows: int) -> list[Any]:
    y = one_column(y)
    if getattr(y, "ndim", 1) == 2:
        values = np.asarray(y.toarray() if hasattr(y, "toarray") else y).tolist()
        if not np.isin(values, [0, 1]).all():
            raise InputError("a two-dimensional y must hold only 0 and 1, a column for each label.")
    else:
        values = list_with_nulls(y, "labels")
    if len(values) != rows:
        raise InputError(f"{rows:,} texts, but {len(values):,} labels.")
    return list(values)


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))


def _labelled_examples(texts: list[str], values: list[Any]) -> Examples:
    """The labels of rows of zeros and ones are their column numbers."""
    if values and all(isinstance(value, dict) for value in values):
        return _soft_examples(texts, values)
    values = [value.tolist() if isinstance(value, np.ndarray) else value for value in values]
    if all(isinstance(value, list | tuple) for value in values) and are_by_position(values):
        if not np.isin(values, [0, 1]).all():
            return _soft_examples(texts, [dict(enumerate(value)) for value in values])
        labels: list[tuple[Label, ...]] = [
            tuple(np.flatnonzero(flags).tolist()) for flags in values
        ]
        return Examples(texts, labels, MULTI_LABEL, declared_labels=tuple(range(len(values[0]))))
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
            f"the label at position {position} is {value!r:.40}, not a string or a number."
        )
    return value


def _soft_examples(texts: list[str], objects: list[Any]) -> Examples:
    shape, rows = survey_labels(lambda: zip(objects, repeat(1)), ReadOptions()), []
    for position, values in enumerate(objects):
        with suppress(ValueError):
            rows.append(shape.read(values))
        if len(rows) == position or rows[-1].labels is None:
            raise InputError(
                f"y at position {position} needs a probability from 0 to 1 for a label."
            )
    return Examples(
        texts,
        [row.labels or () for row in rows],
        shape.task,
        declared_labels=tuple(sorted(shape.declared, key=lambda each: (type(each) is str, each))),
        soft_labels=[row.values for row in rows] if shape.keeps_values else None,
        absent_is_unknown=shape.absent_is_unknown,
    )


def _numeric_examples(texts: list[str], values: list[Any]) -> Examples:
    numbers = _numbers(values, "y", rows=len(texts))
    return Examples(texts, [(number,) for number in numbers.tolist()], NUMERIC)


def _weights(sample_weight: Any, *, rows: int) -> Doubles:
    weights = _numbers(sample_weight, "sample_weight", rows=rows)
    if (weights < 0).any():
        raise InputError(f"sample_weight is negative at position {weights.argmin()}.")
    return weights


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
