"""Labelled texts in memory: their labels tidied and checked, and a validation split."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.errors import InputError
from textcnn.labels import Label, find_label, label_name, loose_name
from textcnn.sequences import Floats, Indices
from textcnn.words import normalize

MIN_ROWS = 10
MAX_LABELS = 2000
_VALID_SHARE = 0.1
_MOST_VALID_ROWS = 2000
_FEW_ROWS = 2


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    labels: list[tuple[Label, ...]]  # one a row, unless `multi_label`
    multi_label: bool = False

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Indices) -> "Examples":
        texts, labels = [self.texts[at] for at in rows], [self.labels[at] for at in rows]
        return Examples(texts, labels, self.multi_label)

    def label_counts(self) -> Counter[str]:
        return Counter(label_name(label) for row in self.labels for label in row)

    def targets(self, labels: tuple[Label, ...]) -> Floats:
        """Return a [rows, labels] array of ones and zeros."""
        columns = {name: find_label(labels, name) for name in self.label_counts()}
        if unknown := [name for name, column in columns.items() if column is None]:
            raise InputError(
                f"the validation rows have labels that no training row has: {_listed(unknown)}. "
                "Move some of those rows to the training data, or remove them."
            )
        targets = np.zeros((len(self), len(labels)), np.float32)
        for row, given in enumerate(self.labels):
            for label in given:
                targets[row, columns[label_name(label)]] = 1
        return targets


def label_set(examples: Examples, known: tuple[Label, ...] = ()) -> tuple[Label, ...]:
    """Return the known labels and then the new ones, sorted; refuse data that cannot train."""
    by_name = {label_name(label): label for row in examples.labels for label in row}
    for label in known:
        by_name.pop(label_name(label), None)
    new = list(by_name.values())
    if len({type(label) for label in (*known, *new)}) > 1:
        numbers = all(type(label) in (int, float) for label in (*known, *new))
        new = [float(label) for label in new] if numbers else list(by_name)
    labels = (*known, *sorted(new))
    if len(examples) < MIN_ROWS:
        raise InputError(f"only {len(examples)} labelled rows; training needs at least {MIN_ROWS}.")
    if len(labels) < 2:
        raise InputError(
            f"the rows have a single label ({_listed(list(by_name)) or 'none'}); "
            "a classifier needs "
            "two or more. Add rows with another label, or choose another --label-column."
        )
    if len(labels) > MAX_LABELS or len(by_name) > max(0.9 * len(examples), 20):
        raise InputError(
            f"{len(by_name):,} different labels in {len(examples):,} rows, where the limit is "
            f"{MAX_LABELS:,} and labels must repeat. Choose another --label-column."
        )
    return labels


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
    if rare := [name for name, count in counts.items() if count <= _FEW_ROWS]:
        warn(f"labels with only one or two rows will rarely be predicted: {_listed(rare)}")
    conflicts = [
        examples.texts[group[0]][:60]
        for group in duplicate_groups(examples.texts)
        if len({frozenset(map(label_name, examples.labels[row])) for row in group}) > 1
    ]
    if conflicts:
        warn(f"{len(conflicts)} text(s) have conflicting labels, such as {_listed(conflicts[:3])}")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:10]) + (", …" if len(names) > 10 else "")


def text_key(text: str) -> str:
    """Texts that differ only in letter case or spacing are duplicates."""
    return " ".join(normalize(text, lowercase=True).split())


def duplicate_groups(texts: list[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for row, text in enumerate(texts):
        groups[text_key(text)].append(row)
    return list(groups.values())


def deal_folds(examples: Examples, folds: int, random: np.random.Generator) -> Indices:
    """Give each row a fold, evenly within each label, with duplicates together.

    Labels with too few texts to spare one get -1: they are always trained on.
    """
    counts = examples.label_counts()
    strata = defaultdict(list)
    for group in duplicate_groups(examples.texts):
        names = map(label_name, examples.labels[group[0]])
        strata[min(names, key=counts.__getitem__, default="")].append(group)
    fold_of, dealt = np.full(len(examples), -1), 0
    for _, groups in sorted(strata.items()):
        if len(groups) > _FEW_ROWS:
            for at in random.permutation(len(groups)):
                fold_of[groups[at]] = dealt % folds
                dealt += 1
    return fold_of


def split_validation(examples: Examples, random: np.random.Generator) -> tuple[Examples, Examples]:
    folds = round(max(1 / _VALID_SHARE, len(examples) / _MOST_VALID_ROWS))
    held_out = deal_folds(examples, folds, random) == 0
    if not held_out.any():
        raise InputError(
            "too few different texts to hold some out for validation: "
            "at least one label needs three. Add rows, or give --valid."
        )
    return examples.take(np.flatnonzero(~held_out)), examples.take(np.flatnonzero(held_out))
