"""A split's examples as ids, targets and weights."""

from dataclasses import dataclass, replace

import numpy as np

from textcnn.examples import Examples
from textcnn.labels import Label
from textcnn.sequences import Floats, Sequences
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.data.dataset import Dataset
from textcnn_training.data.labels import targets_of
from textcnn_training.data.splitting import Split
from textcnn_training.objective import Objective, objective_of

_HEAVIEST_ROW = 25


@dataclass(frozen=True)
class TokenizedSplit:
    train: Dataset
    valid: Dataset
    objective: Objective
    tokenizer: Tokenizer
    max_tokens: int

    @property
    def vocabulary(self) -> Vocabulary:
        return self.tokenizer.vocabulary

    def encode(self, texts: list[str]) -> Sequences:
        return self.tokenizer.encode_batch(texts, self.max_tokens)


def tokenize(
    split: Split, labels: tuple[Label, ...], *, tokenizer_json: str, max_tokens: int, balanced: bool
) -> TokenizedSplit:
    tokenizer = fastest_tokenizer(Vocabulary.from_json(tokenizer_json))

    def dataset_of(examples: Examples) -> Dataset:
        sequences = tokenizer.encode_batch(examples.texts, max_tokens)
        return Dataset.unweighted(sequences, targets_of(examples, labels))

    train, valid = dataset_of(split.train), dataset_of(split.valid)
    if balanced:
        rows_of_label = train.targets.sum(axis=0)
        train, valid = _balanced(train, rows_of_label), _balanced(valid, rows_of_label)
    objective = objective_of(split.train.task)
    return TokenizedSplit(train, valid, objective, tokenizer=tokenizer, max_tokens=max_tokens)


def _balanced(dataset: Dataset, rows_of_label: Floats) -> Dataset:
    """Weigh rows so that each label counts alike, short of letting one row dominate a batch."""
    counts = np.maximum(rows_of_label, 1)
    label_weights = np.minimum(counts.mean() / counts, _HEAVIEST_ROW)
    given = dataset.targets.sum(axis=1)
    weights = np.where(given > 0, dataset.targets @ label_weights / np.maximum(given, 1), 1)
    return replace(dataset, weights=np.asarray(weights / weights.mean(), np.float32))
