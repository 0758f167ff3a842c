"""The examples' labels: tidied, checked, and turned into targets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples
from textcnn.formats.numbers import is_a_number
from textcnn.labels import Label, find_label, label_name, listed
from textcnn.sequences import Floats
from textcnn.task import NUMERIC, SINGLE_LABEL, VALUE
from textcnn_training.corpus.folds import FEW_ROWS, duplicate_groups

MIN_ROWS = 4
MAX_LABELS = 2000
_MOST_NUMBERS_AS_CLASSES = 20
_NUMERIC_ADVICE = "to predict a number, give --numeric"
_MOST_OUTLIERS = 5  # at each end
_OUTLYING_SPANS = 3  # times the range of the other numbers
_FEWEST_TO_HAVE_OUTLIERS = 10


def read_labels(examples: Examples, known: tuple[Label, ...] = ()) -> tuple[Label, ...]:
    """Return the known labels and then the new ones, sorted; refuse what are not labels."""
    if examples.task == NUMERIC:
        return (VALUE,)
    given = {label_name(label): label for row in examples.labels for label in row}
    by_name = {name: label for name, label in given.items() if find_label(known, name) is None}
    new = list(by_name.values())
    if len({type(label) for label in (*known, *new)}) > 1:
        numbers = all(map(_is_exact_as_float, (*known, *new)))
        new = [float(label) for label in new] if numbers else list(by_name)
    labels = (*known, *sorted(new))
    if len(labels) > MAX_LABELS or len(by_name) > max(0.9 * len(examples), 20):
        advice = f" or, {_NUMERIC_ADVICE}" if _are_numbers(examples) else ""
        raise InputError(
            f"{len(labels):,} different labels for {len(examples):,} rows, where the limit is "
            f"{MAX_LABELS:,} and labels must repeat. Choose another --label-column{advice}."
        )
    return labels


def check_rows_suffice(examples: Examples, labels: tuple[Label, ...]) -> None:
    """For a run in which nothing else says what the labels mean."""
    if len(examples) < MIN_ROWS:
        raise InputError(f"only {len(examples)} labelled rows; training needs at least {MIN_ROWS}.")
    if examples.task == NUMERIC:
        if not np.ptp(examples.values().astype(np.float32)):
            raise InputError("all rows have the same number. Choose another --label-column.")
    elif len(labels) < 2:
        raise InputError(
            f"the rows have a single label ({listed(list(map(label_name, labels))) or 'none'}); a "
            "classifier needs two or more. Add rows with another label, or choose another "
            "--label-column."
        )


def _are_numbers(examples: Examples) -> bool:
    names = list(examples.label_counts())
    return examples.task == SINGLE_LABEL and sum(map(is_a_number, names)) >= 0.9 * len(names)


def _is_exact_as_float(label: Label) -> bool:
    return type(label) is float or (type(label) is int and abs(label) <= 2**53)


def without_outliers(examples: Examples, warn: Callable[[str], None]) -> Examples:
    """Bring a few numbers far beyond all others back to those, or they would swamp them."""
    if examples.task != NUMERIC or len(examples) < _FEWEST_TO_HAVE_OUTLIERS:
        return examples
    values = examples.values()
    few = min(max(len(values) // 100, 1), _MOST_OUTLIERS)
    low, high = np.sort(values)[[few, -1 - few]]
    reach = _OUTLYING_SPANS * (high - low)
    is_outlier = (values < low - reach) | (values > high + reach)
    if not reach or not is_outlier.any():
        return examples
    others = values[~is_outlier]
    places = [
        f"{values[at]:g} ({examples.place_of(at)})" for at in np.flatnonzero(is_outlier).tolist()
    ]
    warn(
        f"far outside the other numbers, {others.min():g} to {others.max():g}, and so learned as "
        f"the nearest of those: {'; '.join(places)}"
    )
    capped = np.clip(values, others.min(), others.max())
    return replace(examples, labels=[(value,) for value in capped.tolist()])


def targets_of(examples: Examples, labels: tuple[Label, ...]) -> Floats:
    """Return [rows, labels]: ones and zeros, soft labels' probabilities, or numbers.

    NaN stands where a row does not say whether a label applies.
    """
    if examples.task == NUMERIC:
        return examples.values().astype(np.float32)[:, None]
    rows = examples.soft_labels or [dict.fromkeys(given, 1.0) for given in examples.labels]
    names = dict.fromkeys(label_name(label) for row in rows for label in row if row[label])
    columns = {name: find_label(labels, name) for name in names}
    if unknown := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"the validation rows have labels that the model does not learn: {listed(unknown)}. "
            f"It learns {listed(list(map(label_name, labels)))}. Rename those labels, move some "
            "of their rows to the training data, or remove them."
        )
    targets = np.zeros((len(examples), len(labels)), np.float32)
    for row, given in enumerate(rows):
        for label in filter(given.__getitem__, given):
            targets[row, columns[label_name(label)]] = given[label]
    if examples.soft_labels and examples.task == SINGLE_LABEL:
        targets /= targets.sum(axis=1, keepdims=True)
    if examples.absent_is_unknown:
        known = examples.known(list(map(label_name, labels)))
        # A label that is only ever affirmed would be given to every text.
        is_ever_denied = (known & (targets < 0.5)).any(axis=0)
        targets[~known & is_ever_denied] = np.nan
    return targets


def warn_about_labels(examples: Examples, warn: Callable[[str], None]) -> None:
    if examples.task == NUMERIC:
        return
    counts = examples.label_counts()
    if len(counts) > _MOST_NUMBERS_AS_CLASSES and _are_numbers(examples):
        warn(f"{len(counts):,} different numbers are taken for so many labels; {_NUMERIC_ADVICE}")
    rare = [name for name, count in counts.items() if count <= FEW_ROWS]
    if rare and max(counts.values()) > 2 * FEW_ROWS:
        warn(f"labels with only one or two rows will rarely be predicted: {listed(rare)}")
    if examples.weights or examples.absent_is_unknown:  # a text is then meant to come again
        return
    if conflicts := [examples.texts[row][:60] for row, *_ in conflicting_duplicates(examples)]:
        warn(f"{len(conflicts)} text(s) have conflicting labels, such as {listed(conflicts[:3])}")


def conflicting_duplicates(examples: Examples) -> list[list[int]]:
    """Group the rows of each text that has different labels on different rows."""
    return [
        group
        for group in duplicate_groups(examples.texts)
        if len({frozenset(map(label_name, examples.labels[row])) for row in group}) > 1
    ]
