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
from textcnn_training.progress import counted, phase
from textcnn_training.recipe import Recipe, TrainingSettings
from textcnn_training.resume_state import StageState
from textcnn_training.run import TrainingRun

_TOKENS_A_ROW_COSTS = 90  # measured: the part of a step that does not grow with length
_FEWEST_EPOCHS = 4
_WARM_UP_STEPS = 30


def train_epochs(
    learner: Learner,
    sample_epoch: EpochSampler,
    *,
    data: TokenizedSplit,
    recipe: Recipe,
    run: TrainingRun,
    epochs_before: int = 0,
) -> tuple[Learner, list[Epoch]]:
    """Train until the calibrated validation loss stops falling; return the best epoch's weights.

    With a decaying rate, or no validation rows, it runs all its epochs and returns the last.
    """
    settings = recipe.training
    stops_early = len(data.valid) and not settings.decay
    stage = run.state.stages.setdefault(epochs_before, StageState())
    history = stage.history
    trainer = Trainer(learner.to(run.device), recipe, data.objective)
    trainer.restore(stage.latest)

    while len(history) < settings.epochs:
        if stops_early and _idle_epochs(history) >= settings.patience:
            break
        number, started = epochs_before + len(history) + 1, time.perf_counter()
        random = run.reseed("epoch", number)  # so that a resumed run goes on exactly
        with phase(f"drawing the rows of epoch {number}"):
            rows = sample_epoch(random).weighed_by_length(settings.length_weight)
        epochs = min(_epochs_within_budget(rows, settings), settings.epochs)
        if len(history) >= epochs:
            break
        batches = _batches(rows, settings, random)
        total_loss = 0.0
        for step, batch in enumerate(counted(batches, f"epoch {number}"), 1):
            if settings.decay:
                trainer.set_rate(
                    _decayed(len(history) * len(batches) + step, epochs * len(batches))
                )
            total_loss += trainer.step(rows, batch, random)
            trainer.update_average(step, steps_an_epoch=len(batches), epochs_done=len(history))
        if not math.isfinite(total_loss):
            raise InputError("training diverged. Lower the recipe's training.learning_rate.")
        valid_loss, valid_accuracy = _validate(trainer.average, data)
        history.append(Epoch(number, total_loss / len(batches), valid_loss, valid_accuracy))
        if not stops_early or not _idle_epochs(history):
            stage.best = copy.deepcopy(trainer.average.state_dict())
        stage.latest = trainer.state()
        run.save_state()
        run.say(_describe(history[-1], seconds=time.perf_counter() - started))

    stage.latest = {}  # the optimizers need not be saved again
    trainer.average.load_state_dict(stage.best)
    return trainer.average, history


def _decayed(step: int, steps: int) -> float:
    return min(step / _WARM_UP_STEPS, 1 - (step - 1) / steps)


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


@phase("validating")
def _validate(learner: Learner, data: TokenizedSplit) -> tuple[float, float | None]:
    """Return the calibrated loss and the accuracy."""
    valid, objective = data.valid, data.objective
    if not len(valid):
        return math.nan, None
    logits = learner_logits(learner, valid.sequences, valid.label_count)
    accuracy = objective.accuracy(logits, torch.from_numpy(valid.targets))
    return best_calibration(logits, valid, objective).loss, accuracy


def _describe(epoch: Epoch, seconds: float) -> str:
    parts = [f"epoch {epoch.epoch}: loss {epoch.train_loss:.3f}"]
    if not math.isnan(epoch.valid_loss):
        parts.append(f"validation loss {epoch.valid_loss:.3f}")
    if epoch.valid_accuracy is not None:
        parts.append(f"validation accuracy {epoch.valid_accuracy:.1%}")
    return ", ".join([*parts, f"{seconds:.0f} s"])
