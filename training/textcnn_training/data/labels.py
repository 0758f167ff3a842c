"""The examples' labels: tidied, checked, and turned into targets."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples
from textcnn.formats.numbers import read_numbers
from textcnn.labels import Label, find_label, label_name, loose_name
from textcnn.model_file.manifest import Manifest
from textcnn.sequences import Floats
from textcnn.task import NUMERIC, SINGLE_LABEL, VALUE
from textcnn_training.data.splitting import FEW_ROWS, duplicate_groups

MIN_ROWS = 4
MAX_LABELS = 2000
_MOST_NUMBERS_AS_CLASSES = 20
_NUMERIC_ADVICE = "to predict a number, give --numeric"


def read_labels(examples: Examples, known: tuple[Label, ...] = ()) -> tuple[Label, ...]:
    """Return the known labels and then the new ones, sorted; refuse data that cannot train."""
    if len(examples) < MIN_ROWS:
        raise InputError(f"only {len(examples)} labelled rows; training needs at least {MIN_ROWS}.")
    if examples.task == NUMERIC:
        if not np.ptp(examples.values().astype(np.float32)):
            raise InputError("all rows have the same number. Choose another --label-column.")
        return (VALUE,)
    by_name = {label_name(label): label for row in examples.labels for label in row}
    for label in known:
        by_name.pop(label_name(label), None)
    new = list(by_name.values())
    if len({type(label) for label in (*known, *new)}) > 1:
        numbers = all(map(_is_exact_as_float, (*known, *new)))
        new = [float(label) for label in new] if numbers else list(by_name)
    labels = (*known, *sorted(new))
    if len(labels) < 2:
        raise InputError(
            f"the rows have a single label ({_listed(list(by_name)) or 'none'}); a classifier "
            "needs two or more. Add rows with another label, or choose another --label-column."
        )
    if len(labels) > MAX_LABELS or len(by_name) > max(0.9 * len(examples), 20):
        advice = f" or, {_NUMERIC_ADVICE}" if _are_numbers(examples) else ""
        raise InputError(
            f"{len(by_name):,} different labels in {len(examples):,} rows, where the limit is "
            f"{MAX_LABELS:,} and labels must repeat. Choose another --label-column{advice}."
        )
    return labels


def _are_numbers(examples: Examples) -> bool:
    names = list(examples.label_counts())
    return examples.task == SINGLE_LABEL and len(read_numbers(names).reasons) <= len(names) / 10


def _is_exact_as_float(label: Label) -> bool:
    return type(label) is float or (type(label) is int and abs(label) <= 2**53)


def targets_of(examples: Examples, labels: tuple[Label, ...]) -> Floats:
    """Return a [rows, labels] array: ones and zeros, soft labels' probabilities, or numbers."""
    if examples.task == NUMERIC:
        return examples.values().astype(np.float32)[:, None]
    rows = examples.soft_labels or [dict.fromkeys(given, 1.0) for given in examples.labels]
    names = dict.fromkeys(label_name(label) for row in rows for label in row if row[label])
    columns = {name: find_label(labels, name) for name in names}
    if unknown := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"the validation rows have labels that the model does not learn: {_listed(unknown)}. "
            f"It learns {_listed(list(map(label_name, labels)))}. Rename those labels, move some "
            "of their rows to the training data, or remove them."
        )
    targets = np.zeros((len(examples), len(labels)), np.float32)
    for row, given in enumerate(rows):
        for label in filter(given.__getitem__, given):
            targets[row, columns[label_name(label)]] = given[label]
    if examples.soft_labels and examples.task == SINGLE_LABEL:
        targets /= targets.sum(axis=1, keepdims=True)
    return targets


def warn_about_labels(examples: Examples, warn: Callable[[str], None]) -> None:
    counts = examples.label_counts()
    if len(counts) > _MOST_NUMBERS_AS_CLASSES and _are_numbers(examples):
        warn(f"{len(counts):,} different numbers are taken for so many labels; {_NUMERIC_ADVICE}")
    spellings = defaultdict(list)
    for name in counts:
        spellings[loose_name(name).rstrip(".")].append(name)
    for names in spellings.values():
        if len(names) > 1:
            warn(
                f"labels {_listed(names)} differ only in letter case or form, "
                "and train as separate labels"
            )
    rare = [name for name, count in counts.items() if count <= FEW_ROWS]
    if rare and max(counts.values()) > 2 * FEW_ROWS:
        warn(f"labels with only one or two rows will rarely be predicted: {_listed(rare)}")
    if conflicts := [examples.texts[row][:60] for row, *_ in conflicting_duplicates(examples)]:
        warn(f"{len(conflicts)} text(s) have conflicting labels, such as {_listed(conflicts[:3])}")


def conflicting_duplicates(examples: Examples) -> list[list[int]]:
    """Group the rows of each text that has different labels on different rows."""
    return [
        group
        for group in duplicate_groups(examples.texts)
        if len({frozenset(map(label_name, examples.labels[row])) for row in group}) > 1
    ]


def check_continuation(examples: Examples, old: Manifest, warn: Callable[[str], None]) -> None:
    """Compare the examples with the checkpoint that training goes on from."""
    if examples.task != old.task:
        raise InputError(
            f"the checkpoint is {old.task.name}, and these rows are not. "
            "Train afresh, without --from."
        )
    absent = set(map(label_name, old.labels)) - examples.label_counts().keys()
    if absent and old.task != NUMERIC:
        warn(
            f"{len(absent)} of the checkpoint's labels have no rows here and will fade; "
            "add some of their old rows"
        )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:10]) + (", …" if len(names) > 10 else "")
