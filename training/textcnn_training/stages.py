"""Training one network: on the labels, on what its teachers say, or on one after the other."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.model_file.provenance import Epoch
from textcnn.task import MULTI_LABEL, NUMERIC
from textcnn_training.data.augment import gibberish, with_markers, without_markers
from textcnn_training.data.dataset import Dataset, EpochSampler, TransferSet
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.data.typos import Misspeller
from textcnn_training.network.learner import Learner
from textcnn_training.network.reference import TextCNN
from textcnn_training.network.starts import continued_learner, new_learner
from textcnn_training.optimizing.averaging_network import averaging_embedding
from textcnn_training.optimizing.loop import train_epochs
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import Start
from textcnn_training.recipe import Recipe
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.distillation import plan_distillation
from textcnn_training.teachers.frozen import name_rows

# A small file is repeated up to this many rows, so that an epoch has enough steps to judge.
_FEWEST_ROWS_AN_EPOCH = 600
_ROWS_OF_A_RARE_LABEL, _NAME_REPEATS = 50, 2
_STUDENT_EPOCHS, _BRIEF_EPOCHS = 6, 3
_STUDENT_ROWS = 40_000  # at least, over all epochs
_STUDENT_RATE = 3  # times the recipe's, since it decays
# A splice tells a numeric student only one number, and a constant rate leaves that unsteady.
_NUMERIC_SPLICES, _NUMERIC_RATE = 3, 2  # times the recipe's
# One of several labels often rests on one word, and a slip there leaves the row wrongly labelled.
# A network that starts from scratch gains more from the noise than it loses.
_MULTI_LABEL_TYPOS = 0.4  # times the recipe's


@dataclass(frozen=True)
class Trained:
    network: TextCNN
    history: list[Epoch]


@dataclass(frozen=True)
class HeldOut:
    """Rows, and the logits that a network gave them without having trained on them."""

    rows: Dataset
    logits: Tensor
    folds: int | None = None


def train(
    data: TokenizedSplit,
    *,
    start: Start,
    transfer_set: TransferSet | None,
    plan: Plan,
    run: TrainingRun,
) -> Trained:
    recipe, labels = plan.recipe, data.train.label_count
    learner, history = _first_stage(
        data, start=start, transfer_set=transfer_set, plan=plan, run=run
    )
    on_labels = Trained(learner.finished(labels), history)

    splices_a_row, taught_recipe = recipe.distillation.spliced, _without_noise(recipe)
    if data.objective.task == NUMERIC:
        splices_a_row *= _NUMERIC_SPLICES
        taught_recipe = _decaying(taught_recipe, epochs=_STUDENT_EPOCHS, rate=_NUMERIC_RATE)
    if plan.start_from or not (transfer_set or splices_a_row):
        return on_labels
    taught_rows = plan_distillation(
        learner, data, transfer_set=transfer_set, splices_a_row=splices_a_row, run=run
    )
    if taught_rows is None:
        return on_labels
    learner, more = train_epochs(
        learner,
        _filled_out(taught_rows, data, recipe),
        data=data,
        recipe=taught_recipe,
        run=run,
        epochs_before=len(history),
    )
    improved = _kept_loss(more, taught_recipe) < _kept_loss(history, recipe)
    return Trained(learner.finished(labels) if improved else on_labels.network, history + more)


def train_on_labels(data: TokenizedSplit, *, start: Start, plan: Plan, run: TrainingRun) -> Trained:
    learner, history = _first_stage(data, start=start, transfer_set=None, plan=plan, run=run)
    return Trained(learner.finished(data.train.label_count), history)


def train_student(
    rows: Dataset,
    data: TokenizedSplit,
    *,
    start: Start,
    recipe: Recipe,
    run: TrainingRun,
    briefly: bool = False,
) -> Trained:
    """Train afresh on rows that teachers labelled, for a set time, with no need to validate."""
    epochs = max(_BRIEF_EPOCHS if briefly else _STUDENT_EPOCHS, _STUDENT_ROWS // len(rows))
    recipe = _decaying(_without_noise(recipe), epochs=epochs, rate=_STUDENT_RATE)
    recipe = recipe.with_training(weight_decay=0.1, typos=0.0, label_names=False)
    learner = _first_learner(data, start=start, transfer_set=None, recipe=recipe, run=run)
    taught_rows = _filled_out(lambda _: rows, data, recipe)
    learner, history = train_epochs(learner, taught_rows, data=data, recipe=recipe, run=run)
    return Trained(learner.finished(data.train.label_count), history)


def _first_stage(
    data: TokenizedSplit,
    *,
    start: Start,
    transfer_set: TransferSet | None,
    plan: Plan,
    run: TrainingRun,
) -> tuple[Learner, list[Epoch]]:
    recipe = plan.recipe
    if plan.start_from:
        run.reseed("start")
        learner = continued_learner(
            plan.start_from.network,
            recipe=recipe,
            labels=data.train.label_count,
            objective=data.objective,
        )
    else:
        learner = _first_learner(
            data, start=start, transfer_set=transfer_set, recipe=recipe, run=run
        )
    real_rows = _filled_out(lambda _: data.train, data, recipe)
    return train_epochs(learner, real_rows, data=data, recipe=recipe, run=run)


def _kept_loss(history: list[Epoch], recipe: Recipe) -> float:
    """Return the loss of the epoch whose weights were kept: with a decaying rate, the last."""
    losses = [epoch.valid_loss for epoch in history]
    return losses[-1] if recipe.training.decay else min(losses)


def _decaying(recipe: Recipe, *, epochs: int, rate: float) -> Recipe:
    """Train for a set time, from `rate` times the recipe's learning rate down to nothing."""
    return recipe.with_training(
        epochs=min(epochs, recipe.training.epochs),
        learning_rate=rate * recipe.training.learning_rate,
        decay=True,
        averaging=0.0,
        token_dropout=0.1,
    )


def _without_noise(recipe: Recipe) -> Recipe:
    """Teachers' rows are too many to memorise, so noise would only keep the network from them."""
    batch_size = 2 * recipe.training.batch_size
    return recipe.with_training(
        dropout=0.0, token_dropout=0.0, adversarial=0.0, batch_size=batch_size
    )


def _first_learner(
    data: TokenizedSplit,
    *,
    start: Start,
    transfer_set: TransferSet | None,
    recipe: Recipe,
    run: TrainingRun,
) -> Learner:
    run.reseed("start")
    vectors = start.vectors.clone()
    fine_tuned = transfer_set.token_vectors if transfer_set else None
    if fine_tuned is not None and recipe.embedding.start == "encoder":
        # Fine-tuned vectors carry the task to words that no row has; the first ones keep the rest.
        both = [functional.normalize(vectors), functional.normalize(fine_tuned.float())]
        vectors = torch.cat(both, dim=1)
    if recipe.embedding.start == "averaging":
        vectors = averaging_embedding(vectors, data, recipe=recipe, run=run)
    return new_learner(vectors, recipe=recipe, train=data.train, objective=data.objective)


def _names_of_rare_labels(data: TokenizedSplit) -> Dataset:
    """A text about bread says "bread", even if the label's few rows happen not to."""
    names, targets = name_rows(data.labels, data.objective)
    is_rare = targets.numpy() @ data.train.targets.sum(axis=0) < _ROWS_OF_A_RARE_LABEL
    rows = Dataset.unweighted(data.encode(names), targets.numpy())
    return rows.take(np.repeat(np.flatnonzero(is_rare), _NAME_REPEATS))


def _filled_out(sample_epoch: EpochSampler, data: TokenizedSplit, recipe: Recipe) -> EpochSampler:
    """Repeat rows that are too few, misspell some, and add gibberish, which means "no idea"."""
    markers, tokens = data.vocabulary.markers, len(data.vocabulary.tokens)
    labels = data.train.label_count
    real = without_markers(data.train.sequences, markers)
    names = _names_of_rare_labels(data) if recipe.training.label_names else None
    typos = recipe.training.typos
    if data.objective.task == MULTI_LABEL and recipe.embedding.start == "encoder":
        typos *= _MULTI_LABEL_TYPOS
    misspeller = Misspeller(data.tokenizer) if typos else None

    def sample_filled_out(random: np.random.Generator) -> Dataset:
        rows = sample_epoch(random) + names if names else sample_epoch(random)
        if len(rows) < _FEWEST_ROWS_AN_EPOCH:
            repeats = -(-_FEWEST_ROWS_AN_EPOCH // len(rows))
            rows = rows.take(np.tile(np.arange(len(rows)), repeats))
        if misspeller:
            misspelt = misspeller.misspelt(rows.sequences, typos, random)
            rows = replace(rows, sequences=misspelt)
        if count := int(recipe.training.gibberish * len(rows)):
            noise = with_markers(gibberish(real, count, tokens, random), markers)
            no_idea = np.full((count, labels), data.objective.gibberish_target(labels), np.float32)
            rows += Dataset.unweighted(noise, no_idea)
        return rows

    return sample_filled_out
