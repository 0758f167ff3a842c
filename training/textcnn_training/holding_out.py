"""Which rows are held out, to judge the networks and the teachers by."""

from itertools import accumulate

import numpy as np

from textcnn.data.sequences import Flags
from textcnn.data.task import MULTI_LABEL
from textcnn.errors import InputError
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import ALL_ROWS, FEW_ROWS, Fold, deal_folds, with_rare_labels
from textcnn_training.corpus.sources import Sources
from textcnn_training.options import TrainingOptions
from textcnn_training.teachers.settings import FEWEST_TEXTS

_FOLDS = 5
_ROWS_FOR_FIGURES, _ROWS_FOR_TAG_THRESHOLDS, _ROWS_FOR_A_PRECISION = 220, 600, 2000
_ROWS_TO_VALIDATE = 2000  # or one for every two labels


def deal(
    sources: Sources,
    corpus: Corpus,
    options: TrainingOptions,
    barred: Flags,
    *,
    has_few_rows: bool,
    random: np.random.Generator,
) -> list[Fold]:
    """`barred` marks the rows that no figure may rest on. If that is all, none is held out."""
    examples, rows = sources.examples, len(sources.examples)
    if barred.any():
        count = max(round((~barred).sum() / _ROWS_TO_VALIDATE), _FOLDS)
        return deal_folds(examples, count, random, too_few=1, barred=barred)
    if has_few_rows or options.is_audit:
        dealt = deal_folds(examples, _FOLDS, random, too_few=1)
        problem = (
            "no label has two different texts, so nothing can be held out. "
            "Add rows, or train from the labels' names and unlabelled texts with --labels."
        )
    else:
        wanted = min(max(_ROWS_TO_VALIDATE, len(corpus.labels) / 2), corpus.labelled_rows / 10)
        # A label that is rare in a sample has more rows on disk.
        too_few = 0 if corpus.stored else FEW_ROWS
        dealt = deal_folds(examples, max(round(rows / wanted), 2), random, too_few=too_few)
        if dealt and not corpus.has_many_labels:
            dealt = with_rare_labels(dealt, examples, sources.label_counts, rows=sources.rows)
        problem = (
            "too few different texts to hold some out for validation: at least one label needs "
            "three. Add rows, or give --valid."
        )
    has_stand_in_rows = options.has_stand_in and len(corpus.unlabeled) >= FEWEST_TEXTS
    if not (dealt or len(corpus.valid) or (has_few_rows and has_stand_in_rows)):
        raise InputError(problem)
    return dealt


def judged_folds(
    dealt: list[Fold], corpus: Corpus, options: TrainingOptions, *, has_few_rows: bool
) -> tuple[tuple[Fold, ...], tuple[Fold, ...]]:
    """Return the folds that give the figures, and those that only judge a target precision."""
    if options.is_audit:
        return tuple(dealt), ()
    can_repeat = not (corpus.is_large or corpus.has_many_labels)
    for_precision = _ROWS_FOR_A_PRECISION if options.target_precision and can_repeat else 0
    if len(corpus.valid) or not dealt:
        more = _in_pairs(dealt) if options.learned_before.are_all_known else []
        return (ALL_ROWS,), enough_for(for_precision - len(corpus.valid), more)
    if not (has_few_rows and can_repeat):
        return (dealt[0],), enough_for(for_precision - len(dealt[0].held_out), _in_pairs(dealt[1:]))
    has_tags = corpus.objective.task == MULTI_LABEL
    for_figures = _ROWS_FOR_TAG_THRESHOLDS if has_tags else _ROWS_FOR_FIGURES
    return enough_for(max(for_figures, for_precision), dealt), ()


def enough_for(rows: int, folds: list[Fold]) -> tuple[Fold, ...]:
    """Take folds until they hold out so many rows."""
    before = accumulate((len(fold.held_out) for fold in folds), initial=0)
    return tuple(fold for fold, had in zip(folds, before, strict=False) if had < rows)


def _in_pairs(folds: list[Fold]) -> list[Fold]:
    """Half as many networks score the same rows."""
    return [
        Fold(f"fold {at // 2 + 2}", np.concatenate([fold.held_out for fold in folds[at : at + 2]]))
        for at in range(0, len(folds), 2)
    ]
