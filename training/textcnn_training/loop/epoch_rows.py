"""What an epoch trains on: the user's rows, the teachers', and noise."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from textcnn.data.sequences import Indices
from textcnn_training.corpus.augment import gibberish, with_markers, without_markers
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, RowSampler
from textcnn_training.corpus.typos import Misspeller
from textcnn_training.stage import Stage

_ROWS_OF_A_RARE_LABEL, _NAME_REPEATS = 50, 2
EpochSampler = Callable[[np.random.Generator], list[RowSampler]]  # for each of its parts


def epoch_sampler(
    stage: Stage,
    corpus: Corpus,
    *,
    labelled: Dataset,
    joining: Dataset,
    taught: RowSampler | None,
) -> EpochSampler:
    """`joining` are those of the labelled rows that the learner has not seen yet."""
    settings, markers, stored = stage.settings, corpus.vocabulary.markers, corpus.stored
    labels, tokens = len(corpus.labels), len(corpus.vocabulary.ids)
    real = without_markers(labelled.sequences + corpus.unlabeled.sequences, markers)
    misspeller = Misspeller(corpus.vocabulary, corpus.tokenizer) if settings.typos else None
    # A text about bread says "bread", even if the label's few rows happen not to.
    rows_of_label = labelled.rows_of_label + (stored.rows_of_label if stored else 0)
    is_rare = rows_of_label[corpus.names.sparse_targets.labels.ids] < _ROWS_OF_A_RARE_LABEL
    names = corpus.names.take(np.flatnonzero(is_rare & settings.label_names))

    def sample_epoch(random: np.random.Generator) -> list[RowSampler]:
        if not stored:
            return [lambda random: with_noise(rows_in_memory(random), random)]
        rows, parts = rows_in_memory(random), stored.parts(random)
        shares = np.array_split(random.permutation(len(rows)), len(parts))
        return [partial(read_part, *each, rows) for each in zip(parts, shares, strict=True)]

    def rows_in_memory(random: np.random.Generator) -> Dataset:
        rows = labelled.repeated(stage.labelled_passes, random) + corpus.recalled
        rows += joining.repeated(stage.joining_passes, random)
        rows += names.repeated(_NAME_REPEATS, random)
        if taught:
            rows += taught(random)
        if len(rows) < stage.least_rows:
            rows = rows.repeated(-(-stage.least_rows // len(rows)), random)
        return rows

    def read_part(
        part: Indices, share: Indices, in_memory: Dataset, random: np.random.Generator
    ) -> Dataset:
        assert stored is not None
        return with_noise(stored.read(part) + in_memory.take(share), random)

    def with_noise(rows: Dataset, random: np.random.Generator) -> Dataset:
        if misspeller:
            misspelt = misspeller.misspelt(rows.sequences, settings.typos, random)
            rows = replace(rows, sequences=misspelt)
        if count := int(settings.gibberish * len(rows)):
            noise = with_markers(gibberish(real, count, tokens, random), markers)
            no_idea = np.full(
                (count, labels), corpus.objective.gibberish_target(labels), np.float32
            )
            rows += Dataset.unlabelled(noise).labelled_as(no_idea)
        return rows

    return sample_epoch
