"""Taking one network through a schedule's stages."""

from dataclasses import replace
from functools import partial

from textcnn.model_file.provenance import Epoch, StageRecord
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import ALL_ROWS, Fold
from textcnn_training.loop.epoch_rows import epoch_sampler
from textcnn_training.loop.epochs import StageResult, Watch, train
from textcnn_training.network.learner import Learner
from textcnn_training.run import TrainingRun
from textcnn_training.stage import Stage
from textcnn_training.teachers.teaching import Lesson, Teaching


class NetworkInTraining:
    """It learns from all but the rows that its fold holds out, until its ending takes those in."""

    def __init__(
        self, learner: Learner, fold: Fold, corpus: Corpus, teaching: Teaching, run: TrainingRun
    ) -> None:
        self.learner = learner
        self.history: list[Epoch] = []  # of the epochs that were judged
        self.records: list[StageRecord] = []
        self._fold, self._corpus, self._teaching, self._run = fold, corpus, teaching, run
        self._kept: tuple[Stage, Lesson | None] | None = None

    def go_through(self, stages: tuple[Stage, ...], watch: Watch) -> None:
        """Keep the weights of the stage that did best on the watched rows."""
        lowest = float("inf")
        for stage in stages:
            lesson = self._lesson(stage, self._fold)
            if stage.is_taught and not lesson:
                continue
            result = self._train(stage, self._fold, lesson, watch)
            is_kept = not self._kept or result.loss < lowest
            if is_kept:
                self.learner, self._kept, lowest = result.learner, (stage, lesson), result.loss
            self.history += result.history
            self._record(stage, result, lesson, is_kept=is_kept)

    def end(self) -> None:
        assert self._kept is not None
        stage, lesson = self._kept
        if not (ending := stage.ending) or not len(self._fold.held_out):
            return
        self._run.say("last, the held-out rows join the others")
        if not ending.network_teaches:  # the teachers learn the held-out rows too
            lesson = self._lesson(ending, ALL_ROWS)
        nothing = Watch(self._corpus.valid, by_teacher=False)
        result = self._train(ending, ALL_ROWS, lesson, nothing)
        self.learner = result.learner
        self._record(ending, result, lesson, is_kept=True)

    def _lesson(self, stage: Stage, fold: Fold) -> Lesson | None:
        if not stage.is_taught:
            return None
        trained = self.learner if stage.network_teaches else None
        return self._teaching.lesson(stage, fold, trained, self._run)

    def _train(self, stage: Stage, fold: Fold, lesson: Lesson | None, watch: Watch) -> StageResult:
        corpus, rows = self._corpus, self._corpus.training_rows(fold)
        go_on = partial(train, watch=watch, corpus=corpus, run=self._run)
        joining = corpus.labelled.take(self._fold.held_out)
        taught = lesson.sample_epoch if lesson else None
        sampler = epoch_sampler(stage, corpus, labelled=rows, joining=joining, taught=taught)
        result = go_on(self.learner, sampler, stage, epochs_before=len(self.history))
        if not stage.closing_rows:
            return result
        closing = stage.closing
        sampler = epoch_sampler(closing, corpus, labelled=rows, joining=joining, taught=None)
        epochs = len(self.history) + len(result.history)
        closed = go_on(result.learner, sampler, closing, epochs_before=epochs)
        return replace(closed, history=result.history + closed.history)

    def _record(
        self, stage: Stage, result: StageResult, lesson: Lesson | None, *, is_kept: bool
    ) -> None:
        shares = lesson.shares if lesson else {}
        record = StageRecord(
            stage.name,
            epochs=len(result.history),
            kept=is_kept,
            settings=stage.settings.model_dump(exclude_none=True),
            teachers={name: round(share, 3) for name, share in shares.items()},
        )
        self.records.append(record)
