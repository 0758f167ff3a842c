"""The training loop."""

import copy
import math
import time

import numpy as np
import torch

from textcnn.errors import InputError
from textcnn.model_file.provenance import Epoch
from textcnn_training.data.dataset import Dataset, EpochSampler, shuffled_batches
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.network.learner import Learner, learner_logits
from textcnn_training.optimizing.calibration import best_calibration
from textcnn_training.optimizing.trainer import Trainer
from textcnn_training.recipe import Recipe, TrainingSettings
from textcnn_training.resume_state import StageState
from textcnn_training.run import TrainingRun

_TOKENS_A_ROW_COSTS = 90  # measured: the part of a step that does not grow with length
_FEWEST_EPOCHS = 4


def train_epochs(
    learner: Learner,
    sample_epoch: EpochSampler,
    *,
    data: TokenizedSplit,
    recipe: Recipe,
    run: TrainingRun,
    epochs_before: int = 0,
) -> tuple[Learner, list[Epoch]]:
    """Train until the calibrated validation loss stops falling; return the best epoch's weights."""
    settings = recipe.training
    stage = run.state.stages.setdefault(epochs_before, StageState())
    history = stage.history
    trainer = Trainer(learner.to(run.device), recipe, data.objective)
    trainer.restore(stage.latest)

    while len(history) < settings.epochs and _idle_epochs(history) < settings.patience:
        number, started = epochs_before + len(history) + 1, time.perf_counter()
        random = run.reseed("epoch", number)  # so that a resumed run goes on exactly
        rows = sample_epoch(random).weighed_by_length(settings.length_weight)
        if len(history) >= _epochs_within_budget(rows, settings):
            break
        batches = _batches(rows, settings, random)
        total_loss = 0.0
        for step, batch in enumerate(run.progress(batches, f"epoch {number}"), 1):
            total_loss += trainer.step(rows, batch, random)
            trainer.update_average(step, steps_an_epoch=len(batches), epochs_done=len(history))
        if not math.isfinite(total_loss):
            raise InputError("training diverged. Lower the recipe's training.learning_rate.")
        valid_loss, valid_accuracy = _validate(trainer.average, data)
        history.append(Epoch(number, total_loss / len(batches), valid_loss, valid_accuracy))
        if not _idle_epochs(history):
            stage.best = copy.deepcopy(trainer.average.state_dict())
        stage.latest = trainer.state()
        run.save_state()
        run.say(_describe(history[-1], seconds=time.perf_counter() - started))

    stage.latest = {}  # the optimizers need not be saved again
    trainer.average.load_state_dict(stage.best)
    return trainer.average, history


def _idle_epochs(history: list[Epoch]) -> int:
    """Count the epochs since one lowered the validation loss by more than a thousandth."""
    best, since = math.inf, 0
    for epoch in history:
        best, since = (
            (epoch.valid_loss, 0) if epoch.valid_loss < best * 0.999 else (best, since + 1)
        )
    return since


def _epochs_within_budget(rows: Dataset, settings: TrainingSettings) -> int:
    if not settings.budget:
        return settings.epochs
    tokens_an_epoch = len(rows.sequences.ids) + _TOKENS_A_ROW_COSTS * len(rows)
    return max(round(settings.budget / tokens_an_epoch), _FEWEST_EPOCHS)


def _batches(
    rows: Dataset, settings: TrainingSettings, random: np.random.Generator
) -> list[np.ndarray]:
    size = min(settings.batch_size, max(len(rows) // 50, 8))  # a small file needs steps too
    return shuffled_batches(rows.sequences.lengths, size, random)


def _validate(learner: Learner, data: TokenizedSplit) -> tuple[float, float]:
    """Return the calibrated loss and the accuracy."""
    valid, objective = data.valid, data.objective
    logits = learner_logits(learner, valid.sequences, valid.label_count)
    right = objective.right_rows(logits, torch.from_numpy(valid.targets))
    return best_calibration(logits, valid, objective).loss, right.float().mean().item()


def _describe(epoch: Epoch, seconds: float) -> str:
    return (
        f"epoch {epoch.epoch}: loss {epoch.train_loss:.3f}, validation loss "
        f"{epoch.valid_loss:.3f}, validation accuracy {epoch.valid_accuracy:.1%}, {seconds:.0f} s"
    )
