"""A target precision, judged on enough rows that no network trained on."""

from dataclasses import replace

import numpy as np
import torch

from textcnn.examples import Examples
from textcnn.model_file.provenance import TargetPrecision
from textcnn.sequences import Flags, Floats
from textcnn_training.data.splitting import deal_folds
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.network.quantization import at_precision
from textcnn_training.optimizing.calibration import calibrate
from textcnn_training.optimizing.thresholds import precision_threshold
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import Start
from textcnn_training.run import TrainingRun
from textcnn_training.stages import train

# With fewer validation rows than this, the training rows are scored out of fold as well.
_ROWS_FOR_A_PRECISION = 2000
_FOLDS = 5


def reach_target_precision(
    valid_scores: Floats,
    *,
    examples: Examples,
    data: TokenizedSplit,
    start: Start,
    plan: Plan,
    run: TrainingRun,
) -> TargetPrecision | None:
    """`examples` are the training rows."""
    if plan.target_precision is None:
        return None
    scores, truth = [valid_scores], [data.valid.targets > 0]
    if len(data.valid) < _ROWS_FOR_A_PRECISION:
        fold_of = deal_folds(examples, _FOLDS, run.reseed("folds"))
        for fold in np.unique(fold_of[fold_of >= 0]).tolist():
            run.say(f"estimating the precision: fold {fold + 1} of {_FOLDS}")
            held_out = fold_of == fold
            if fold not in run.state.fold_scores:
                fold_scores = _score_held_out(data, held_out, start=start, plan=plan, run=run)
                run.state.fold_scores[fold] = torch.from_numpy(fold_scores)
                run.save_state()
            scores.append(run.state.fold_scores[fold].numpy())
            truth.append(data.train.targets[held_out] > 0)
    return precision_threshold(
        np.vstack(scores), np.vstack(truth), task=examples.task, target=plan.target_precision
    )


def _score_held_out(
    data: TokenizedSplit, held_out: Flags, *, start: Start, plan: Plan, run: TrainingRun
) -> Floats:
    """Train a network on the other training rows, and return its scores on these."""
    inside, outside = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    fold = replace(data, train=data.train.take(inside), valid=data.train.take(outside))
    trained = train(fold, start=start, transfer_set=None, plan=plan, run=run.aside())
    network = at_precision(trained.network, plan.recipe.precision)
    return calibrate(network, fold.valid, fold.objective)
