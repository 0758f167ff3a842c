"""The training loop."""

import copy
import math
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from textcnn.data.sequences import Indices
from textcnn.errors import InputError
from textcnn.model_file.provenance import Epoch
from textcnn_training.calibration.out_of_fold import scored_by
from textcnn_training.calibration.temperature import best_temperature
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, RowSampler, shuffled_batches
from textcnn_training.loop.epoch_rows import EpochSampler
from textcnn_training.loop.trainer import Trainer
from textcnn_training.network.learner import Learner, learner_logits
from textcnn_training.network.reference import network_logits
from textcnn_training.objective import Objective
from textcnn_training.progress import counted, phase
from textcnn_training.recipe import TrainingSettings
from textcnn_training.resume_state import StageState
from textcnn_training.run import TrainingRun
from textcnn_training.stage import Stage

_WARM_UP_STEPS = 30
_STEPS_A_STRETCH = 100  # each has its own seed, so a run can resume between any two
_ROWS_WATCHED_OF_MANY_LABELS = 2000  # only to show progress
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
    corpus: Corpus,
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
    trainer = Trainer(copy.deepcopy(learner).to(run.device), stage, corpus)
    trainer.restore(state.latest)

    while len(history) < settings.epochs:
        if stops_early and _idle_epochs(history) >= settings.patience:
            break
        number, started = epochs_before + len(history) + 1, time.perf_counter()
        random = run.reseed("epoch", number)  # so that a resumed run goes on exactly
        with phase(f"drawing the rows of epoch {number}"):
            parts = sample_epoch(random)
        train_loss = _Epoch(trainer, state, settings, number, len(parts), run).go_on(parts, random)
        if not math.isfinite(train_loss):
            raise InputError("training diverged. Lower the recipe's training.learning_rate.")

        valid_loss, share_right = _validate(trainer.average, watch.rows, corpus.objective)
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


@dataclass(frozen=True)
class _Epoch:
    """It has one part, or as many as keep each small enough for memory."""

    trainer: Trainer
    state: StageState
    settings: TrainingSettings
    number: int
    part_count: int
    run: TrainingRun

    def go_on(self, parts: list[RowSampler], random: np.random.Generator) -> float:
        """Go on from the step that the state has reached, and return the mean loss."""
        state, settings = self.state, self.settings
        for at in range(state.parts_done, len(parts)):
            started, is_first = time.perf_counter(), not (state.history or at or state.steps_done)
            random = self.run.reseed(f"parts of epoch {self.number}", at) if at else random
            with phase(f"drawing the rows of {self._title}"):
                rows = parts[at](random).weighed_by_length(settings.length_weight)
            batches = shuffled_batches(rows.sequences.lengths, settings.batch_size, random)
            state.loss_of_parts += self._run_part(rows, batches)
            state.parts_done += 1
            if is_first and len(parts) > 1:
                self._say_time(time.perf_counter() - started)
        loss, state.parts_done, state.loss_of_parts = state.loss_of_parts / len(parts), 0, 0.0
        return loss

    @property
    def _title(self) -> str:
        part = f", part {self.state.parts_done + 1:,} of {self.part_count:,}"
        return f"epoch {self.number}" + part * (self.part_count > 1)

    def _run_part(self, rows: Dataset, batches: list[Indices]) -> float:
        trainer, state, settings, run = self.trainer, self.state, self.settings, self.run
        epochs_done, steps = len(state.history), len(batches)
        before, steps_an_epoch = state.parts_done * steps, self.part_count * steps  # nearly
        total_loss = torch.tensor(state.loss_of_steps, device=run.device)
        for done in counted(range(state.steps_done, steps), self._title):
            if done % _STEPS_A_STRETCH == 0:
                if run.is_due_to_save:
                    state.latest, state.steps_done = trainer.state(), done
                    state.loss_of_steps = total_loss.item()
                    run.save_state()
                random = run.reseed(f"steps of {self._title}", done)
            step = before + done + 1
            if settings.decay:
                all_steps = settings.epochs * steps_an_epoch
                trainer.set_rate(_decayed(epochs_done * steps_an_epoch + step, steps=all_steps))
            total_loss += trainer.step(rows, batches[done], random)
            trainer.update_average(step, steps_an_epoch=steps_an_epoch, epochs_done=epochs_done)
        state.steps_done, state.loss_of_steps = 0, 0.0
        return total_loss.item() / steps

    def _say_time(self, seconds_a_part: float) -> None:
        epochs = self.settings.epochs
        minutes = math.ceil(seconds_a_part * (self.part_count * epochs - 1) / 60)
        at_most = "" if self.settings.decay else "up to "
        self.run.say(
            f"{at_most}{epochs} epoch(s), which will take about {minutes:,} more minute(s)"
        )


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
    if rows.has_many_labels:
        rows = rows.take(np.arange(0, len(rows), -(-len(rows) // _ROWS_WATCHED_OF_MANY_LABELS)))
        scored = scored_by(partial(network_logits, learner.finished(rows.label_count)), rows)
    else:
        scored = scored_by(partial(learner_logits, learner, labels=rows.label_count), rows)
    return best_temperature(scored, objective).loss, scored.accuracy(objective)


def _describe(epoch: Epoch, share_right: float | None, *, by_teacher: bool) -> str:
    parts = [f"epoch {epoch.epoch}: loss {epoch.train_loss:.3f}"]
    if not math.isnan(epoch.valid_loss):
        parts.append(f"{'held-out' if by_teacher else 'validation'} loss {epoch.valid_loss:.3f}")
    if share_right is not None:
        figure = "agreement with the teacher" if by_teacher else "validation accuracy"
        parts.append(f"{figure} {share_right:.1%}")
    return ", ".join(parts)
