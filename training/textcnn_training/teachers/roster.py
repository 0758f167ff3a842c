"""The one place that asks who the teachers are."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, rows_within
from textcnn_training.corpus.folds import Fold
from textcnn_training.pretrained.encoder import Encoder, larger_encoder
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.classifier_teacher import ClassifierTeacher
from textcnn_training.teachers.fine_tuned import FineTunedEncoder
from textcnn_training.teachers.frozen import PENALTIES, FrozenEncoder, best_penalty
from textcnn_training.teachers.mentions import MentionTeacher
from textcnn_training.teachers.ngrams import NgramTeacher, SpellingTeacher
from textcnn_training.teachers.recall import with_stand_in
from textcnn_training.teachers.remembered import unit_vectors
from textcnn_training.teachers.self_training import Neighbourhood, SelfTrainedEncoder
from textcnn_training.teachers.settings import TeachingSettings
from textcnn_training.teachers.teacher import Teacher
from textcnn_training.teachers.variations import texts_within, tokens_of

FEWEST_TEXTS = 20  # for a stand-in to label


class Roster:
    """`corpus` has only the unlabelled texts that there is time for, and the stand-ins' rows."""

    def __init__(
        self,
        corpus: Corpus,
        settings: TeachingSettings,
        *,
        main_fold: Fold,
        encoder: Encoder | None,
        classifier: ClassifierTeacher | None,
        by_names: bool,
        run: TrainingRun,
    ) -> None:
        self.settings, self._main_fold, self._run = settings, main_fold, run
        self._classifier, self._fitted = classifier, dict[Fold, list[Teacher]]()
        self._frozen_by_fold: dict[tuple[Fold, float], FrozenEncoder] = {}
        self._cost = 1.0
        if encoder and settings.asks_encoder:
            self._encoder = larger_encoder(encoder, run) if settings.larger_encoder else encoder
            self._vectors, self._cost = (
                unit_vectors(self._encoder, run),
                self._encoder.relative_cost,
            )
        self.corpus = self._within_budget(corpus)
        self.stand_ins: list[Teacher] = [classifier] if classifier else []
        if by_names:
            named = FrozenEncoder(
                corpus.names, corpus.objective, vectors=self._vectors, penalty=PENALTIES[0]
            )
            self.stand_ins.append(self._with_self_trained(named)[-1])
        if self.stand_ins and len(self.corpus.unlabeled) >= FEWEST_TEXTS:
            self.corpus = with_stand_in(
                self.corpus,
                self.stand_in_logits(self.corpus.unlabeled),
                rows_a_label=settings.recalled_a_label,
                random=run.reseed("split"),
            )

    def _within_budget(self, corpus: Corpus) -> Corpus:
        texts = corpus.unlabeled.texts or []
        if not self.settings.asks_encoder:
            return corpus
        count = max(texts_within(texts, self._afforded(self.settings.pool_tokens)), FEWEST_TEXTS)
        if count >= len(texts):
            return corpus
        self._run.say(f"the encoder has time for {count:,} of the {len(texts):,} unlabelled texts")
        return replace(corpus, unlabeled=corpus.unlabeled.take(np.arange(count)))

    def _afforded(self, tokens: int) -> int:
        return int(tokens / self._cost)

    @property
    def variation_tokens(self) -> int:
        settings = self.settings
        left = self._afforded(settings.total_tokens) - tokens_of(self.corpus.unlabeled.texts or [])
        return max(min(self._afforded(settings.variation_tokens), left), 0)

    @property
    def prior(self) -> dict[str, float]:
        """The teachers' shares before any labelled row has spoken."""
        trusted = [teacher.name for teacher in self.stand_ins] or [FrozenEncoder.name]
        return dict.fromkeys(trusted, 1 / len(trusted))

    def stand_in_logits(self, rows: Dataset) -> Tensor:
        return torch.stack([teacher.logits(rows) for teacher in self.stand_ins]).mean(dim=0)

    def teachers(self, fold: Fold) -> list[Teacher]:
        """Return the teachers, fitted without the rows that the fold holds out."""
        if fold not in self._fitted:
            self._fitted[fold] = self._fit(fold) if len(self.corpus.labelled) else self.stand_ins
        return self._fitted[fold]

    def tuned_vectors(self, fold: Fold) -> Tensor | None:
        if not (tuned := self._fine_tuned) or fold is not self._main_fold:
            return None
        return tuned.token_vectors(self.corpus.vocabulary.tokens)

    def _fit(self, fold: Fold) -> list[Teacher]:
        corpus, settings, objective = self.corpus, self.settings, self.corpus.objective
        rows = corpus.training_rows(fold) + corpus.names + corpus.recalled
        teachers: list[Teacher] = [self._classifier] if self._classifier else []
        if settings.frozen_tokens:
            teachers += self._with_self_trained(self._frozen(fold, self._penalty))
        if self._fine_tuned and fold is self._main_fold:  # too slow to tune again for another
            teachers.append(self._fine_tuned)
        if settings.ngrams:
            teachers.append(NgramTeacher(rows, objective))
        if settings.spellings:
            teachers.append(SpellingTeacher(rows, objective, tokens=corpus.vocabulary.tokens))
        if settings.mentions:
            teachers.append(MentionTeacher(rows, corpus))
        return teachers

    def _frozen(self, fold: Fold, penalty: float) -> FrozenEncoder:
        if (fold, penalty) not in self._frozen_by_fold:
            corpus = self.corpus
            sample = corpus.labelled.take(np.setdiff1d(self._frozen_rows, fold.held_out))
            rows = sample + corpus.names + corpus.recalled
            teacher = FrozenEncoder(rows, corpus.objective, vectors=self._vectors, penalty=penalty)
            self._frozen_by_fold[fold, penalty] = teacher
        return self._frozen_by_fold[fold, penalty]

    @cached_property
    def _frozen_rows(self) -> np.ndarray:
        budget, lengths = (
            self._afforded(self.settings.frozen_tokens),
            self.corpus.labelled.sequences.lengths,
        )
        return rows_within(lengths, budget, self._run.reseed("frozen"))

    @cached_property
    def _penalty(self) -> float:
        folds = (self._main_fold,) if self.settings.folds is None else self.settings.folds
        return best_penalty(self._frozen, folds, self.corpus)

    def _with_self_trained(self, frozen: FrozenEncoder) -> list[Teacher]:
        if not self.settings.self_trains:
            return [frozen]
        return [frozen, SelfTrainedEncoder(frozen, self._neighbourhood)]

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self._vectors(self.corpus.unlabeled))

    @cached_property
    def _fine_tuned(self) -> FineTunedEncoder | None:
        if not self.settings.fine_tuned_tokens:
            return None
        return FineTunedEncoder(
            self.corpus.training_rows(self._main_fold),
            self.corpus.objective,
            encoder=self._encoder,
            budget=self._afforded(self.settings.fine_tuned_tokens),
            to_label=self._afforded(self.settings.total_tokens),
            run=self._run,
        )
