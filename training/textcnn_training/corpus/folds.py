"""Holding rows out, evenly by label, with duplicates on one side."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from textcnn.errors import InputError
from textcnn.examples import Examples
from textcnn.labels import label_name
from textcnn.sequences import Indices
from textcnn.task import MULTI_LABEL, NUMERIC, Task
from textcnn.tokenizing.words import normalize
from textcnn_training.progress import phase

FEW_ROWS = 2  # a label with no more cannot spare one
_NUMERIC_STRATA, _ROWS_A_STRATUM = 10, 10


@dataclass(frozen=True, eq=False)
class Fold:
    """One way to part the labelled rows. With none held out, any `--valid` rows validate."""

    name: str
    held_out: Indices = field(default_factory=lambda: np.empty(0, np.int64))


ALL_ROWS = Fold("all rows")


def text_key(text: str) -> str:
    """Texts that differ only in letter case or spacing are duplicates."""
    return " ".join(normalize(text).split())


def unseen_texts(texts: list[str], labelled: Iterable[str]) -> list[str]:
    """Leave out texts that a person has labelled: no model's label may stand beside theirs."""
    keys = list(map(text_key, texts))
    seen = set(keys).intersection(map(text_key, labelled if texts else ()))
    return [text for text, key in zip(texts, keys, strict=True) if key not in seen]


def duplicate_groups(texts: list[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for row, text in enumerate(texts):
        groups[text_key(text)].append(row)
    return list(groups.values())


@phase("splitting the rows")
def deal_folds(
    examples: Examples, count: int, random: np.random.Generator, *, too_few: int
) -> list[Fold]:
    """Deal the rows into up to `count` folds, evenly within each label, with duplicates together.

    A label with `too_few` texts to spare one is in no fold: it is always trained on.
    """
    fold_of, dealt = np.full(len(examples), -1), 0
    for groups in _strata(examples):
        if len(groups) > too_few:
            for at in random.permutation(len(groups)):
                fold_of[groups[at]] = dealt % count
                dealt += 1
    return [
        Fold(f"fold {at + 1}", np.flatnonzero(fold_of == at)) for at in range(min(dealt, count))
    ]


def _strata(examples: Examples) -> list[list[list[int]]]:
    """Sort the groups of duplicates by their rarest label, or into ranges of their numbers."""
    groups = duplicate_groups(examples.texts)
    if examples.task == NUMERIC:
        groups.sort(key=lambda group: examples.labels[group[0]])
        count = np.clip(len(groups) // _ROWS_A_STRATUM, 1, _NUMERIC_STRATA)
        return [[groups[at] for at in part] for part in np.array_split(range(len(groups)), count)]
    counts, strata = examples.label_counts(), defaultdict(list)
    for group in groups:
        names = map(label_name, examples.labels[group[0]])
        strata[min(names, key=counts.__getitem__, default="")].append(group)
    return [strata[name] for name in sorted(strata)]


def hold_out_texts(texts: list[str], parts: int, random: np.random.Generator) -> Indices:
    """Return the positions of one in so many unlabelled texts, with duplicates together."""
    folds = deal_folds(Examples(texts, [()] * len(texts)), parts, random, too_few=FEW_ROWS)
    if not folds:
        raise InputError("the texts are nearly all the same. Choose another --text-column.")
    return folds[0].held_out


def check_valid(
    valid: Examples, *, task: Task, training_texts: Iterable[str], warn: Callable[[str], None]
) -> None:
    if valid.task == MULTI_LABEL != task:
        raise InputError(
            "the validation rows have lists of labels, and the model gives one a row. "
            "Make them alike."
        )
    if shared := len(valid) - len(unseen_texts(valid.texts, training_texts)):
        warn(
            f"{shared:,} validation text(s) are also training texts, which flatters the "
            "validation figures"
        )
