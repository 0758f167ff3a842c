"""Holding rows out, evenly by label, with duplicates on one side."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples
from textcnn.labels import label_name
from textcnn.sequences import Indices
from textcnn.task import MULTI_LABEL
from textcnn.tokenizing.words import normalize

FEW_ROWS = 2  # a label with no more cannot spare one
_VALID_SHARE = 0.1
_MOST_VALID_ROWS = 2000


@dataclass(frozen=True)
class Split:
    train: Examples
    valid: Examples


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
        if len(groups) > FEW_ROWS:
            for at in random.permutation(len(groups)):
                fold_of[groups[at]] = dealt % folds
                dealt += 1
    return fold_of


def split_examples(examples: Examples, random: np.random.Generator) -> Split:
    folds = round(max(1 / _VALID_SHARE, len(examples) / _MOST_VALID_ROWS))
    held_out = deal_folds(examples, folds, random) == 0
    if not held_out.any():
        raise InputError(
            "too few different texts to hold some out for validation: "
            "at least one label needs three. Add rows, or give --valid."
        )
    return Split(examples.take(np.flatnonzero(~held_out)), examples.take(np.flatnonzero(held_out)))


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
