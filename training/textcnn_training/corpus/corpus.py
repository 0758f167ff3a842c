"""All that a run learns from, as ids, targets and weights."""

from dataclasses import dataclass, replace

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.labels import Label
from textcnn.data.sequences import Doubles, Floats
from textcnn.data.task import NUMERIC
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.label_names import naming_texts
from textcnn_training.corpus.labels import targets_of
from textcnn_training.corpus.sources import Sources
from textcnn_training.corpus.sparse_targets import SparseTargets
from textcnn_training.corpus.stored_rows import StoredRows
from textcnn_training.objective import Objective
from textcnn_training.progress import phase

MANY_ROWS = 200_000
_HEAVIEST_ROW = 25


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
    stored: StoredRows | None = None  # the labelled rows beyond those in memory

    @property
    def labelled_rows(self) -> int:
        return len(self.labelled) + (self.stored.rows if self.stored else 0)

    @property
    def labelled_tokens(self) -> int:
        return len(self.labelled.sequences.ids) + (self.stored.tokens if self.stored else 0)

    @property
    def rows_of_label(self) -> Doubles:
        return self.labelled.rows_of_label + (self.stored.rows_of_label if self.stored else 0)

    @property
    def is_large(self) -> bool:
        return self.labelled_rows >= MANY_ROWS or self.stored is not None

    @property
    def has_many_labels(self) -> bool:
        return self.labelled.has_many_labels

    def encode(self, texts: list[str]) -> Dataset:
        return Dataset.unlabelled(self.tokenizer.encode_batch(texts, self.max_tokens), texts)

    def training_rows(self, fold: Fold) -> Dataset:
        return self.labelled.without(fold.held_out)

    def validation_rows(self, fold: Fold) -> Dataset:
        rows = self.labelled.take(fold.held_out) if len(fold.held_out) else self.valid
        return rows if fold.weights is None else replace(rows, weights=rows.weights * fold.weights)

    def given_weights(self, rows: Dataset) -> Floats:
        """Return the rows' weights without those of `--balanced`."""
        if self.label_weights is None:
            return rows.weights
        return rows.weights / _balancing_factors(rows.sparse_targets, self.label_weights)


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
    random: np.random.Generator,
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
    train, valid = (_balanced(rows, label_weights) for rows in (train, valid))
    names, named = ([], []) if objective.task == NUMERIC else naming_texts(labels, descriptions)
    corpus = Corpus(
        labels,
        objective,
        vocabulary,
        tokenizer,
        max_tokens,
        labelled=train,
        unlabeled=encode(sources.unlabeled),
        valid=valid,
        names=encode(names).labelled_as(SparseTargets.one_each(named, len(labels))),
        recalled=labelled(no_rows),
        taught_valid=labelled(no_rows),
        label_weights=label_weights,
    )
    return replace(corpus, stored=_stored_rest(sources, corpus, random))


def _stored_rest(
    sources: Sources, corpus: Corpus, random: np.random.Generator
) -> StoredRows | None:
    """Its weights, and the labels that it may leave open, are as in the sample."""
    if not sources.large_file:
        return None
    sample = sources.examples
    scale = corpus.given_weights(corpus.labelled)[0] / (sample.weights or [1])[0]
    denied = None
    if sample.absent_is_unknown:
        denied = np.asarray(np.isnan(corpus.labelled.targets).any(axis=0))
    stored = StoredRows(sources.large_file.working_folder, len(corpus.labels))
    for block in sources.rest("tokenizing"):
        targets = targets_of(block, corpus.labels, denied=denied)
        weights = scale * np.array(block.weights or np.ones(len(block)))
        if corpus.label_weights is not None:
            weights *= _balancing_factors(targets, corpus.label_weights)
        sequences = corpus.tokenizer.encode_batch(block.texts, corpus.max_tokens)
        stored.add(sequences, targets, weights.astype(np.float32), random)
    return stored


def _weighted(rows: Dataset, weights: Floats) -> Dataset:
    """Give the rows these weights, scaled to a mean of 1."""
    scaled = weights * len(weights) / (weights.sum() or 1)
    return replace(rows, weights=scaled.astype(np.float32))


def _balanced(rows: Dataset, label_weights: Floats | None) -> Dataset:
    if label_weights is None:
        return rows
    return _weighted(rows, rows.weights * _balancing_factors(rows.sparse_targets, label_weights))


def _label_weights(rows: Dataset) -> Floats:
    """Make each label count alike, short of letting one row dominate a batch."""
    counts = np.maximum(rows.sparse_targets.label_sums(rows.weights), 1)
    return np.asarray(np.minimum(counts.mean() / counts, _HEAVIEST_ROW), np.float32)


def _balancing_factors(targets: SparseTargets, label_weights: Floats) -> Floats:
    given = targets.row_sums()
    factors = np.where(given > 0, targets.row_sums(label_weights) / np.maximum(given, 1), 1)
    return factors.astype(np.float32)
