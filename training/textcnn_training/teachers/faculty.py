"""A small file's teachers: fitted on any part of its rows, and blended by their folds."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from textcnn.examples import Examples
from textcnn.sequences import Indices, Sequences
from textcnn_training.data.dataset import Dataset
from textcnn_training.data.splitting import unseen_texts
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.plan import Plan
from textcnn_training.pretrained.encoder import larger_encoder
from textcnn_training.pretrained.start import Start
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.blend import Blend, fit_blend
from textcnn_training.teachers.frozen import REWORDED_SHARE, FrozenEncoder, name_rows, unit_vectors
from textcnn_training.teachers.ngrams import NgramTeacher
from textcnn_training.teachers.regression import Regression
from textcnn_training.teachers.teacher import ask
from textcnn_training.teachers.transfer_texts import transfer_texts


@dataclass(frozen=True)
class _Teachers:
    regressions: list[Regression]
    ngrams: NgramTeacher

    def ask(self, vectors: Tensor, sequences: Sequences) -> dict[str, Tensor]:
        return ask(self.regressions, vectors) | ask([self.ngrams], sequences)


class Faculty:
    def __init__(
        self,
        examples: Examples,
        data: TokenizedSplit,
        fold_of: Indices,
        *,
        start: Start,
        plan: Plan,
        run: TrainingRun,
    ) -> None:
        assert start.encoder is not None
        settings, self._data = plan.recipe.distillation, data
        encoder = start.encoder
        if settings.larger_encoder and not plan.encoder:
            encoder = larger_encoder(encoder, run)
        names, name_targets = name_rows(data.labels, data.objective)
        self._names = Dataset.unweighted(data.encode(names), name_targets.numpy())
        self._transfer = transfer_texts(
            examples.texts + names,
            unlabeled=unseen_texts(plan.unlabeled, examples),
            budget=int(settings.frozen_tokens / encoder.relative_cost),
            tokenizer=data.tokenizer,
            vectors=start.encoder_vectors,
            random=run.reseed("transfer"),
            reworded_share=REWORDED_SHARE,
        )
        texts = self._transfer.texts
        run.say(f"{encoder.name} reads {len(examples) + len(texts):,} texts")
        self._sequences = data.encode(texts)
        self._vectors = unit_vectors(encoder, texts, run, what="the transfer texts")
        self._frozen = FrozenEncoder(
            encoder,
            examples.texts,
            data.train,
            labels=data.labels,
            fold_of=fold_of,
            pool=self._vectors[: self._transfer.unlabeled],
            objective=data.objective,
            run=run,
        )
        self._fitted: dict[bytes, _Teachers] = {}
        self._blend = self._blend_by_folds(fold_of)
        shares = [f"{share:.2f} of {name}" for name, share in self._blend.shares.items()]
        run.say(f"the network learns from {', '.join(shares)}")

    def rows_to_learn(self, *, held_out: Indices) -> Dataset:
        """Return real and taught rows, with no trace of the held-out ones."""
        data, usable = self._data, np.flatnonzero(self._transfer.apart_from(held_out))
        sequences, vectors = self._sequences.take(usable), self._vectors[torch.from_numpy(usable)]
        logits = self._blend.logits(self._teachers_without(held_out).ask(vectors, sequences))
        taught = Dataset.unweighted(sequences, data.objective.softened(logits).numpy())
        return data.train.take(self._all_but(held_out)) + self._names + taught

    def _all_but(self, held_out: Indices) -> Indices:
        return np.delete(np.arange(len(self._data.train)), held_out)

    def _teachers_without(self, held_out: Indices) -> _Teachers:
        if (key := held_out.tobytes()) not in self._fitted:
            rows, data = self._all_but(held_out), self._data
            ngrams = NgramTeacher(data.train.take(rows) + self._names, data.objective)
            self._fitted[key] = _Teachers(self._frozen.teachers(rows), ngrams)
        return self._fitted[key]

    def _blend_by_folds(self, fold_of: Indices) -> Blend:
        train = self._data.train
        folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of[fold_of >= 0])]
        answers = [
            self._teachers_without(rows).ask(
                self._frozen.rows.take(rows).vectors, train.sequences.take(rows)
            )
            for rows in folds
        ]
        logits = {name: torch.cat([each[name] for each in answers]) for name in answers[0]}
        judged = train.take(np.concatenate(folds))
        return fit_blend(logits, judged, self._data.objective, trusted=Regression.name)
