"""What a continued run's figures are worth, given the rows that its ancestors learned."""

import numpy as np

from textcnn.data.sequences import Flags
from textcnn.data.task import NUMERIC
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import Fold
from textcnn_training.options import TrainingOptions

_FEWEST_ROWS_FOR_A_TARGET = 200
_LEAST_SHARE_OF_LABELS = 0.8  # by their rows
_ADVICE = "Give rows that it has not learned with --valid, or train afresh"


def judge_lineage(
    corpus: Corpus, options: TrainingOptions, folds: tuple[Fold, ...], learned: Flags
) -> tuple[tuple[str, ...], bool]:
    """Return what to warn of, and whether these folds can vouch for a target precision."""
    if not options.start_from:
        return (), True
    rows = [corpus.validation_rows(fold) for fold in folds]
    count, no_target = sum(map(len, rows)), "no target precision is stored"
    if not (options.learned_before.are_all_known or len(corpus.valid)):
        outcome = "the figures may flatter" + f", and {no_target}" * bool(options.target_precision)
        return (
            f"the checkpoint does not say which rows it has learned, so {outcome}. {_ADVICE}",
        ), False
    if not count:
        outcome = "nothing is measured" + f", and {no_target}" * bool(options.target_precision)
        few = "all" if learned.all() else "nearly all"
        return (f"the checkpoint has learned {few} of these rows, so {outcome}. {_ADVICE}",), False
    if not options.target_precision or corpus.objective.task == NUMERIC:
        return (), True
    if count < _FEWEST_ROWS_FOR_A_TARGET:
        need = f"it takes {_FEWEST_ROWS_FOR_A_TARGET} rows that the checkpoint has not learned"
        return (f"{no_target}: {need}, and there are {count:,}. {_ADVICE}",), False
    is_measured = np.sum([each.rows_of_label for each in rows], axis=0) > 0
    usual = corpus.rows_of_label
    shares = np.where(usual > 0, usual, usual[usual > 0].mean())
    if np.average(is_measured, weights=shares) < _LEAST_SHARE_OF_LABELS:
        lack = f"the rows that the checkpoint has not learned lack {(~is_measured).sum():,} labels"
        return (f"{no_target}: {lack}. {_ADVICE}",), False
    return (), True
