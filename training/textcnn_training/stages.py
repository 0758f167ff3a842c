"""One network from start to finish: learn the labels, learn from teachers, round, calibrate."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from textcnn.sequences import Floats
from textcnn_training.augment import gibberish, with_markers, without_markers
from textcnn_training.averaging_network import averaging_embedding
from textcnn_training.batches import Lessons
from textcnn_training.calibration import calibrate, probabilities
from textcnn_training.distillation import Transfer, teaching
from textcnn_training.learner import Learner
from textcnn_training.loop import History, train_epochs
from textcnn_training.network import TextCNN, network_logits
from textcnn_training.preparation import Plan, Prepared
from textcnn_training.recipe import Recipe
from textcnn_training.rounding import rounded
from textcnn_training.run import Run
from textcnn_training.starts import continued_learner, new_learner

# A small file is repeated up to this many rows, so that an epoch has enough steps to judge.
_FEWEST_ROWS_AN_EPOCH = 600
Source = Callable[[np.random.Generator], Lessons]


def train_network(
    prepared: Prepared,
    train: Lessons,
    valid: Lessons,
    transfer: Transfer | None,
    plan: Plan,
    multi_label: bool,
    run: Run,
) -> tuple[TextCNN, History, Floats]:
    """Return the finished network, its epochs, and its scores on the validation rows."""
    recipe, markers = plan.recipe, prepared.tokenizer.vocabulary.markers

    def run_stage(
        learner: Learner, source: Source, recipe: Recipe, before: int
    ) -> tuple[Learner, History]:
        filled = _filled_out(
            source, train, recipe.training.gibberish, len(prepared.start), markers, multi_label
        )
        return train_epochs(learner, filled, valid, recipe, multi_label, run, before)

    if transfer and recipe.embedding.start == "encoder":
        # Fine-tuned vectors carry the task to words that no row has; the first ones keep the rest.
        both = [functional.normalize(each) for each in (prepared.start, transfer.token_vectors)]
        prepared = replace(prepared, start=torch.cat(both, dim=1))
    learner = _first_learner(prepared, train, valid, plan, multi_label, run)
    learner, history = run_stage(learner, lambda _: train, recipe, 0)
    network = learner.finished(train.targets.shape[1])
    if plan.start_from is None and (transfer or recipe.distillation.spliced):
        lessons = teaching(
            learner, train, valid, transfer, recipe.distillation.spliced, markers, multi_label, run
        )
        if lessons:
            learner, more = run_stage(learner, lessons, _without_noise(recipe), len(history))
            if min(epoch["valid_loss"] for epoch in more) < min(
                epoch["valid_loss"] for epoch in history
            ):
                network = learner.finished(train.targets.shape[1])
            history = history + more
    network = rounded(network) if recipe.precision == "int8" else network
    logits = network_logits(network, valid.sequences)
    factor, _ = calibrate(
        logits, torch.from_numpy(valid.targets), torch.from_numpy(valid.weights), multi_label
    )
    network.head.weight.mul_(factor)
    network.head.bias.mul_(factor)
    return network, history, probabilities(logits * factor, multi_label).numpy()


def _without_noise(recipe: Recipe) -> Recipe:
    """Teachers' rows are too many to memorise, so noise would only keep the network from them."""
    changes = dict.fromkeys(("dropout", "token_dropout", "adversarial"), 0.0)
    changes["batch_size"] = 2 * recipe.training.batch_size
    return recipe.model_copy(update={"training": recipe.training.model_copy(update=changes)})


def _first_learner(
    prepared: Prepared, train: Lessons, valid: Lessons, plan: Plan, multi_label: bool, run: Run
) -> Learner:
    run.reseed("start")
    if plan.start_from:
        return continued_learner(plan.start_from.network, plan.recipe, train.targets.shape[1])
    start = prepared.start.clone()
    if plan.recipe.embedding.start == "averaging":
        start = averaging_embedding(start, train, valid, plan.recipe, multi_label, run)
    return new_learner(plan.recipe, start, train, multi_label)


def _filled_out(
    source: Source,
    train: Lessons,
    share: float,
    vocabulary: int,
    markers: tuple[int, int] | None,
    multi_label: bool,
) -> Source:
    """Add gibberish, to which the right answer is "no idea", and repeat rows that are too few."""
    labels = train.targets.shape[1]
    no_idea = np.zeros(labels) if multi_label else np.full(labels, 1 / labels)
    real = without_markers(train.sequences, markers) if share else train.sequences

    def lessons(random: np.random.Generator) -> Lessons:
        rows = source(random)
        if (count := len(rows.sequences)) < _FEWEST_ROWS_AN_EPOCH:
            rows = rows.take(np.tile(np.arange(count), -(-_FEWEST_ROWS_AN_EPOCH // count)))
        if count := int(share * len(rows.sequences)):
            noise = with_markers(gibberish(real, count, vocabulary, random), markers)
            rows += Lessons(
                noise, np.tile(no_idea.astype(np.float32), (count, 1)), np.ones(count, np.float32)
            )
        return rows

    return lessons
