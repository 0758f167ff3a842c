"""The training loop."""

import copy
import math
import time
from dataclasses import dataclass

import torch

from textcnn.errors import InputError
from textcnn.model_file.provenance import Epoch
from textcnn.sequences import Indices
from textcnn_training.calibration.temperature import best_temperature
from textcnn_training.corpus.dataset import Dataset, EpochSampler, shuffled_batches
from textcnn_training.loop.trainer import Trainer
from textcnn_training.network.learner import Learner, learner_logits
from textcnn_training.objective import Objective
from textcnn_training.progress import counted, phase
from textcnn_training.recipe import TrainingSettings
from textcnn_training.resume_state import StageState
from textcnn_training.run import TrainingRun
from textcnn_training.stage import Stage

_WARM_UP_STEPS = 30
_STEPS_A_STRETCH = 100  # each has its own seed, so a run can resume between any two
_LEAST_GAIN = 0.001  # of the validation loss


@dataclass(frozen=True)
class Watch:
    """The rows on which each epoch is judged."""

    rows: Dataset
    by_teacher: bool  # it labelled some or all of them


@dataclass(frozen=True)
class StageResult:
    learner: Learner
    history: list[Epoch]
    loss: float  # on the watched rows, of the epoch that was kept


def train(
    learner: Learner,
    sample_epoch: EpochSampler,
    stage: Stage,
    *,
    watch: Watch,
    objective: Objective,
    epochs_before: int,
    run: TrainingRun,
) -> StageResult:
    """Train until the calibrated validation loss stops falling, and keep the best epoch.

    With a decaying rate, or no rows to watch, it runs all its epochs and keeps the last.
    """
    settings = stage.settings
    stops_early = len(watch.rows) and not settings.decay
    state = run.state.stages.setdefault(stage.name, StageState())
    history = state.history
    trainer = Trainer(copy.deepcopy(learner).to(run.device), stage, objective)
    trainer.restore(state.latest)

    while len(history) < settings.epochs:
        if stops_early and _idle_epochs(history) >= settings.patience:
            break
        number, started = epochs_before + len(history) + 1, time.perf_counter()
        random = run.reseed("epoch", number)  # so that a resumed run goes on exactly
        with phase(f"drawing the rows of epoch {number}"):
            rows = sample_epoch(random).weighed_by_length(settings.length_weight)
        batches = shuffled_batches(rows.sequences.lengths, settings.batch_size, random)
        train_loss = _run_epoch(trainer, rows, batches, state, settings, number=number, run=run)
        if not math.isfinite(train_loss):
            raise InputError("training diverged. Lower the recipe's training.learning_rate.")

        valid_loss, share_right = _validate(trainer.average, watch.rows, objective)
        accuracy = None if watch.by_teacher else share_right
        history.append(Epoch(number, train_loss, valid_loss, accuracy))
        if not stops_early or not _idle_epochs(history):
            state.best = copy.deepcopy(trainer.average.state_dict())
        state.latest = trainer.state()
        run.save_state()
        figures = _describe(history[-1], share_right, by_teacher=watch.by_teacher)
        run.say(f"{figures}, {time.perf_counter() - started:.0f} s")

    state.latest = {}  # the optimizers need not be saved again
    trainer.average.load_state_dict(state.best)
    kept = history[-1 - _idle_epochs(history)] if stops_early else history[-1]
    return StageResult(trainer.average, history, kept.valid_loss)


def _run_epoch(
    trainer: Trainer,
    rows: Dataset,
    batches: list[Indices],
    state: StageState,
    settings: TrainingSettings,
    *,
    number: int,
    run: TrainingRun,
) -> float:
    """Go on from the step that the state has reached, and return the mean loss."""
    epochs_done, steps = len(state.history), len(batches)
    total_loss = torch.tensor(state.loss_so_far, device=run.device)
    for done in counted(range(state.steps_done, steps), f"epoch {number}"):
        if done % _STEPS_A_STRETCH == 0:
            if run.is_due_to_save:
                state.latest, state.steps_done = trainer.state(), done
                state.loss_so_far = total_loss.item()
                run.save_state()
            random = run.reseed(f"steps of epoch {number}", done)
        if settings.decay:
            trainer.set_rate(
                _decayed(epochs_done * steps + done + 1, steps=settings.epochs * steps)
            )
        total_loss += trainer.step(rows, batches[done], random)
        trainer.update_average(done + 1, steps_an_epoch=steps, epochs_done=epochs_done)
    state.steps_done, state.loss_so_far = 0, 0.0
    return total_loss.item() / steps


def _decayed(step: int, *, steps: int) -> float:
    return min(step / _WARM_UP_STEPS, 1 - (step - 1) / steps)


def _idle_epochs(history: list[Epoch]) -> int:
    """Count the epochs since one lowered the validation loss."""
    lowest, idle = math.inf, 0
    for epoch in history:
        idle += 1
        if epoch.valid_loss < lowest * (1 - _LEAST_GAIN):
            lowest, idle = epoch.valid_loss, 0
    return idle


@phase("validating")
def _validate(learner: Learner, rows: Dataset, objective: Objective) -> tuple[float, float | None]:
    """Return the calibrated loss, and the share of rows that are right."""
    if not len(rows):
        return math.nan, None
    logits = learner_logits(learner, rows.sequences, rows.label_count)
    share_right = objective.accuracy(logits, torch.from_numpy(rows.targets))
    return best_temperature(logits, rows, objective).loss, share_right


def _describe(epoch: Epoch, share_right: float | None, *, by_teacher: bool) -> str:
    parts = [f"epoch {epoch.epoch}: loss {epoch.train_loss:.3f}"]
    if not math.isnan(epoch.valid_loss):
        parts.append(f"{'held-out' if by_teacher else 'validation'} loss {epoch.valid_loss:.3f}")
    if share_right is not None:
        figure = "agreement with the teacher" if by_teacher else "validation accuracy"
        parts.append(f"{figure} {share_right:.1%}")
    return ", ".join(parts)
