"""The one place that asks who the teachers are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from textcnn.data.sequences import Indices
from textcnn_training.calibration.out_of_fold import Scored, out_of_fold
from textcnn_training.calibration.temperature import best_temperature
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, rows_within
from textcnn_training.corpus.folds import Fold
from textcnn_training.pretrained.encoder import Encoder, larger_encoder
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.classifier_teacher import ClassifierTeacher
from textcnn_training.teachers.fine_tuned import FineTunedEncoder
from textcnn_training.teachers.frozen import PENALTIES, FrozenEncoder, best_settings
from textcnn_training.teachers.mentions import MentionTeacher
from textcnn_training.teachers.ngrams import NgramTeacher, SpellingTeacher
from textcnn_training.teachers.recall import with_stand_in
from textcnn_training.teachers.self_training import Neighbourhood, SelfTrainedEncoder
from textcnn_training.teachers.settings import FEWEST_TEXTS, TeachingSettings
from textcnn_training.teachers.teacher import Teacher
from textcnn_training.teachers.text_vectors import TextVectors, text_vectors
from textcnn_training.teachers.variations import by_sentences, texts_within, tokens_of

# Shares of the frozen encoder's budget.
_TO_CHOOSE, _TO_WEIGH, _TO_FIT = 0.4, 0.3, 2
_POOL_SHARE = 0.8  # of the transfer tokens; the rest are for variations
_TYPICAL_ROWS = 300
_TOKENS_TIMES_LABELS = 200_000_000  # each variation has a target for every label, in memory


class Roster:
    """`corpus` has only the unlabelled texts that there is time for, and the stand-ins' rows."""

    def __init__(
        self,
        corpus: Corpus,
        settings: TeachingSettings,
        *,
        main_fold: Fold,
        encoders: Sequence[Encoder],
        classifier: ClassifierTeacher | None,
        by_names: bool,
        run: TrainingRun,
    ) -> None:
        self.corpus, self.settings, self._main_fold, self._run = corpus, settings, main_fold, run
        self._classifier, self._fitted = classifier, dict[Fold, list[Teacher]]()
        self._encoders, self._cost = list(encoders), 0.0
        if settings.fine_tuned_tokens:
            self._cost += encoders[0].relative_cost
        if settings.frozen_tokens:
            self._vectors, self._penalty = self._choose_encoder()
            self._cost += self._vectors.cost
        if settings.asks_encoder:
            pool = self._pool_within_budget(keeps_whole=by_names or bool(classifier))
            self.corpus = replace(corpus, unlabeled=pool)
        self.stand_ins: list[Teacher] = [classifier] if classifier else []
        if by_names:
            named = FrozenEncoder(
                corpus.names, corpus.objective, vectors=self._vectors, penalty=PENALTIES[0]
            )
            self.stand_ins.append(self._with_self_trained(named)[-1])
        if self.stand_ins and len(self.corpus.unlabeled) >= FEWEST_TEXTS:
            logits = self.stand_in_logits(self.corpus.unlabeled)
            self.corpus = with_stand_in(self.corpus, logits, random=run.reseed("split"))

    @property
    def variation_tokens(self) -> int:
        settings = self.settings
        left = self._afforded(settings.transfer_tokens) - tokens_of(
            self.corpus.unlabeled.texts or []
        )
        fitting = _TOKENS_TIMES_LABELS // len(self.corpus.labels)
        return max(min(self._afforded(settings.variation_tokens), left, fitting), 0)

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

    def rows_to_weigh_on(self, held_out: Dataset) -> Dataset:
        """Of long texts, an encoder has time for only some."""
        if not (tokens := int(_TO_WEIGH * self.settings.frozen_tokens)):
            return held_out
        return held_out.take(np.sort(self._sample(held_out, tokens)))

    def tuned_vectors(self, fold: Fold) -> Tensor | None:
        if not (tuned := self._fine_tuned) or fold is not self._main_fold:
            return None
        return tuned.token_vectors(self.corpus.vocabulary.tokens)

    def _afforded(self, tokens: float) -> int:
        return int(tokens / max(self._cost, 1))

    def _sample(self, rows: Dataset, tokens: float) -> Indices:
        """A smaller sample is part of a larger one, so that no text is read in vain."""
        return rows_within(rows.sequences.lengths, int(tokens), self._run.reseed("frozen"))

    def _choose_encoder(self) -> tuple[TextVectors, float]:
        corpus, settings, (first, *others) = self.corpus, self.settings, self._encoders
        encoders = [larger_encoder(first, self._run) if settings.larger_encoder else first]
        encoders += others if settings.folds else []  # only held-out rows can speak for them
        tokens = _TO_CHOOSE * settings.frozen_tokens / encoders[0].relative_cost
        typical = corpus.labelled.take(self._sample(corpus.labelled, tokens)[:_TYPICAL_ROWS])
        typical += corpus.names
        candidates = [text_vectors(each, typical, self._run) for each in encoders]
        if not settings.folds:
            return candidates[0], PENALTIES[0]

        def loss_with(vectors: TextVectors, penalty: float) -> float:
            def score(fold: Fold, held_out: Dataset) -> Scored:
                rows = self.rows_to_weigh_on(held_out)
                return Scored(rows, self._frozen(fold, vectors, penalty, tokens).logits(rows))

            return best_temperature(
                out_of_fold(settings.folds, corpus, score), corpus.objective
            ).loss

        vectors, penalty = best_settings(loss_with, candidates)
        self._run.say(f"the frozen encoder is {vectors.name}")
        return vectors, penalty

    def _pool_within_budget(self, *, keeps_whole: bool) -> Dataset:
        """A stand-in is judged on whole texts. Otherwise sentences teach more for each token."""
        texts = self.corpus.unlabeled.texts or []
        tokens = self._afforded(_POOL_SHARE * self.settings.transfer_tokens)
        parts = texts if keeps_whole else by_sentences(texts, self._run.reseed("sentences"))
        count = max(texts_within(parts, tokens), FEWEST_TEXTS)
        if count < len(parts):
            self._run.say(
                f"the encoder has time for {count / len(parts):.0%} of the unlabelled texts"
            )
        return self.corpus.encode(parts[:count])

    def _fit(self, fold: Fold) -> list[Teacher]:
        corpus, settings, objective = self.corpus, self.settings, self.corpus.objective
        rows = corpus.training_rows(fold) + corpus.names + corpus.recalled
        teachers: list[Teacher] = [self._classifier] if self._classifier else []
        if settings.frozen_tokens:
            tokens = _TO_FIT * settings.frozen_tokens / self._vectors.cost
            frozen = self._frozen(fold, self._vectors, self._penalty, tokens)
            teachers += self._with_self_trained(frozen)
        if self._fine_tuned and fold is self._main_fold:  # too slow to tune again for another
            teachers.append(self._fine_tuned)
        if settings.ngrams:
            teachers.append(NgramTeacher(rows, objective))
        if settings.spellings:
            teachers.append(SpellingTeacher(rows, objective, tokens=corpus.vocabulary.tokens))
        if settings.mentions:
            teachers.append(MentionTeacher(rows, corpus))
        return teachers

    def _frozen(
        self, fold: Fold, vectors: TextVectors, penalty: float, tokens: float
    ) -> FrozenEncoder:
        corpus = self.corpus
        sample = np.setdiff1d(self._sample(corpus.labelled, tokens), fold.held_out)
        rows = corpus.labelled.take(sample) + corpus.names + corpus.recalled
        return FrozenEncoder(rows, corpus.objective, vectors=vectors, penalty=penalty)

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
        encoder = self._encoders[0]
        return FineTunedEncoder(
            self.corpus.training_rows(self._main_fold),
            self.corpus.objective,
            encoder=encoder,
            budget=int(self.settings.fine_tuned_tokens / encoder.relative_cost),
            to_label=self.settings.transfer_tokens,
            run=self._run,
        )
