"""Holding rows out, evenly by label, with duplicates on one side."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.labels import Label, label_name
from textcnn.data.sequences import Flags, Floats, Indices
from textcnn.data.task import MULTI_LABEL, NUMERIC, Task
from textcnn.errors import InputError
from textcnn_training.corpus.learned_rows import LearnedRows, text_key
from textcnn_training.progress import phase

FEW_ROWS = 2  # a label with no more cannot spare one
_NUMERIC_STRATA, _ROWS_A_STRATUM = 10, 10
ROWS_TO_MEASURE_A_LABEL, ROWS_FOR_ONE_TO_SPARE = 5, 10


@dataclass(frozen=True, eq=False)
class Fold:
    """One way to part the labelled rows. With none held out, any `--valid` rows validate."""

    name: str
    held_out: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    weights: Floats | None = (
        None  # of those rows in the figures, if some labels have more than their share
    )


ALL_ROWS = Fold("all rows")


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
    examples: Examples,
    count: int,
    random: np.random.Generator,
    *,
    too_few: int,
    barred: Flags | None = None,
) -> list[Fold]:
    """Deal the rows into up to `count` folds, evenly within each label, with duplicates together.

    A label with `too_few` texts to spare one is in no fold, and is trained on. So are the
    rows that `barred` marks.
    """
    fold_of, dealt = np.full(len(examples), -1), 0
    for stratum in _strata(examples):
        groups = stratum if barred is None else [each for each in stratum if not barred[each[0]]]
        if len(groups) > too_few:
            for at in random.permutation(len(groups)):
                fold_of[groups[at]] = dealt % count
                dealt += 1
    return [
        Fold(f"fold {at + 1}", np.flatnonzero(fold_of == at)) for at in range(min(dealt, count))
    ]


def with_rare_labels(
    folds: list[Fold], examples: Examples, label_counts: Mapping[Label, int], *, rows: int
) -> list[Fold]:
    """Move a few rows of each rare label into the first fold, to count there for less than one.

    `label_counts` and `rows` are of the whole file, of which `examples` may be a sample.
    """
    counts = {label_name(label): count for label, count in label_counts.items()}
    first, *others = folds
    had = Counter(label_name(label) for row in first.held_out for label in examples.labels[row])
    wanted = {
        name: min(count // ROWS_FOR_ONE_TO_SPARE, ROWS_TO_MEASURE_A_LABEL)
        for name, count in counts.items()
    }
    lacking = {name for name in counts if had[name] < wanted[name]}
    if not (lacking and others):
        return folds
    candidates, moved = np.concatenate([fold.held_out for fold in others]), []
    names_of = [set(map(label_name, labels)) for labels in examples.labels]
    for group in duplicate_groups([examples.texts[row] for row in candidates]):
        if any(had[name] < wanted[name] for name in names_of[candidates[group[0]]] & lacking):
            moved += candidates[group].tolist()
            had.update(name for row in candidates[group] for name in names_of[row])
    held_out = np.union1d(first.held_out, np.array(moved, np.int64))
    share = len(first.held_out) / rows
    weight_of = {name: min(counts[name] * share / max(had[name], 1), 1) for name in lacking}
    weights = [
        min((weight_of.get(name, 1) for name in names_of[row]), default=1) for row in held_out
    ]
    others = [replace(fold, held_out=np.setdiff1d(fold.held_out, held_out)) for fold in others]
    first = Fold(first.name, held_out, np.array(weights, np.float32))
    return [first, *(fold for fold in others if len(fold.held_out))]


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


def checked_valid(
    valid: Examples,
    *,
    task: Task,
    training_texts: Iterable[str],
    learned: LearnedRows,
    warn: Callable[[str], None],
) -> Examples | None:
    """Leave out the rows that this run or an ancestor learns, which would flatter the figures."""
    if valid.task == MULTI_LABEL != task:
        raise InputError(
            "the validation rows have lists of labels, and the model gives one a row. "
            "Make them alike."
        )
    unseen = set(unseen_texts(valid.texts, training_texts))
    is_new = np.array([text in unseen for text in valid.texts]) & ~learned.among(valid.texts)
    if not is_new.all():
        whose = "training texts" + ", here or of the checkpoint" * bool(len(learned.checksums))
        warn(f"{(~is_new).sum():,} validation text(s) are also {whose}, and do not validate")
    return valid.take(np.flatnonzero(is_new)) if is_new.any() else None
