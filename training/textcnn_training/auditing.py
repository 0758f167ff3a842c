"""Scoring every labelled row with models that never saw it, to find the wrong labels."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from textcnn.examples import Examples
from textcnn.labels import Label
from textcnn.sequences import Flags, Floats
from textcnn.task import MULTI_LABEL
from textcnn_training.calibration.out_of_fold import out_of_fold
from textcnn_training.corpus.corpus import Corpus, Sources
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.labels import conflicting_duplicates
from textcnn_training.fit import fit
from textcnn_training.options import TrainingOptions
from textcnn_training.recipe import load_recipe
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.blend import fit_blend
from textcnn_training.teachers.ngrams import NgramTeacher


@dataclass(frozen=True)
class Audit:
    examples: Examples
    labels: tuple[Label, ...]
    suggested: Flags  # [rows, labels]
    label_scores: Floats  # of what each row was given; NaN if its label has no other text
    suspects: list[int]  # worst first


def audit_labels(examples: Examples, run: TrainingRun) -> Audit:
    """A network and an n-gram model err on different rows, so their blend is the better judge."""
    options = TrainingOptions(load_recipe("fast"), is_audit=True)
    result = fit(Sources(examples), options, replace(run, warn=lambda _: None))
    corpus, by_network = result.corpus, result.out_of_fold

    def ngram_logits(fold: Fold, rows: Dataset) -> Tensor:
        return NgramTeacher(corpus.training_rows(fold), corpus.objective).logits(rows)

    by_ngrams = out_of_fold(result.folds, corpus, ngram_logits)
    logits = {"n-grams": by_ngrams.logits, "network": by_network.logits}
    blend = fit_blend(logits, by_network.rows, corpus.objective, prior={"n-grams": 1.0})
    blended = torch.stack([share * logits[name] for name, share in blend.shares.items()]).sum(dim=0)
    scores = np.full_like(corpus.labelled.targets, np.nan)
    judged = np.concatenate([fold.held_out for fold in result.folds])
    scores[judged] = corpus.objective.scores(blended).numpy()
    return _suspecting(examples, corpus, scores)


def _suspecting(examples: Examples, corpus: Corpus, scores: Floats) -> Audit:
    given, suggested = map(corpus.objective.truth, (corpus.labelled.targets, scores))
    if examples.task == MULTI_LABEL:  # the worst of a row's labels, given or left out
        label_scores = np.where(given, scores, 1 - scores).min(axis=1)
    else:
        label_scores = scores[given]
    is_judged = ~np.isnan(label_scores)
    suggested[~is_judged] = given[~is_judged]
    is_suspect = (suggested != given).any(axis=1)
    for group in conflicting_duplicates(examples):
        is_suspect[group] = True
    label_scores_or_last = np.where(is_judged, label_scores, 2)
    worst_first = np.argsort(label_scores_or_last, kind="stable")
    suspects = worst_first[is_suspect[worst_first]].tolist()
    return Audit(examples, corpus.labels, suggested, label_scores, suspects)
