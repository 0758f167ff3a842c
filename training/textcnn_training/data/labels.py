"""The examples' labels: tidied, checked, and turned into targets."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples
from textcnn.labels import Label, find_label, label_name, loose_name
from textcnn.model_file.manifest import Manifest
from textcnn.sequences import Floats
from textcnn_training.data.splitting import FEW_ROWS, duplicate_groups

MIN_ROWS = 10
MAX_LABELS = 2000


def read_labels(examples: Examples, known: tuple[Label, ...] = ()) -> tuple[Label, ...]:
    """Return the known labels and then the new ones, sorted; refuse data that cannot train."""
    by_name = {label_name(label): label for row in examples.labels for label in row}
    for label in known:
        by_name.pop(label_name(label), None)
    new = list(by_name.values())
    if len({type(label) for label in (*known, *new)}) > 1:
        numbers = all(map(_is_exact_as_float, (*known, *new)))
        new = [float(label) for label in new] if numbers else list(by_name)
    labels = (*known, *sorted(new))
    if len(examples) < MIN_ROWS:
        raise InputError(f"only {len(examples)} labelled rows; training needs at least {MIN_ROWS}.")
    if len(labels) < 2:
        raise InputError(
            f"the rows have a single label ({_listed(list(by_name)) or 'none'}); a classifier "
            "needs two or more. Add rows with another label, or choose another --label-column."
        )
    if len(labels) > MAX_LABELS or len(by_name) > max(0.9 * len(examples), 20):
        raise InputError(
            f"{len(by_name):,} different labels in {len(examples):,} rows, where the limit is "
            f"{MAX_LABELS:,} and labels must repeat. Choose another --label-column."
        )
    return labels


def _is_exact_as_float(label: Label) -> bool:
    return type(label) is float or (type(label) is int and abs(label) <= 2**53)


def targets_of(examples: Examples, labels: tuple[Label, ...]) -> Floats:
    """Return a [rows, labels] array of ones and zeros."""
    columns = {name: find_label(labels, name) for name in examples.label_counts()}
    if unknown := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"the validation rows have labels that no training row has: {_listed(unknown)}. "
            "Move some of those rows to the training data, or remove them."
        )
    targets = np.zeros((len(examples), len(labels)), np.float32)
    for row, given in enumerate(examples.labels):
        for label in given:
            targets[row, columns[label_name(label)]] = 1
    return targets


def warn_about_labels(examples: Examples, warn: Callable[[str], None]) -> None:
    counts = examples.label_counts()
    spellings = defaultdict(list)
    for name in counts:
        spellings[loose_name(name).rstrip(".")].append(name)
    for names in spellings.values():
        if len(names) > 1:
            warn(
                f"labels {_listed(names)} differ only in letter case or form, "
                "and train as separate labels"
            )
    if rare := [name for name, count in counts.items() if count <= FEW_ROWS]:
        warn(f"labels with only one or two rows will rarely be predicted: {_listed(rare)}")
    conflicts = [
        examples.texts[group[0]][:60]
        for group in duplicate_groups(examples.texts)
        if len({frozenset(map(label_name, examples.labels[row])) for row in group}) > 1
    ]
    if conflicts:
        warn(f"{len(conflicts)} text(s) have conflicting labels, such as {_listed(conflicts[:3])}")


def check_continuation(examples: Examples, old: Manifest, warn: Callable[[str], None]) -> None:
    """Compare the examples with the checkpoint that training goes on from."""
    if examples.task != old.task:
        raise InputError(
            f"the checkpoint is {old.task.name}, and these rows are not. "
            "Train afresh, without --from."
        )
    if absent := set(map(label_name, old.labels)) - examples.label_counts().keys():
        warn(
            f"{len(absent)} of the checkpoint's labels have no rows here and will fade; "
            "add some of their old rows"
        )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:10]) + (", …" if len(names) > 10 else "")
