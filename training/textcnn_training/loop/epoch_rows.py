"""What an epoch trains on: the user's rows, the teachers', and noise."""

from dataclasses import replace

import numpy as np

from textcnn_training.corpus.augment import gibberish, with_markers, without_markers
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset, EpochSampler
from textcnn_training.corpus.typos import Misspeller
from textcnn_training.stage import Stage

_ROWS_OF_A_RARE_LABEL, _NAME_REPEATS = 50, 2


def epoch_sampler(
    stage: Stage,
    corpus: Corpus,
    *,
    labelled: Dataset,
    joining: Dataset,
    taught: EpochSampler | None,
) -> EpochSampler:
    """`joining` are those of the labelled rows that the learner has not seen yet."""
    settings, markers = stage.settings, corpus.vocabulary.markers
    labels, tokens = len(corpus.labels), len(corpus.vocabulary.ids)
    real = without_markers(labelled.sequences + corpus.unlabeled.sequences, markers)
    misspeller = Misspeller(corpus.vocabulary, corpus.tokenizer) if settings.typos else None
    # A text about bread says "bread", even if the label's few rows happen not to.
    is_rare = corpus.names.targets @ labelled.rows_of_label < _ROWS_OF_A_RARE_LABEL
    names = corpus.names.take(np.flatnonzero(is_rare & settings.label_names))

    def sample_epoch(random: np.random.Generator) -> Dataset:
        rows = labelled.repeated(stage.labelled_passes, random) + corpus.recalled
        rows += joining.repeated(stage.joining_passes, random)
        rows += names.repeated(_NAME_REPEATS, random)
        if taught:
            rows += taught(random)
        if len(rows) < stage.least_rows:
            rows = rows.repeated(-(-stage.least_rows // len(rows)), random)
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
