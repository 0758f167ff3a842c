"""A run's teachers: fitted on each fold, blended, and asked about texts that nobody labelled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from textcnn_training.corpus.augment import spliced, with_markers, without_markers
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, RowSampler
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.vocabulary import is_a_word
from textcnn_training.network.learner import Learner
from textcnn_training.progress import phase
from textcnn_training.run import TrainingRun
from textcnn_training.stage import Stage
from textcnn_training.teachers.blend import Blend, weigh_out_of_fold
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
    def lesson(self, stage: Stage, fold: Fold, learner: Learner, run: TrainingRun) -> Lesson | None:
        """Return what the teachers label in each epoch, or None if the network knows as much."""
        if not (teachers := self._roster.teachers(fold)):
            return None
        if self._settings.folds is not None:
            blend = self._blend_of_folds
            rows = self._transfer_rows(stage, fold, teachers, blend)
            return Lesson(lambda _: rows, blend.shares)

        itself: Teacher = NetworkTeacher(learner, len(self._corpus.labels))
        teachers = [itself, *teachers]
        of_ids = [teacher for teacher in teachers if not teacher.reads_text]
        alone, id_blend, blend = (self._weigh(each, fold) for each in ([itself], of_ids, teachers))
        run.say(f"validation loss {alone.loss:.3f} alone, {blend.loss:.3f} with its teachers")
        rows = self._corpus.labelled.take(np.arange(0))
        if len(of_ids) < len(teachers) and blend.loss < _WORTHWHILE * alone.loss:
            rows = self._transfer_rows(stage, fold, teachers, blend)
        # Splices stand in for transfer texts only where those are fewer than the real ones.
        real = self._corpus.training_rows(fold)
        needs_splices = stage.splices and len(rows.sequences.ids) <= len(real.sequences.ids)
        if needs_splices and id_blend.loss < _WORTHWHILE * alone.loss:
            splices = _splicer(stage.splices, real, of_ids, id_blend, self._corpus)
            return Lesson(
                lambda random: splices(random) + rows, (blend if len(rows) else id_blend).shares
            )
        return Lesson(lambda _: rows, blend.shares) if len(rows) else None

    def _weigh(self, teachers: list[Teacher], fold: Fold) -> Blend:
        return weigh_out_of_fold(lambda _: teachers, [fold], self._corpus)

    @cached_property
    def _blend_of_folds(self) -> Blend:
        folds, prior = self._settings.folds, self._roster.prior
        if not folds:
            return Blend(prior, loss=float("nan"))
        blend = weigh_out_of_fold(self._roster.teachers, folds, self._corpus, prior=prior)
        shares = [f"{share:.2f} of {name}" for name, share in blend.shares.items()]
        self._run.say(f"the network learns from {', '.join(shares)}")
        return blend

    def _transfer_rows(
        self, stage: Stage, fold: Fold, teachers: list[Teacher], blend: Blend
    ) -> Dataset:
        """Label the unlabelled texts and the variations, with no trace of the held-out rows."""
        corpus, variations = self._corpus, self._variations
        as_targets = corpus.objective.softened if stage.softens else corpus.objective.scores

        def labelled(rows: Dataset) -> Dataset:
            if not len(rows):
                return rows
            return rows.labelled_as(as_targets(blend.logits(teachers, rows)).numpy())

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
            reworded_share=self._settings.reworded_share,
            random=self._run.reseed("transfer"),
        )


def _splicer(
    count: int, real: Dataset, teachers: list[Teacher], blend: Blend, corpus: Corpus
) -> RowSampler:
    """Make new rows in each epoch, and have them labelled by teachers that read ids."""
    markers = corpus.vocabulary.markers
    bare = without_markers(real.sequences, markers)

    def sample(random: np.random.Generator) -> Dataset:
        rows = Dataset.unlabelled(with_markers(spliced(bare, count, random), markers))
        return rows.labelled_as(corpus.objective.scores(blend.logits(teachers, rows)).numpy())

    return sample
