"""Training on a small file: on every row, with the figures from cross-validation."""

import statistics
from collections.abc import Callable
from dataclasses import astuple, replace

import numpy as np
import torch
from torch import Tensor

from textcnn.examples import Examples
from textcnn.model_file.provenance import Epoch
from textcnn.sequences import Indices
from textcnn_training.data.splitting import cross_validation_folds
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.network.reference import network_logits
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import Start
from textcnn_training.run import TrainingRun
from textcnn_training.stages import HeldOut, Trained, train_on_labels, train_student
from textcnn_training.teachers.faculty import Faculty

_NO_ROWS = np.empty(0, np.int64)
# Takes the held-out rows' positions, the data split by them, and a run of its own.
_TrainFold = Callable[[Indices, TokenizedSplit, TrainingRun], Trained]


def train_on_few_rows(
    examples: Examples, data: TokenizedSplit, *, start: Start, plan: Plan, run: TrainingRun
) -> tuple[Trained, HeldOut | None]:
    """Also return the rows' logits out of fold, unless there are validation rows to judge by."""
    fold_of = cross_validation_folds(examples, run.reseed("folds"))
    if not plan.has_frozen_teacher:
        return _from_labels(data, fold_of, start=start, plan=plan, run=run)
    faculty = Faculty(examples, data, fold_of, start=start, plan=plan, run=run)

    def train_fold(held_out: Indices, fold: TokenizedSplit, run: TrainingRun) -> Trained:
        rows = faculty.rows_to_learn(held_out=held_out)
        return train_student(rows, fold, start=start, recipe=plan.recipe, run=run, briefly=True)

    held_out, histories = None, None
    if not len(data.valid):
        held_out, histories = _cross_validate(data, fold_of, train_fold, run)
    rows = faculty.rows_to_learn(held_out=_NO_ROWS)
    trained = train_student(rows, data, start=start, recipe=plan.recipe, run=run)
    return Trained(trained.network, _mean_history(histories or [trained.history])), held_out


def _from_labels(
    data: TokenizedSplit, fold_of: Indices, *, start: Start, plan: Plan, run: TrainingRun
) -> tuple[Trained, HeldOut]:
    """The folds also tell for how many epochs to train."""

    def train_fold(_: Indices, fold: TokenizedSplit, run: TrainingRun) -> Trained:
        return train_on_labels(fold, start=start, plan=plan, run=run)

    held_out, histories = _cross_validate(data, fold_of, train_fold, run)
    best_epochs = [min(history, key=lambda epoch: epoch.valid_loss).epoch for history in histories]
    recipe = plan.recipe.with_training(epochs=round(statistics.mean(best_epochs)))
    trained = train_on_labels(data, start=start, plan=replace(plan, recipe=recipe), run=run)
    return Trained(trained.network, _mean_history(histories)), held_out


def _cross_validate(
    data: TokenizedSplit, fold_of: Indices, train_fold: _TrainFold, run: TrainingRun
) -> tuple[HeldOut, list[list[Epoch]]]:
    folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of[fold_of >= 0])]
    logits, histories = [], []
    for number, rows in enumerate(folds, 1):
        names = f"logits of fold {number}", f"history of fold {number}"
        if names[0] not in run.state.tensors:
            run.say(f"cross-validation: fold {number} of {len(folds)}")
            fold = data.holding_out(rows)
            trained = train_fold(rows, fold, run.aside())
            outcome = (
                network_logits(trained.network, fold.valid.sequences),
                _packed(trained.history),
            )
            run.state.tensors |= zip(names, outcome, strict=True)
            run.save_state()
        logits.append(run.state.tensors[names[0]])
        histories.append(_unpacked(run.state.tensors[names[1]]))
    judged = data.train.take(np.concatenate(folds))
    return HeldOut(judged, torch.cat(logits), folds=len(folds)), histories


def _packed(history: list[Epoch]) -> Tensor:
    """[epochs, figures]. A numeric model has no accuracy."""
    figures = [[each for each in astuple(epoch)[1:] if each is not None] for epoch in history]
    return torch.tensor(figures, dtype=torch.float64)


def _unpacked(figures: Tensor) -> list[Epoch]:
    return [Epoch(number, *row) for number, row in enumerate(figures.tolist(), 1)]


def _mean_history(histories: list[list[Epoch]]) -> list[Epoch]:
    epochs = min(map(len, histories))
    return _unpacked(torch.stack([_packed(history[:epochs]) for history in histories]).mean(dim=0))
