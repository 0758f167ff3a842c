"""Training a network for each fold, and scoring the rows that it held out."""

from functools import partial
from typing import Literal

from textcnn_training.calibration.out_of_fold import Scored, out_of_fold, scored_by
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.judging import HeldOutLogits
from textcnn_training.loop.epochs import Watch
from textcnn_training.network.quantization import at_precision
from textcnn_training.network.reference import TextCNN, network_logits
from textcnn_training.run import TrainingRun
from textcnn_training.schedule import Schedule
from textcnn_training.stages import NetworkInTraining
from textcnn_training.starts.start import Start
from textcnn_training.teachers.roster import Roster
from textcnn_training.teachers.teaching import Teaching


class FoldNetworks:
    def __init__(
        self,
        schedule: Schedule,
        start: Start,
        roster: Roster,
        precision: Literal["float32", "int8"],
        run: TrainingRun,
    ) -> None:
        self._schedule, self._start, self._roster = schedule, start, roster
        self._corpus, self._precision, self._run = roster.corpus, precision, run
        self._teaching = Teaching(roster, start.encoder_vectors, run)

    def train_and_score(self) -> tuple[NetworkInTraining, HeldOutLogits]:
        """Return the last fold's network, and what each made of the rows that it had not seen."""
        schedule, corpus = self._schedule, self._corpus
        model = self._trained(schedule.folds[-1], self._run)
        network = self.finished(model)

        def score(fold: Fold, rows: Dataset) -> Scored:
            if fold is schedule.folds[-1]:
                return scored_by(partial(network_logits, network), rows)
            if corpus.has_many_labels:  # only in an audit, which does not resume
                return self._aside(fold, rows)
            name = f"logits of {fold.name}"
            return Scored(rows, self._run.remembered(name, lambda: self._aside(fold, rows).logits))

        return model, HeldOutLogits(
            true=out_of_fold(schedule.folds, corpus, score),
            taught=scored_by(partial(network_logits, network), corpus.taught_valid),
            for_precision=[out_of_fold([fold], corpus, score) for fold in schedule.precision_folds],
        )

    def finished(self, model: NetworkInTraining) -> TextCNN:
        return at_precision(model.learner.finished(len(self._corpus.labels)), self._precision)

    def _aside(self, fold: Fold, rows: Dataset) -> Scored:
        self._run.say(f"cross-validation: {fold.name}")
        network = self.finished(self._trained(fold, self._run.aside()))
        return scored_by(partial(network_logits, network), rows)

    def _trained(self, fold: Fold, run: TrainingRun) -> NetworkInTraining:
        corpus, schedule = self._corpus, self._schedule
        learner = self._start.learner(corpus, fold, self._roster.tuned_vectors(fold))
        model = NetworkInTraining(learner, fold, corpus, self._teaching, run)
        rows = corpus.validation_rows(fold)
        if schedule.watches_taught_rows:
            rows += corpus.taught_valid
        model.go_through(schedule.stages, Watch(rows, by_teacher=schedule.watches_taught_rows))
        return model
