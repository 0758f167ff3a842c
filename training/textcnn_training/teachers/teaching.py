"""A run's teachers: fitted on each fold, blended, and asked about texts that nobody labelled."""

from collections.abc import Callable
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
        corpus = self._corpus
        if not (others := self._roster.teachers(fold)):
            return None
        network: list[Teacher] = [NetworkTeacher(learner, len(corpus.labels))] if learner else []
        teachers = network + others
        blend_of = self._weigher(network, (fold,) if network else self._settings.folds)
        blend = blend_of(teachers)
        if network and blend.loss >= _WORTHWHILE * blend_of(network).loss:
            run.say("on the validation rows, the network knows as much as its teachers")
            return None
        run.say(f"the network learns from {blend}")
        rows, real = self._transfer_rows(fold, teachers, blend), corpus.training_rows(fold)
        # Splices stand in for too few transfer texts. Only they show tags in new company.
        are_too_few = len(rows.sequences.ids) <= len(real.sequences.ids)
        if not stage.splices or not (are_too_few or corpus.objective.task == MULTI_LABEL):
            return Lesson(lambda _: rows, blend.shares)
        of_ids = [teacher for teacher in teachers if not teacher.reads_text]
        splices = _splicer(stage, real, of_ids, blend_of(of_ids), corpus)
        return Lesson(lambda random: splices(random) + rows, blend.shares)

    def _weigher(
        self, network: list[Teacher], folds: tuple[Fold, ...]
    ) -> Callable[[list[Teacher]], Blend]:
        """Have all teachers answer the folds' held-out rows, for any of them to be blended on."""
        roster, objective = self._roster, self._corpus.objective
        if not folds:
            return lambda _: Blend(roster.prior, loss=float("nan"))

        def answers(fold: Fold, held_out: Dataset) -> Scored:
            rows = roster.rows_to_weigh_on(held_out)
            logits = [teacher.logits(rows) for teacher in network + roster.teachers(fold)]
            return Scored(rows, torch.stack(logits, dim=-1))

        scored = out_of_fold(folds, self._corpus, answers)
        names = [teacher.name for teacher in network + roster.teachers(folds[0])]
        logits = dict(zip(names, scored.logits.unbind(dim=-1), strict=True))
        prior = None if network else roster.prior  # without a network, the rows are few
        return lambda teachers: fit_blend(
            {each.name: logits[each.name] for each in teachers}, scored.rows, objective, prior=prior
        )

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
