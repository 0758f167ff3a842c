"""All that a run learns from: as the user gave it, and as ids, targets and weights."""

from dataclasses import dataclass, field, replace

import numpy as np

from textcnn.examples import Examples
from textcnn.labels import Label
from textcnn.sequences import Floats
from textcnn.task import NUMERIC
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.label_names import naming_texts
from textcnn_training.corpus.labels import targets_of
from textcnn_training.objective import Objective
from textcnn_training.progress import phase

_HEAVIEST_ROW = 25


@dataclass(frozen=True)
class Sources:
    examples: Examples  # may have no rows, where something stands in for the labels
    unlabeled: list[str] = field(default_factory=list)
    valid: Examples | None = None  # never trained on


@dataclass(frozen=True)
class Corpus:
    labels: tuple[Label, ...]
    objective: Objective
    vocabulary: Vocabulary
    tokenizer: Tokenizer
    max_tokens: int | None
    labelled: Dataset
    unlabeled: Dataset
    valid: Dataset
    names: Dataset  # the labels' names and descriptions, each a row of its label
    recalled: Dataset  # a teacher's rows, for labels that the user's lack
    taught_valid: Dataset  # held out, and labelled by that teacher
    label_weights: Floats | None = None  # of `--balanced`

    def encode(self, texts: list[str]) -> Dataset:
        return Dataset.unlabelled(self.tokenizer.encode_batch(texts, self.max_tokens), texts)

    def training_rows(self, fold: Fold) -> Dataset:
        return self.labelled.without(fold.held_out)

    def validation_rows(self, fold: Fold) -> Dataset:
        return self.labelled.take(fold.held_out) if len(fold.held_out) else self.valid

    def given_weights(self, rows: Dataset) -> Floats:
        """Return the rows' weights without those of `--balanced`."""
        if self.label_weights is None:
            return rows.weights
        return rows.weights / _balancing_factors(rows, self.label_weights)


@phase("tokenizing")
def tokenize(
    sources: Sources,
    labels: tuple[Label, ...],
    *,
    descriptions: dict[str, str],
    objective: Objective,
    tokenizer_json: str,
    max_tokens: int | None,
    balanced: bool,
) -> Corpus:
    vocabulary = Vocabulary.from_json(tokenizer_json)
    tokenizer = fastest_tokenizer(vocabulary)

    def encode(texts: list[str]) -> Dataset:
        return Dataset.unlabelled(tokenizer.encode_batch(texts, max_tokens), texts)

    def labelled(examples: Examples) -> Dataset:
        rows = encode(examples.texts).labelled_as(targets_of(examples, labels))
        return _weighted(rows, np.array(examples.weights or rows.weights))

    no_rows = Examples([], [], objective.task)
    train, valid = labelled(sources.examples), labelled(sources.valid or no_rows)
    label_weights = _label_weights(train) if balanced else None
    if label_weights is not None:
        train = _weighted(train, train.weights * _balancing_factors(train, label_weights))
        valid = _weighted(valid, valid.weights * _balancing_factors(valid, label_weights))
    names, named = ([], []) if objective.task == NUMERIC else naming_texts(labels, descriptions)
    return Corpus(
        labels,
        objective,
        vocabulary,
        tokenizer,
        max_tokens,
        labelled=train,
        unlabeled=encode(sources.unlabeled),
        valid=valid,
        names=encode(names).labelled_as(np.eye(len(labels), dtype=np.float32)[named]),
        recalled=labelled(no_rows),
        taught_valid=labelled(no_rows),
        label_weights=label_weights,
    )


def _weighted(rows: Dataset, weights: Floats) -> Dataset:
    """Give the rows these weights, scaled to a mean of 1."""
    scaled = weights * len(weights) / (weights.sum() or 1)
    return replace(rows, weights=scaled.astype(np.float32))


def _label_weights(rows: Dataset) -> Floats:
    """Make each label count alike, short of letting one row dominate a batch."""
    counts = np.maximum(rows.weights @ np.nan_to_num(rows.targets), 1)
    return np.asarray(np.minimum(counts.mean() / counts, _HEAVIEST_ROW), np.float32)


def _balancing_factors(rows: Dataset, label_weights: Floats) -> Floats:
    targets = np.nan_to_num(rows.targets)
    given = targets.sum(axis=1)
    return np.where(given > 0, targets @ label_weights / np.maximum(given, 1), 1)
