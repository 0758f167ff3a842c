"""The examples' labels: tidied, checked, and turned into targets."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.labels import Label, label_finder, label_name, listed
from textcnn.data.sequences import Flags, Sequences
from textcnn.data.task import NUMERIC, SINGLE_LABEL, VALUE, Task
from textcnn.errors import InputError
from textcnn.formats.labels.numbers import is_a_number
from textcnn_training.corpus.folds import FEW_ROWS, duplicate_groups
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS, SparseTargets

MIN_ROWS = 4
MAX_LABELS = 100_000
_MOST_NUMBERS_AS_CLASSES = 20
_NUMERIC_ADVICE = "to predict a number, give --numeric"
MOST_OUTLIERS = 5  # at each end
_OUTLYING_SPANS = 3  # times the range of the other numbers
_FEWEST_TO_HAVE_OUTLIERS = 10


def count_labels(blocks: Iterable[Examples]) -> dict[Label, int]:
    """Count each label's rows. `1` and "1" are one label, in the spelling that came last."""
    spellings, rows = dict[str, Label](), Counter[str]()
    for examples in blocks:
        given = [label for row in examples.labels for label in row if examples.task != NUMERIC]
        names = list(map(label_name, given))
        spellings.update(zip(names, given, strict=True))
        rows.update(names)
    counts = dict[Label, int]()
    for name, label in spellings.items():
        counts[name if label in counts else label] = rows[name]  # to a dict, True is 1
    return counts


def read_labels(
    counts: Mapping[Label, int], *, rows: int, task: Task, known: tuple[Label, ...] = ()
) -> tuple[Label, ...]:
    """Return the known labels and then the new ones, sorted; refuse what are not labels."""
    if task == NUMERIC:
        return (VALUE,)
    find_known = label_finder(known)
    by_name = {label_name(label): label for label in counts if find_known(label) is None}
    new = list(by_name.values())
    if len({type(label) for label in (*known, *new)}) > 1:
        numbers = all(map(_is_exact_as_float, (*known, *new)))
        new = [float(label) for label in new] if numbers else list(by_name)
    labels = (*known, *sorted(new))
    if len(by_name) > max(0.9 * rows, 20):
        advice = f" or, {_NUMERIC_ADVICE}" if _are_numbers(counts, task) else ""
        raise InputError(
            f"{len(labels):,} different labels for {rows:,} rows, where labels must repeat. "
            f"Choose another --label-column{advice}."
        )
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"{len(labels):,} different labels, where the limit is {MAX_LABELS:,}. "
            "Leave out the rarest with --min-label-rows."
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


def _are_numbers(counts: Mapping[Label, int], task: Task) -> bool:
    numbers = sum(is_a_number(label_name(label)) for label in counts)
    return task == SINGLE_LABEL and numbers >= 0.9 * len(counts)


def without_labels(examples: Examples, names: frozenset[str]) -> Examples:
    """With one label a row, the rows of those labels go too."""
    if not names:
        return examples

    def stays(label: Label) -> bool:
        return label_name(label) not in names

    left = replace(
        examples,
        labels=[tuple(filter(stays, row)) for row in examples.labels],
        declared_labels=tuple(filter(stays, examples.declared_labels)),
        soft_labels=examples.soft_labels
        and [{label: row[label] for label in filter(stays, row)} for row in examples.soft_labels],
    )
    if examples.task != SINGLE_LABEL:
        return left
    return left.take(np.flatnonzero(list(map(len, left.labels))))


def _is_exact_as_float(label: Label) -> bool:
    return type(label) is float or (type(label) is int and abs(label) <= 2**53)


def without_outliers(examples: Examples, warn: Callable[[str], None]) -> Examples:
    """Bring a few numbers far beyond all others back to those, or they would swamp them."""
    if examples.task != NUMERIC or len(examples) < _FEWEST_TO_HAVE_OUTLIERS:
        return examples
    values = examples.values()
    few = min(max(len(values) // 100, 1), MOST_OUTLIERS)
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


def targets_of(
    examples: Examples, labels: tuple[Label, ...], *, denied: Flags | None = None
) -> SparseTargets:
    """Return ones, soft labels' probabilities, or numbers.

    NaN stands where a row does not say whether a label applies, if that label is `denied`: by
    default, if one of these rows denies it. One that is only ever affirmed would go to every text.
    """
    if examples.task == NUMERIC:
        return SparseTargets.of(examples.values().astype(np.float32)[:, None])
    targets = _stated_targets(examples, labels)
    if not examples.absent_is_unknown:
        return targets
    if len(labels) > MOST_DENSE_LABELS:
        raise InputError(
            f"over {MOST_DENSE_LABELS:,} labels cannot each have a value or be left open. "
            "Give each row the list of the labels that apply."
        )
    dense, known = targets.dense(), examples.known(list(map(label_name, labels)))
    if denied is None:
        denied = np.asarray((known & (dense < 0.5)).any(axis=0))
    dense[~known & denied] = np.nan
    return SparseTargets.of(dense)


def _stated_targets(examples: Examples, labels: tuple[Label, ...]) -> SparseTargets:
    soft, find = examples.soft_labels, label_finder(labels)
    rows = [tuple(filter(row.__getitem__, row)) for row in soft] if soft else examples.labels
    names = [label_name(label) for row in rows for label in row]
    columns = {name: find(name) for name in dict.fromkeys(names)}
    if unknown := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"the validation rows have labels that the model does not learn: {listed(unknown)}. "
            f"It learns {listed(list(map(label_name, labels)))}. Rename those labels, move some "
            "of their rows to the training data, or remove them."
        )
    positions = np.array([columns[name] for name in names], np.int32)
    stated = Sequences(positions, np.array(list(map(len, rows)), np.int64))
    values = (
        [value for row in soft for value in row.values() if value] if soft else [1] * len(names)
    )
    targets = SparseTargets(stated, np.array(values, np.float32), len(labels))
    if soft and examples.task == SINGLE_LABEL:
        targets.values[:] /= targets.row_sums()[targets.rows]
    return targets


def warn_about_labels(
    examples: Examples, counts: Mapping[Label, int], warn: Callable[[str], None]
) -> None:
    if examples.task == NUMERIC:
        return
    if len(counts) > _MOST_NUMBERS_AS_CLASSES and _are_numbers(counts, examples.task):
        warn(f"{len(counts):,} different numbers are taken for so many labels; {_NUMERIC_ADVICE}")
    rare = [label_name(label) for label, count in counts.items() if count <= FEW_ROWS]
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
