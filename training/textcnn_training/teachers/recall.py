"""Rows for what the user's own do not cover, labelled by a stand-in or by the checkpoint."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from textcnn.data.labels import label_name, listed
from textcnn.data.sequences import Floats, Indices, Sequences
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL
from textcnn.errors import InputError
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.corpus.augment import with_markers, without_markers
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import hold_out_texts
from textcnn_training.network.reference import network_logits
from textcnn_training.objective import objective_of
from textcnn_training.teachers.made_up_texts import made_up_texts

RECALLED_A_LABEL = 60
_PARTS, _MOST_HELD_OUT = 10, 2000
_REPLACED_SHARE = 0.3  # of a jumbled row's tokens
_RENAMED = 0.8  # of a new label's rows, given to one old label


def with_stand_in(corpus: Corpus, logits: Tensor, *, random: np.random.Generator) -> Corpus:
    """Hold out some unlabelled texts, and take the surest others for the labels without rows.

    `logits` are the stand-in's for the unlabelled texts.
    """
    scores = corpus.objective.scores(logits).numpy()
    pool = corpus.unlabeled.labelled_as(scores)
    held_out = hold_out_texts(pool.texts or [], _parts(len(pool)), random)
    others, recalled = pool.without(held_out), corpus.recalled
    counts = corpus.labelled.rows_of_label
    if corpus.objective.task != NUMERIC and counts.any():
        rows_a_label = max(round(float(np.median(counts[counts > 0]))), 3)
        given = corpus.objective.truth(others.targets)
        for label in np.flatnonzero(corpus.rows_of_label == 0):
            candidates = np.flatnonzero(given[:, label])
            surest = candidates[np.argsort(-others.targets[candidates, label])[:rows_a_label]]
            recalled += others.take(surest).labelled_as(given[surest].astype(np.float32))
    unlabeled = corpus.unlabeled.without(held_out)
    return replace(corpus, unlabeled=unlabeled, recalled=recalled, taught_valid=pool.take(held_out))


def with_checkpoint(
    corpus: Corpus,
    old: Checkpoint,
    *,
    labels: Indices,
    random: np.random.Generator,
) -> Corpus:
    """Add rows that keep the checkpoint from forgetting these labels."""
    model = _OldModel(old, corpus)
    _refuse_renamed_labels(corpus, model)
    if not len(labels):
        return corpus
    wanted = np.array([0, 1]) if corpus.objective.task == NUMERIC else labels
    made_up = made_up_texts(
        model.leanings,
        np.repeat(wanted, RECALLED_A_LABEL),
        vocabulary=corpus.vocabulary,
        real=corpus.labelled.sequences,
        random=random,
    )
    rows = model.labelled(Dataset.unlabelled(made_up)) + _surer_half(
        model.labelled(corpus.unlabeled), corpus
    )
    rows += _jumbled_new_rows(corpus, made_up, len(old.manifest.labels), random)
    held_out = random.permutation(len(rows))[: len(rows) // _parts(len(rows))]
    return replace(
        corpus,
        labelled=_with_absent_tags(corpus.labelled, model),
        valid=_with_absent_tags(corpus.valid, model),
        recalled=rows.without(held_out),
        taught_valid=rows.take(held_out),
    )


def _jumbled_new_rows(
    corpus: Corpus, made_up: Sequences, old_labels: int, random: np.random.Generator
) -> Dataset:
    """Or else a text's being made up would be the surest sign of an old label."""
    is_new = np.nan_to_num(corpus.labelled.targets[:, old_labels:]).any(axis=1)
    rows, markers = corpus.labelled.take(np.flatnonzero(is_new)), corpus.vocabulary.markers
    bare = without_markers(rows.sequences, markers)
    row_of_token = np.repeat(np.arange(len(bare)), bare.lengths)
    ids = bare.ids[np.argsort(row_of_token + random.random(len(row_of_token)))]
    is_replaced = random.random(len(ids)) < _REPLACED_SHARE
    ids[is_replaced] = random.choice(without_markers(made_up, markers).ids, is_replaced.sum())
    jumbled = with_markers(Sequences(ids, bare.lengths), markers)
    return Dataset.unlabelled(jumbled).labelled_as(rows.targets)


def _parts(rows: int) -> int:
    return max(_PARTS, rows // _MOST_HELD_OUT)


class _OldModel:
    def __init__(self, old: Checkpoint, corpus: Corpus) -> None:
        self.manifest, self._network = old.manifest, old.network
        self._objective, self._labels = objective_of(old.manifest.task), len(corpus.labels)
        self.absent = np.flatnonzero(corpus.rows_of_label[: len(old.manifest.labels)] == 0)

    def scores(self, sequences: Sequences) -> Tensor:
        return self._objective.scores(network_logits(self._network, sequences))

    def leanings(self, sequences: Sequences) -> Tensor:
        """Return scores. A number leans to the low or the high end of its range."""
        scores = self.scores(sequences)
        if not self.manifest.value_range:
            return scores
        low, high = self.manifest.value_range
        to_high = ((scores - low) / ((high - low) or 1)).clamp(0, 1)
        return torch.cat([1 - to_high, to_high], dim=1)

    def labelled(self, rows: Dataset) -> Dataset:
        scores: Floats = self.scores(rows.sequences).numpy()
        return rows.labelled_as(np.pad(scores, [(0, 0), (0, self._labels - scores.shape[1])]))


def _surer_half(rows: Dataset, corpus: Corpus) -> Dataset:
    """The texts of which the checkpoint is less sure are where the new labels lie."""
    if corpus.objective.task == NUMERIC:
        return rows
    return rows.take(np.argsort(-rows.targets.max(axis=1))[: len(rows) // 2])


def _with_absent_tags(rows: Dataset, model: _OldModel) -> Dataset:
    """A file that never mentions one of the old tags does not deny it."""
    if model.manifest.task != MULTI_LABEL:
        return rows
    targets = rows.targets.copy()
    targets[:, model.absent] = model.labelled(rows).targets[:, model.absent]
    return rows.labelled_as(targets)


def _refuse_renamed_labels(corpus: Corpus, model: _OldModel) -> None:
    """Two names for each class would share its texts between them."""
    old_count = len(model.manifest.labels)
    is_all_new = len(model.absent) == old_count <= len(corpus.labels) - old_count
    if corpus.objective.task != SINGLE_LABEL or not is_all_new:
        return
    given = corpus.objective.truth(corpus.labelled.targets).astype(np.float32)
    predicted = corpus.objective.truth(model.scores(corpus.labelled.sequences).numpy())
    rows_alike = given.T @ predicted  # [labels, old labels]
    is_one_to_one = len(set(rows_alike[old_count:].argmax(axis=1))) == old_count
    if is_one_to_one and rows_alike.max(axis=1).sum() >= _RENAMED * len(given):
        names = list(map(label_name, corpus.labels))
        raise InputError(
            f"the rows' labels ({listed(names[old_count:])}) look like other names for the "
            f"checkpoint's ({listed(names[:old_count])}). Spell them as it does, or train afresh, "
            "without --from."
        )
