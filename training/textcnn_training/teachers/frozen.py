"""The encoder as it is, with a regression on top: the best teacher where rows are few."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.labels import Label
from textcnn.sequences import Indices
from textcnn.task import NUMERIC, SINGLE_LABEL
from textcnn_training.data.dataset import Dataset
from textcnn_training.data.label_names import label_words
from textcnn_training.objective import Objective
from textcnn_training.optimizing.calibration import best_calibration
from textcnn_training.pretrained.encoder import Encoder
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.regression import Embedded, Regression, fit_regression, self_trained

REWORDED_SHARE = 0.75  # of the variations that this teacher labels
_LOOSENESSES = (100.0, 16.0, 3.0, 0.5)
_LOOSEST_SELF_TRAINING = 30
_FEWEST_TO_SELF_TRAIN = 100


def unit_vectors(
    encoder: Encoder, texts: list[str], run: TrainingRun, *, what: str, key: str = ""
) -> Tensor:
    """Embed texts, or take their vectors from an interrupted run. `what` and `key` name them."""

    def embed() -> Tensor:
        with encoder.fast_arithmetic():
            return functional.normalize(encoder.embed(texts, f"embedding {what}")).half()

    return run.remembered(f"vectors of {what}{key}", embed).float()


def name_rows(labels: tuple[Label, ...], objective: Objective) -> tuple[list[str], Tensor]:
    """Return the labels' names as texts, where they are words, and their targets."""
    words = {} if objective.task == NUMERIC else label_words(labels)
    return list(words.values()), torch.eye(len(labels))[list(words)]


class FrozenEncoder:
    """Fits regressions on any part of the labelled rows, which it embeds once."""

    def __init__(
        self,
        encoder: Encoder,
        texts: list[str],
        rows: Dataset,
        *,
        labels: tuple[Label, ...],
        fold_of: Indices,
        pool: Tensor,
        objective: Objective,
        run: TrainingRun,
    ) -> None:
        """`pool` holds the vectors of unlabelled texts."""
        vectors = unit_vectors(encoder, texts, run, what="the rows")
        names, name_targets = name_rows(labels, objective)
        name_vectors = unit_vectors(encoder, names, run, what="the labels")
        self.rows = Embedded(vectors, torch.tensor(rows.targets), torch.tensor(rows.weights))
        self._names = Embedded(name_vectors, name_targets, torch.ones(len(names)))
        self._pool, self._objective = pool, objective
        self._looseness = self._best_looseness(rows, fold_of)

    def teachers(self, rows: Indices) -> list[Regression]:
        known, objective = self.rows.take(rows) + self._names, self._objective
        plain = fit_regression(known, objective, looseness=self._looseness)
        if objective.task != SINGLE_LABEL or len(self._pool) < _FEWEST_TO_SELF_TRAIN:
            return [plain]
        looseness = min(self._looseness, _LOOSEST_SELF_TRAINING)
        return [plain, self_trained(plain, known, self._pool, objective, looseness=looseness)]

    def _best_looseness(self, rows: Dataset, fold_of: Indices) -> float:
        """Tighten the regression for as long as that lowers its loss out of fold."""
        judged = np.flatnonzero(fold_of >= 0)
        best, lowest = _LOOSENESSES[0], float("inf")
        for looseness in _LOOSENESSES if len(judged) else ():
            logits = self._out_of_fold(fold_of, looseness)[torch.from_numpy(judged)]
            loss = best_calibration(logits, rows.take(judged), self._objective).loss
            if loss >= lowest:
                break
            best, lowest = looseness, loss
        return best

    def _out_of_fold(self, fold_of: Indices, looseness: float) -> Tensor:
        logits = torch.zeros_like(self.rows.targets)
        for fold in np.unique(fold_of[fold_of >= 0]):
            known = self.rows.take(np.flatnonzero(fold_of != fold)) + self._names
            regression = fit_regression(known, self._objective, looseness=looseness)
            held_out = torch.from_numpy(fold_of == fold)
            logits[held_out] = regression.logits(self.rows.vectors[held_out])
        return logits
