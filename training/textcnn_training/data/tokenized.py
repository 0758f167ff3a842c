"""A split's examples as ids, targets and weights."""

from dataclasses import dataclass, replace

import numpy as np

from textcnn.examples import Examples
from textcnn.labels import Label
from textcnn.sequences import Floats, Indices, Sequences
from textcnn.task import Task
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.data.dataset import Dataset
from textcnn_training.data.labels import targets_of
from textcnn_training.data.splitting import Split
from textcnn_training.objective import Objective, objective_of
from textcnn_training.progress import phase

_HEAVIEST_ROW = 25


@dataclass(frozen=True)
class TokenizedSplit:
    train: Dataset
    valid: Dataset
    objective: Objective
    labels: tuple[Label, ...]
    tokenizer: Tokenizer
    tokenizer_json: str
    max_tokens: int

    @property
    def vocabulary(self) -> Vocabulary:
        return self.tokenizer.vocabulary

    def encode(self, texts: list[str]) -> Sequences:
        return self.tokenizer.encode_batch(texts, self.max_tokens)

    def dataset_of(self, examples: Examples) -> Dataset:
        return _dataset(examples, self.labels, self.tokenizer, self.max_tokens)

    def holding_out(self, rows: Indices) -> "TokenizedSplit":
        """Return a split of the training rows alone, with these to validate."""
        others = np.delete(np.arange(len(self.train)), rows)
        return replace(self, train=self.train.take(others), valid=self.train.take(rows))


@phase("tokenizing")
def tokenize(
    split: Split, labels: tuple[Label, ...], *, tokenizer_json: str, max_tokens: int, balanced: bool
) -> TokenizedSplit:
    tokenizer = fastest_tokenizer(Vocabulary.from_json(tokenizer_json))
    train, valid = (
        _dataset(each, labels, tokenizer, max_tokens) for each in (split.train, split.valid)
    )
    if balanced:
        rows_of_label = (train.targets * train.weights[:, None]).sum(axis=0)
        train, valid = _balanced(train, rows_of_label), _balanced(valid, rows_of_label)
    return TokenizedSplit(
        train,
        valid,
        objective_of(split.train.task, train.targets),
        labels=labels,
        tokenizer=tokenizer,
        tokenizer_json=tokenizer_json,
        max_tokens=max_tokens,
    )


def tokenize_taught(
    texts: list[str],
    targets: Floats,
    *,
    labels: tuple[Label, ...],
    task: Task,
    tokenizer_json: str,
    max_tokens: int,
) -> TokenizedSplit:
    """Return texts that a teacher labelled, all as training rows."""
    tokenizer = fastest_tokenizer(Vocabulary.from_json(tokenizer_json))
    rows = Dataset.unweighted(tokenizer.encode_batch(texts, max_tokens), targets)
    return TokenizedSplit(
        rows,
        rows.take(np.arange(0)),
        objective_of(task, targets),
        labels=labels,
        tokenizer=tokenizer,
        tokenizer_json=tokenizer_json,
        max_tokens=max_tokens,
    )


def _dataset(
    examples: Examples, labels: tuple[Label, ...], tokenizer: Tokenizer, max_tokens: int
) -> Dataset:
    weights = np.array(examples.weights or np.ones(len(examples)))
    weights = weights * len(weights) / (weights.sum() or 1)
    sequences = tokenizer.encode_batch(examples.texts, max_tokens)
    return Dataset(sequences, targets_of(examples, labels), weights.astype(np.float32))


def _balanced(dataset: Dataset, rows_of_label: Floats) -> Dataset:
    """Weigh rows so that each label counts alike, short of letting one row dominate a batch."""
    if not len(dataset):
        return dataset
    counts = np.maximum(rows_of_label, 1)
    label_weights = np.minimum(counts.mean() / counts, _HEAVIEST_ROW)
    given = dataset.targets.sum(axis=1)
    weights = np.where(given > 0, dataset.targets @ label_weights / np.maximum(given, 1), 1)
    weights = weights * dataset.weights
    return replace(dataset, weights=np.asarray(weights / weights.mean(), np.float32))
