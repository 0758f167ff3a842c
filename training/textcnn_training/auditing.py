"""Scoring every labelled row with models that never saw it, to find the wrong labels."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from textcnn.examples import Examples
from textcnn.labels import Label
from textcnn.sequences import Flags, Floats
from textcnn.task import MULTI_LABEL
from textcnn_training.data.labels import conflicting_duplicates, read_labels
from textcnn_training.data.splitting import Split, cross_validation_folds
from textcnn_training.data.tokenized import TokenizedSplit, tokenize
from textcnn_training.data.vocabulary import learn_vocabulary
from textcnn_training.network.reference import network_logits
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import choose_start
from textcnn_training.recipe import load_recipe
from textcnn_training.run import TrainingRun
from textcnn_training.stages import train_on_labels
from textcnn_training.teachers.blend import fit_blend
from textcnn_training.teachers.ngrams import NgramTeacher

# Few enough that a network does not yet learn the wrong labels by heart.
_EPOCHS = 3
_FEWEST_ROWS_SEEN = 20_000


@dataclass(frozen=True)
class Audit:
    examples: Examples
    labels: tuple[Label, ...]
    suggested: Flags  # [rows, labels]
    label_scores: Floats  # of what each row was given; NaN if its label has no other text
    suspects: list[int]  # worst first


def audit_labels(examples: Examples, run: TrainingRun) -> Audit:
    labels = read_labels(examples, known=examples.declared_labels)
    plan = Plan(load_recipe("fast"))
    with run.repeatable(""):
        fold_of = cross_validation_folds(examples, run.reseed("folds"))
        data = tokenize(
            Split(examples, Examples([], [], examples.task)),
            labels,
            tokenizer_json=learn_vocabulary(examples.texts, plan.recipe.tokenizer),
            max_tokens=plan.recipe.training.max_tokens,
            balanced=False,
        )
        folds = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of[fold_of >= 0])]
        answers = []
        for number, rows in enumerate(folds, 1):
            run.say(f"scoring fold {number} of {len(folds)}")
            answers.append(_fold_logits(data.holding_out(rows), plan, run.aside()))
    judged = np.concatenate(folds)
    logits = {name: torch.cat([each[name] for each in answers]) for name in answers[0]}
    blend = fit_blend(logits, data.train.take(judged), data.objective, trusted=NgramTeacher.name)
    scores = np.full_like(data.train.targets, np.nan)
    scores[judged] = data.objective.scores(blend.logits(logits)).numpy()
    return _suspecting(examples, data, scores)


def _suspecting(examples: Examples, data: TokenizedSplit, scores: Floats) -> Audit:
    given, suggested = data.objective.truth(data.train.targets), data.objective.truth(scores)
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
    return Audit(examples, data.labels, suggested, label_scores, suspects)


def _fold_logits(fold: TokenizedSplit, plan: Plan, run: TrainingRun) -> dict[str, Tensor]:
    """A network and an n-gram model err on different rows, so their blend is the better judge."""
    epochs = min(max(_EPOCHS, _FEWEST_ROWS_SEEN // len(fold.train)), plan.recipe.training.epochs)
    recipe = plan.recipe.with_training(
        epochs=epochs,
        decay=True,
        learning_rate=0.005,
        averaging=0.0,
        adversarial=0.0,
        gibberish=0.0,
        typos=0.0,
    )
    plan, held_out = replace(plan, recipe=recipe), fold.valid.sequences
    unjudged = replace(fold, valid=fold.valid.take(np.arange(0)))
    start = choose_start(fold.vocabulary, plan=plan, encoder=None, run=run)
    network = train_on_labels(unjudged, start=start, plan=plan, run=run).network
    return {
        NgramTeacher.name: NgramTeacher(fold.train, fold.objective).logits(held_out),
        "the network": network_logits(network, held_out),
    }
