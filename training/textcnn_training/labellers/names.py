"""The labels' names as the labeller: the nearest one, improved by self-training on the texts."""

import hashlib

import torch
from torch import Tensor
from torch.nn import functional

from textcnn.task import SINGLE_LABEL
from textcnn_training.data.label_names import as_words
from textcnn_training.labellers.labeller import Labeller
from textcnn_training.objective import CrossEntropy
from textcnn_training.pretrained.encoder import Encoder
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.frozen import unit_vectors
from textcnn_training.teachers.regression import (
    Embedded,
    Regression,
    confident_scores,
    factor_for_confidence,
    fit_regression,
    with_guesses,
)

_ROUNDS = 2
_LOOSENESS = 30
_NEIGHBOURS = 10
_HOPS = 2
_COSINE_TO_LOGIT = 24


class NamesLabeller(Labeller):
    name = "the labels' names"
    task = SINGLE_LABEL

    def __init__(
        self, descriptions: dict[str, str], encoder: Encoder, *, tokens: int, run: TrainingRun
    ) -> None:
        """`tokens` is the default encoder's budget."""
        self.labels = tuple(descriptions)
        self.identity = ascii((descriptions, encoder.name))
        self.most_tokens = int(tokens / encoder.relative_cost)
        self.variation_tokens = self.most_tokens // 2
        self._descriptions, self._encoder, self._run = descriptions, encoder, run

    def prepare(self, texts: list[str]) -> None:
        pool, names = self._vectors(texts), self._name_rows()
        centres = functional.normalize(names.targets.T @ names.vectors)
        nearest_name = regression = Regression(centres.T, torch.zeros(len(centres)))
        neighbours = _nearest_neighbours(pool)
        for _ in range(_ROUNDS):
            scores = _evened(_shared(confident_scores(regression.logits(pool)), neighbours))
            guessed = with_guesses(names, pool, scores)
            regression = fit_regression(guessed, CrossEntropy(), looseness=_LOOSENESS)
        # No label says how sure to be. How clearly one name is the nearest is the best guide.
        clarity = (_COSINE_TO_LOGIT * nearest_name.logits(pool)).softmax(dim=1).amax(dim=1).mean()
        factor = factor_for_confidence(regression.logits(pool), float(clarity))
        self._regression = Regression(factor * regression.weight, factor * regression.bias)

    def logits(self, batch: list[str]) -> Tensor:
        return self._regression.logits(self._vectors(batch))

    def _vectors(self, texts: list[str]) -> Tensor:
        digest = hashlib.sha256(ascii(texts).encode()).hexdigest()
        return unit_vectors(self._encoder, texts, self._run, what="texts", key=digest)

    def _name_rows(self) -> Embedded:
        """A label's name and its description are a row each, but a bare number is none."""
        texts, labels = [], []
        for at, (name, description) in enumerate(self._descriptions.items()):
            words = as_words(name) if any(map(str.isalpha, name)) else ""
            for text in filter(None, [words, description]):
                texts.append(text)
                labels.append(at)
        targets = torch.eye(len(self.labels))[labels]
        return Embedded(self._vectors(texts), targets, torch.ones(len(texts)))


def _nearest_neighbours(pool: Tensor) -> Tensor:
    """[texts, neighbours], each text itself among them. A small pool has fewer that are near."""
    count = min(_NEIGHBOURS + 1, len(pool) // 50 + 1)
    return torch.cat([(part @ pool.T).topk(count).indices for part in torch.split(pool, 1024)])


def _shared(scores: Tensor, neighbours: Tensor) -> Tensor:
    """Texts that lie close together tend to have one label."""
    around = scores
    for _ in range(_HOPS):
        around = functional.embedding_bag(neighbours, around, mode="mean")
    return (scores + around) / 2


def _evened(scores: Tensor) -> Tensor:
    """Some names attract too many texts. Undo half of that: the labels may really be uneven."""
    shares = scores.mean(dim=0).clamp(min=1e-9)
    return functional.normalize(scores / shares.sqrt(), p=1, dim=1)
