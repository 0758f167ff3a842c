"""A target precision, judged on enough rows that no network trained on."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from textcnn.examples import Examples
from textcnn.model_file.provenance import TargetPrecision
from textcnn.sequences import Indices
from textcnn_training.data.splitting import FOLDS, deal_folds
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.judging import Judged, judge
from textcnn_training.optimizing.thresholds import precision_threshold
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import Start
from textcnn_training.run import TrainingRun
from textcnn_training.stages import train

# With fewer validation rows than this, the training rows are scored out of fold as well.
_ROWS_FOR_A_PRECISION = 2000


def reach_target_precision(
    judged: Judged,
    *,
    more_rows: Examples | None,
    data: TokenizedSplit,
    start: Start,
    plan: Plan,
    run: TrainingRun,
) -> TargetPrecision | None:
    """`more_rows` are the training rows, if networks like the judged one can be trained on them."""
    if plan.target_precision is None:
        return None
    scores, targets = [judged.scores], [judged.rows.targets]
    if more_rows and len(judged.rows) < _ROWS_FOR_A_PRECISION:
        fold_of = deal_folds(more_rows, FOLDS, run.reseed("folds"))
        for fold in np.unique(fold_of[fold_of >= 0]).tolist():
            run.say(f"estimating the precision: fold {fold + 1} of {FOLDS}")
            held_out = np.flatnonzero(fold_of == fold)
            score = partial(_score_held_out, data, held_out, start=start, plan=plan, run=run)
            scores.append(run.remembered(f"scores of fold {fold + 1}", score).numpy())
            targets.append(data.train.targets[held_out])
    truth, task = data.objective.truth(np.vstack(targets)), data.objective.task
    return precision_threshold(np.vstack(scores), truth, task=task, target=plan.target_precision)


def _score_held_out(
    data: TokenizedSplit, held_out: Indices, *, start: Start, plan: Plan, run: TrainingRun
) -> Tensor:
    """Train a network on the other training rows, and return its scores on these."""
    fold = data.holding_out(held_out)
    trained = train(fold, start=start, transfer_set=None, plan=plan, run=run.aside())
    return torch.from_numpy(judge(trained.network, fold, recipe=plan.recipe).scores)
