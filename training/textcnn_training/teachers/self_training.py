"""The frozen encoder, improved on its own guesses for unlabelled texts.

It needs no more labelled rows than the labels' names.
"""

import math

import torch
from scipy.optimize import brentq
from torch import Tensor
from torch.nn import functional

from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import CrossEntropy
from textcnn_training.teachers.frozen import FrozenEncoder
from textcnn_training.teachers.regression import Embedded, Regression, fit_regression
from textcnn_training.teachers.teacher import Teacher

_ROUNDS = 2
_LEAST_PENALTY = 1 / 30
_GUESS_WEIGHT = 0.3  # of an unlabelled row, beside a labelled one
_GUESS_CONFIDENCE = 0.9
_MOST_GUESSES = 20_000
_NEIGHBOURS, _HOPS = 10, 2
_COSINE_TO_LOGIT = 20


class Neighbourhood:
    """Unlabelled texts' vectors, and which lie nearest to each."""

    def __init__(self, vectors: Tensor) -> None:
        self.vectors = pool = vectors[:_MOST_GUESSES]
        count = min(_NEIGHBOURS + 1, len(pool) // 50 + 1)  # a small pool has fewer that are near
        nearest = [(part @ pool.T).topk(count).indices for part in torch.split(pool, 1024)]
        self._nearest = torch.cat(nearest)  # [texts, count], each text itself among them

    def shared(self, scores: Tensor) -> Tensor:
        """Texts that lie close together tend to have one label."""
        around = scores
        for _ in range(_HOPS):
            around = functional.embedding_bag(self._nearest, around, mode="mean")
        return (scores + around) / 2


class SelfTrainedEncoder(Teacher):
    name = "the self-trained encoder"
    reads_text = True

    def __init__(self, frozen: FrozenEncoder, pool: Neighbourhood) -> None:
        regression = self_trained(frozen.regression, frozen.rows, pool, penalty=frozen.penalty)
        clarity = _clarity(frozen.rows, pool.vectors)
        factor = _factor_for_confidence(regression.logits(pool.vectors), clarity)
        self._regression = Regression(factor * regression.weight, factor * regression.bias)
        self._vectors = frozen.vectors

    def logits(self, rows: Dataset) -> Tensor:
        return self._regression.logits(self._vectors(rows))


def self_trained(
    regression: Regression, rows: Embedded, pool: Neighbourhood, *, penalty: float
) -> Regression:
    """`regression` was fitted to the labelled `rows`."""
    penalty = max(penalty, _LEAST_PENALTY)
    for _ in range(_ROUNDS):
        logits = regression.logits(pool.vectors)
        scores = (logits * _factor_for_confidence(logits, _GUESS_CONFIDENCE)).softmax(dim=1)
        guesses = functional.normalize(_evened(pool.shared(scores)).square(), p=1, dim=1)
        guessed = Embedded(pool.vectors, guesses, torch.full([len(guesses)], _GUESS_WEIGHT))
        regression = fit_regression(
            rows + guessed, CrossEntropy(), penalty=penalty, start=regression
        )
    return regression


def _evened(scores: Tensor) -> Tensor:
    """Some labels attract too many texts. Undo half of that: the labels may really be uneven."""
    shares = scores.mean(dim=0).clamp(min=1e-9)
    return functional.normalize(scores / shares.sqrt(), p=1, dim=1)


def _clarity(rows: Embedded, pool: Tensor) -> float:
    """Guesses do not say how sure to be. How clearly one label is the nearest is the best guide."""
    centres = functional.normalize(rows.targets.T @ rows.vectors)
    return float((_COSINE_TO_LOGIT * pool @ centres.T).softmax(dim=1).amax(dim=1).mean())


def _factor_for_confidence(logits: Tensor, confidence: float) -> float:
    """Find the factor on logits at which the best label's score has this mean."""
    sample = logits[:4000]

    def excess(log_factor: float) -> float:
        best = (sample * math.exp(log_factor)).softmax(dim=1).amax(dim=1)
        return float(best.mean()) - confidence

    low, high = -6.0, 8.0
    if excess(low) >= 0 or excess(high) <= 0:
        return 1.0
    return math.exp(brentq(excess, low, high, xtol=1e-2))
