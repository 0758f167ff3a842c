"""A run's teachers: fitted on each fold, blended, and asked about texts that nobody labelled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from textcnn.data.task import MULTI_LABEL
from textcnn_training.calibration.out_of_fold import Scored, out_of_fold
from textcnn_training.corpus.augment import spliced, with_markers, without_markers
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, RowSampler
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.vocabulary import is_a_word
from textcnn_training.network.learner import Learner
from textcnn_training.progress import phase
from textcnn_training.run import TrainingRun
from textcnn_training.stage import Stage
from textcnn_training.teachers.blend import Blend, fit_blend
from textcnn_training.teachers.network_teacher import NetworkTeacher
from textcnn_training.teachers.roster import Roster
from textcnn_training.teachers.teacher import Teacher
from textcnn_training.teachers.variations import Variations, make_variations

# A blend must beat the network by this factor in loss to be worth learning from.
_WORTHWHILE = 0.98


@dataclass(frozen=True)
class Lesson:
    sample_epoch: RowSampler
    shares: dict[str, float]  # of each teacher


class Teaching:
    def __init__(self, roster: Roster, token_vectors: Tensor | None, run: TrainingRun) -> None:
        """`token_vectors` say which words are alike, for variations."""
        self._roster, self._corpus, self._settings = roster, roster.corpus, roster.settings
        self._token_vectors, self._run = token_vectors, run

    @phase("weighing the teachers")
    def lesson(
        self, stage: Stage, fold: Fold, learner: Learner | None, run: TrainingRun
    ) -> Lesson | None:
        """Return what the teachers label in each epoch, or None if the network knows as much.

        A `learner` that has been trained teaches too, and the fold that it has not seen weighs it.
        """
        corpus, teachers = self._corpus, self._roster.teachers(fold)
        if not teachers:
            return None
        if learner is None:
            rows = self._transfer_rows(fold, teachers, self._blend_of_folds)
            return Lesson(lambda _: rows, self._blend_of_folds.shares)

        itself: Teacher = NetworkTeacher(learner, len(corpus.labels))
        teachers = [itself, *teachers]
        of_ids = [teacher for teacher in teachers if not teacher.reads_text]
        held_out = self._roster.rows_to_weigh_on(corpus.validation_rows(fold))
        answers = {teacher.name: teacher.logits(held_out) for teacher in teachers}
        alone, id_blend, blend = (
            fit_blend({each.name: answers[each.name] for each in some}, held_out, corpus.objective)
            for some in ([itself], of_ids, teachers)
        )
        run.say(f"validation loss {alone.loss:.3f} alone, {blend.loss:.3f} with its teachers")
        if blend.loss >= _WORTHWHILE * alone.loss:
            return None
        rows = self._transfer_rows(fold, teachers, blend)
        # Splices stand in for too few transfer texts. Only they show tags in new company.
        real = corpus.training_rows(fold)
        are_too_few = len(rows.sequences.ids) <= len(real.sequences.ids)
        needs_splices = are_too_few or corpus.objective.task == MULTI_LABEL
        splices = _splicer(stage, real, of_ids, id_blend, corpus)
        return Lesson(
            lambda random: splices(random) + rows if needs_splices and stage.splices else rows,
            blend.shares,
        )

    @cached_property
    def _blend_of_folds(self) -> Blend:
        roster, folds = self._roster, self._settings.folds
        if not folds:
            return Blend(roster.prior, loss=float("nan"))

        def answers(fold: Fold, held_out: Dataset) -> Scored:
            rows = roster.rows_to_weigh_on(held_out)
            logits = [teacher.logits(rows) for teacher in roster.teachers(fold)]
            return Scored(rows, torch.stack(logits, dim=-1))

        scored = out_of_fold(folds, self._corpus, answers)
        names = [teacher.name for teacher in roster.teachers(folds[0])]
        logits = dict(zip(names, scored.logits.unbind(dim=-1), strict=True))
        blend = fit_blend(logits, scored.rows, self._corpus.objective, prior=roster.prior)
        shares = [f"{share:.2f} of {name}" for name, share in blend.shares.items()]
        self._run.say(f"the network learns from {', '.join(shares)}")
        return blend

    def _transfer_rows(self, fold: Fold, teachers: list[Teacher], blend: Blend) -> Dataset:
        """Label the unlabelled texts and the variations, with no trace of the held-out rows."""
        corpus, variations = self._corpus, self._variations

        def labelled(rows: Dataset) -> Dataset:
            if not len(rows):
                return rows
            return rows.labelled_as(corpus.objective.softened(blend.logits(teachers, rows)).numpy())

        usable = np.flatnonzero(variations.apart_from(fold.held_out))
        rows = labelled(corpus.unlabeled + corpus.encode([variations.texts[at] for at in usable]))
        if self._settings.words:
            words = [
                each for each in corpus.vocabulary.bare_tokens if len(each) > 2 and is_a_word(each)
            ]
            rows += labelled(corpus.encode(words))
        return rows

    @cached_property
    def _variations(self) -> Variations:
        corpus = self._corpus
        originals = corpus.labelled + corpus.names
        return make_variations(
            [*(originals.texts or []), *(corpus.unlabeled.texts or [])],
            budget=self._roster.variation_tokens,
            vocabulary=corpus.vocabulary,
            tokenizer=corpus.tokenizer,
            vectors=self._token_vectors,
            random=self._run.reseed("transfer"),
        )


def _splicer(
    stage: Stage, real: Dataset, teachers: list[Teacher], blend: Blend, corpus: Corpus
) -> RowSampler:
    """Make new rows in each epoch, and have them labelled by teachers that read ids."""
    markers = corpus.vocabulary.markers
    bare = without_markers(real.sequences, markers)

    def sample(random: np.random.Generator) -> Dataset:
        rows = Dataset.unlabelled(with_markers(spliced(bare, stage.splices, random), markers))
        return rows.labelled_as(corpus.objective.scores(blend.logits(teachers, rows)).numpy())

    return sample
