"""Scoring every labelled row with models that never saw it, to find the wrong labels."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import torch

from textcnn.data.examples import Examples
from textcnn.data.labels import Label
from textcnn.data.sequences import Floats, Indices
from textcnn.data.task import MULTI_LABEL
from textcnn_training.calibration.figures import calibrate
from textcnn_training.calibration.out_of_fold import Scored, out_of_fold
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.labels import conflicting_duplicates
from textcnn_training.corpus.sources import Sources
from textcnn_training.fit import TrainingResult, fit
from textcnn_training.options import TrainingOptions
from textcnn_training.recipe import load_recipe
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.blend import fit_blend
from textcnn_training.teachers.ngrams import NgramTeacher


@dataclass(frozen=True)
class Audit:
    examples: Examples
    labels: tuple[Label, ...]
    suggested: dict[int, list[int]]  # each suspect's labels
    label_scores: Floats  # of what each row was given; NaN if its label has no other text
    suspects: list[int]  # worst first


def audit_labels(examples: Examples, run: TrainingRun) -> Audit:
    options = TrainingOptions(load_recipe("fast"), is_audit=True)
    result = fit(Sources(examples), options, replace(run, warn=lambda _: None))
    judged = np.concatenate([fold.held_out for fold in result.folds])
    if result.corpus.has_many_labels:
        calibration = calibrate(result.out_of_fold, result.corpus)
        logits = result.out_of_fold.logits * calibration.factor + calibration.offset
        scored = replace(result.out_of_fold, logits=logits)
    else:
        scored = _with_ngrams(result)
    return _suspecting(examples, result.corpus, scored, judged)


def _with_ngrams(result: TrainingResult) -> Scored:
    """A network and an n-gram model err on different rows, so their blend is the better judge."""
    corpus, by_network = result.corpus, result.out_of_fold

    def by_ngrams(fold: Fold, rows: Dataset) -> Scored:
        return Scored(rows, NgramTeacher(corpus.training_rows(fold), corpus.objective).logits(rows))

    logits = {
        "n-grams": out_of_fold(result.folds, corpus, by_ngrams).logits,
        "network": by_network.logits,
    }
    blend = fit_blend(logits, by_network.rows, corpus.objective, prior={"n-grams": 1.0})
    blended = torch.stack([share * logits[name] for name, share in blend.shares.items()]).sum(dim=0)
    return Scored(by_network.rows, blended)


def _suspecting(examples: Examples, corpus: Corpus, scored: Scored, judged: Indices) -> Audit:
    """`judged` are the positions of the scored rows among all."""
    objective, targets = corpus.objective, scored.targets.numpy()
    scores = objective.scores(scored.logits).numpy()
    given, suggested = objective.truth(targets) & (targets > 0), objective.truth(scores)
    label_scores = np.full(len(examples), np.nan, np.float32)
    # With several labels a row, the worst counts, whether it was given or left out.
    label_scores[judged] = np.where(given, scores, 1 - scores * (examples.task == MULTI_LABEL)).min(
        1
    )
    is_suspect = np.zeros(len(examples), bool)
    is_suspect[judged] = (suggested != given).any(axis=1)
    labels = np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    if scored.shortlist is not None:
        labels = scored.shortlist.numpy()
        is_far_down = scored.rows.sparse_targets.row_sums() > targets.sum(axis=1) + 0.5
        label_scores[judged[is_far_down]] = scores[is_far_down, -1]  # or lower still
        is_suspect[judged[is_far_down]] = True
    for group in conflicting_duplicates(examples):
        is_suspect[group] = True

    worst_first = np.argsort(np.nan_to_num(label_scores, nan=2), kind="stable")
    suspects = worst_first[is_suspect[worst_first]].tolist()
    scored_at, stated = dict(zip(judged.tolist(), count())), corpus.labelled.sparse_targets

    def suggestion(row: int) -> list[int]:
        if (at := scored_at.get(row)) is None:
            return np.flatnonzero(objective.truth(stated[np.array([row])].dense())).tolist()
        return sorted(labels[at][suggested[at]].tolist())

    suggestions = {row: suggestion(row) for row in suspects}
    return Audit(examples, corpus.labels, suggestions, label_scores, suspects)
