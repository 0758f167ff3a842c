"""Synthetic rows of ids: splices of real ones for a teacher to label, and gibberish."""

import numpy as np

from textcnn.data.sequences import Sequences
from textcnn_training.corpus.vocabulary import RESERVED

# Short splices give more answers for each token, and tie them to fewer phrases.
_LONGEST_PART = 96


def without_markers(sequences: Sequences, markers: tuple[int, int] | None) -> Sequences:
    return sequences.spans(sequences.starts + 1, sequences.lengths - 2) if markers else sequences


def with_markers(sequences: Sequences, markers: tuple[int, int] | None) -> Sequences:
    if not markers:
        return sequences
    bounds = np.stack([sequences.starts, sequences.starts + sequences.lengths], axis=1).ravel()
    ids = np.insert(sequences.ids, bounds, np.tile(markers, len(sequences)))
    return Sequences(ids, sequences.lengths + 2)


def spliced(real: Sequences, count: int, random: np.random.Generator) -> Sequences:
    """Cut two rows, and join what comes before the cut in one to what follows it in the other."""
    # Longer rows are drawn more often: they have more places to cut.
    chances = np.clip(real.lengths, 1, _LONGEST_PART)
    rows = random.choice(len(real), (count, 2), p=chances / chances.sum())
    whole = real.lengths[rows]
    reach = np.ceil(whole * random.random((count, 2))).astype(np.int64)
    kept = np.minimum(reach, _LONGEST_PART)
    starts = real.starts[rows] + np.where([True, False], reach - kept, whole - reach)
    return Sequences(real.spans(starts.ravel(), kept.ravel()).ids, kept.sum(axis=1))


def gibberish(
    real: Sequences, count: int, vocabulary: int, random: np.random.Generator
) -> Sequences:
    """Draw short rows of unrelated tokens, half from the texts and half from the vocabulary."""
    lengths = np.clip(random.choice(real.lengths, count), 1, random.integers(2, 40, count))
    total = int(lengths.sum())
    ids = random.integers(len(RESERVED), vocabulary, total, dtype=np.int32)
    common = random.random(total) < 0.5
    if len(real.ids):
        ids[common] = random.choice(real.ids, int(common.sum()))
    return Sequences(ids, lengths)
