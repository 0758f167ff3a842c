"""Holding rows out, evenly by label, with duplicates on one side."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples
from textcnn.labels import label_name
from textcnn.sequences import Indices
from textcnn.task import MULTI_LABEL, NUMERIC
from textcnn.tokenizing.words import normalize
from textcnn_training.progress import phase

FEW_ROWS = 2  # a label with no more cannot spare one
FOLDS = 5
_VALID_SHARE = 0.1
_MOST_VALID_ROWS = 2000
# A file is small if its held-out tenth would be under 100 rows, or under two for each label.
_SMALL_FILE, _SMALL_LABEL, _LARGEST_SMALL_FILE = 1000, 20, 3000
_NUMERIC_STRATA = 10


@dataclass(frozen=True)
class Split:
    train: Examples
    valid: Examples


def text_key(text: str) -> str:
    """Texts that differ only in letter case or spacing are duplicates."""
    return " ".join(normalize(text, lowercase=True).split())


def unseen_texts(texts: list[str], examples: Examples) -> list[str]:
    """Leave out the examples' own texts, which would otherwise be judged after being taught."""
    seen = set(map(text_key, examples.texts)) if texts else set()
    return [text for text in texts if text_key(text) not in seen]


def duplicate_groups(texts: list[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for row, text in enumerate(texts):
        groups[text_key(text)].append(row)
    return list(groups.values())


def is_small(examples: Examples) -> bool:
    labels = 1 if examples.task == NUMERIC else len(examples.label_counts())
    return len(examples) < min(max(_SMALL_LABEL * labels, _SMALL_FILE), _LARGEST_SMALL_FILE)


@phase("splitting the rows")
def deal_folds(
    examples: Examples, folds: int, random: np.random.Generator, *, too_few: int = FEW_ROWS
) -> Indices:
    """Give each row a fold, evenly within each label, with duplicates together.

    Labels with `too_few` texts to spare one get -1: they are always trained on.
    """
    fold_of, dealt = np.full(len(examples), -1), 0
    for groups in _strata(examples):
        if len(groups) > too_few:
            for at in random.permutation(len(groups)):
                fold_of[groups[at]] = dealt % folds
                dealt += 1
    return fold_of


def _strata(examples: Examples) -> list[list[list[int]]]:
    """Sort the groups of duplicates by their rarest label, or into ranges of their numbers."""
    groups = duplicate_groups(examples.texts)
    if examples.task == NUMERIC:
        groups.sort(key=lambda group: examples.labels[group[0]])
        count = np.clip(len(groups) // (2 * FOLDS), 1, _NUMERIC_STRATA)
        return [[groups[at] for at in part] for part in np.array_split(range(len(groups)), count)]
    counts, strata = examples.label_counts(), defaultdict(list)
    for group in groups:
        names = map(label_name, examples.labels[group[0]])
        strata[min(names, key=counts.__getitem__, default="")].append(group)
    return [strata[name] for name in sorted(strata)]


def cross_validation_folds(examples: Examples, random: np.random.Generator) -> Indices:
    fold_of = deal_folds(examples, FOLDS, random, too_few=1)
    if fold_of.max() < 0:
        raise InputError(
            "no label has two different texts, so nothing can be held out. "
            "Add rows, or train from the labels' names with --labels."
        )
    return fold_of


def split_examples(examples: Examples, random: np.random.Generator) -> Split:
    held_out = deal_folds(examples, _parts(len(examples)), random) == 0
    if not held_out.any():
        raise InputError(
            "too few different texts to hold some out for validation: "
            "at least one label needs three. Add rows, or give --valid."
        )
    return Split(examples.take(np.flatnonzero(~held_out)), examples.take(np.flatnonzero(held_out)))


def split_texts(texts: list[str], random: np.random.Generator) -> tuple[Indices, Indices]:
    """Return the positions of unlabelled texts to train on, and of those to hold out."""
    held_out = deal_folds(Examples(texts, [()] * len(texts)), _parts(len(texts)), random) == 0
    if not held_out.any():
        raise InputError("the texts are nearly all the same. Choose another --text-column.")
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _parts(rows: int) -> int:
    return round(max(1 / _VALID_SHARE, rows / _MOST_VALID_ROWS))


def check_given_split(split: Split, warn: Callable[[str], None]) -> None:
    if split.valid.task == MULTI_LABEL != split.train.task:
        raise InputError(
            "the validation rows have lists of labels, and the training rows one each. "
            "Make them alike."
        )
    trained_on = set(map(text_key, split.train.texts))
    if shared := sum(text_key(text) in trained_on for text in split.valid.texts):
        warn(
            f"{shared:,} validation text(s) are also training texts, which flatters the "
            "validation figures"
        )
