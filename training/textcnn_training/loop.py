"""The training loop."""

import copy
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.errors import InputError
from textcnn.sequences import Indices, Sequences, batches_by_length
from textcnn_training.batches import Lessons, distinct_tokens, shuffled_batches
from textcnn_training.calibration import calibrate, row_losses
from textcnn_training.learner import Learner
from textcnn_training.optimizer import RowAdam
from textcnn_training.recipe import Recipe
from textcnn_training.run import Run

_STEPS_BETWEEN_AVERAGES = 10
# On longer texts the adversarial pass only slows learning down.
_LONGEST_ADVERSARIAL = 80
_TOKENS_A_ROW_COSTS = 90  # measured: the part of a step that does not grow with length
_FEWEST_EPOCHS = 4
History = list[dict[str, float]]


def train_epochs(
    learner: Learner,
    lessons_for_epoch: Callable[[np.random.Generator], Lessons],
    valid: Lessons,
    recipe: Recipe,
    multi_label: bool,
    run: Run,
    epochs_before: int = 0,
) -> tuple[Learner, History]:
    """Train until the calibrated validation loss stops falling; return the best epoch's weights."""
    settings = recipe.training
    learner.to(run.device)
    average = copy.deepcopy(learner) if settings.averaging else learner
    dense = torch.optim.AdamW(
        learner.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    rows = RowAdam(len(learner.own)).to(run.device)
    parts: dict[str, Any] = {"learner": learner, "average": average, "dense": dense, "rows": rows}
    key = f"loop after {epochs_before}"
    saved = run.recall(key) or {"history": [], "best": None}
    history: History = saved["history"]
    for name in parts.keys() & saved.keys():
        parts[name].load_state_dict(saved[name])

    while len(history) < settings.epochs and _idle_epochs(history) < settings.patience:
        epoch, started = epochs_before + len(history) + 1, time.perf_counter()
        random = run.reseed("epoch", epoch)  # so that a resumed run goes on exactly
        lessons = lessons_for_epoch(random).weighed_by_length(settings.length_weight)
        work = len(lessons.sequences.ids) + _TOKENS_A_ROW_COSTS * len(lessons.sequences)
        if settings.budget and len(history) >= max(round(settings.budget / work), _FEWEST_EPOCHS):
            break
        size = min(settings.batch_size, max(len(lessons.sequences) // 50, 8))
        batches = shuffled_batches(lessons.sequences.lengths, size, random)
        total = 0.0
        for step, batch in enumerate(run.progress(batches, f"epoch {epoch}"), 1):
            total += _step(learner, dense, rows, lessons, batch, recipe, multi_label, random)
            if settings.averaging and step % _STEPS_BETWEEN_AVERAGES == 0:
                seen = len(history) * len(batches) + step
                kept = settings.averaging ** (_STEPS_BETWEEN_AVERAGES / len(batches))
                _blend(average, learner, max(1 - kept, min(4 * _STEPS_BETWEEN_AVERAGES / seen, 1)))
        if not math.isfinite(total):
            raise InputError("training diverged. Lower the recipe's training.learning_rate.")
        figures = {"epoch": epoch, "train_loss": total / len(batches)}
        history.append(figures | _validate(average, valid, multi_label))
        if not _idle_epochs(history):
            saved["best"] = copy.deepcopy(average.state_dict())
        run.remember(key, saved | {name: part.state_dict() for name, part in parts.items()})
        run.say(
            "epoch {epoch}: loss {train_loss:.3f}, validation loss {valid_loss:.3f}, "
            "validation accuracy {valid_accuracy:.1%}".format_map(history[-1])
            + f", {time.perf_counter() - started:.0f} s"
        )
    run.state[key] = saved  # the optimizers' part need not be saved again
    average.load_state_dict(saved["best"])
    return average, history


def _idle_epochs(history: History) -> int:
    """Count the epochs since one lowered the validation loss by more than a thousandth."""
    best, since = float("inf"), 0
    for figures in history:
        better = figures["valid_loss"] < best * 0.999
        best, since = (figures["valid_loss"], 0) if better else (best, since + 1)
    return since


def _step(
    learner: Learner,
    dense: torch.optim.Optimizer,
    rows: RowAdam,
    lessons: Lessons,
    batch: Indices,
    recipe: Recipe,
    multi_label: bool,
    random: np.random.Generator,
) -> float:
    settings, device = recipe.training, learner.own.device
    input_ids, padding_mask = lessons.sequences.padded(batch)
    if settings.token_dropout:
        padding_mask *= random.random(input_ids.shape) >= settings.token_dropout
    tokens, index = distinct_tokens(input_ids * padding_mask, len(learner.own), device)
    lengths, targets, weights = (
        torch.from_numpy(each[batch]).to(device)
        for each in (lessons.sequences.lengths, lessons.targets, lessons.weights)
    )

    def loss_of(vectors: Tensor) -> Tensor:
        pooled = functional.dropout(
            learner.pooled(vectors, index, lengths[:, None]), settings.dropout
        )
        logits = learner.logits(pooled, targets.shape[1])
        return (row_losses(logits, targets, multi_label) * weights).mean()

    embedded = learner.embed(tokens)  # [distinct tokens, dimensions]
    vectors = embedded.detach().requires_grad_()
    loss = loss_of(functional.dropout(vectors, recipe.embedding.dropout))
    torch.autograd.backward(loss)
    assert vectors.grad is not None
    if settings.adversarial and index.shape[1] <= _LONGEST_ADVERSARIAL:
        # A second pass, with the embeddings moved the way that hurts most.
        push = vectors.grad * (vectors.detach().norm() / (vectors.grad.norm() + 1e-12))
        torch.autograd.backward(loss_of(vectors + settings.adversarial * push))
    if embedded.requires_grad:
        torch.autograd.backward(embedded, vectors.grad)
    if settings.clip:
        torch.nn.utils.clip_grad_norm_([vectors, *learner.parameters()], settings.clip)
    dense.step()
    dense.zero_grad()
    if recipe.embedding.update != "frozen":
        rows.step(
            learner.own, tokens, vectors.grad, settings.learning_rate * settings.embedding_rate
        )
    if settings.max_norm:
        learner.network.head.weight.data.renorm_(2, 0, settings.max_norm)
    return loss.item()


@torch.no_grad()
def _blend(average: Learner, learner: Learner, share: float) -> None:
    for old, new in zip(average.state_dict().values(), learner.state_dict().values(), strict=True):
        old.lerp_(new, share)


@torch.no_grad()
def learner_logits(learner: Learner, sequences: Sequences, labels: int) -> Tensor:
    logits = torch.empty(len(sequences), labels)
    for batch in batches_by_length(sequences.lengths, tokens=8192):
        input_ids, padding_mask = sequences.padded(batch)
        tokens, index = distinct_tokens(
            input_ids * padding_mask, len(learner.own), learner.own.device
        )
        lengths = torch.from_numpy(sequences.lengths[batch, None]).to(index.device)
        pooled = learner.pooled(learner.embed(tokens), index, lengths)
        logits[torch.from_numpy(batch)] = learner.logits(pooled, labels).cpu()
    return logits


def _validate(learner: Learner, valid: Lessons, multi_label: bool) -> dict[str, float]:
    targets = torch.from_numpy(valid.targets)
    logits = learner_logits(learner, valid.sequences, targets.shape[1])
    _, loss = calibrate(logits, targets, torch.from_numpy(valid.weights), multi_label)
    if multi_label:
        right = ((logits > 0) == (targets > 0)).all(dim=1)
    else:
        right = logits.argmax(dim=1) == targets.argmax(dim=1)
    return {"valid_loss": loss, "valid_accuracy": right.float().mean().item()}
