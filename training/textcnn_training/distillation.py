"""Distillation: the network goes on learning from a blend of itself and other teachers.

The blend is fitted on validation rows, so a teacher that does not help on this data drops out.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from textcnn.sequences import Sequences
from textcnn_training.augment import spliced, with_markers, without_markers
from textcnn_training.batches import Lessons
from textcnn_training.calibration import calibrate, probabilities, row_losses
from textcnn_training.learner import Learner
from textcnn_training.loop import learner_logits
from textcnn_training.ngram_teacher import NgramTeacher
from textcnn_training.run import Run

# The blend must beat the network by this factor in loss to be worth learning from.
_WORTHWHILE = 0.98
_REAL_SHARE = 0.5
_ENOUGH_SPLICES = 30_000


@dataclass(frozen=True)
class Transfer:
    """What the fine-tuned encoder says of transfer texts, validation rows and tokens."""

    sequences: Sequences
    logits: Tensor
    valid_logits: Tensor
    token_vectors: Tensor


def teaching(
    learner: Learner,
    train: Lessons,
    valid: Lessons,
    transfer: Transfer | None,
    spliced_share: float,
    markers: tuple[int, int] | None,
    multi_label: bool,
    run: Run,
) -> Callable[[np.random.Generator], Lessons] | None:
    """Return what to learn in each epoch, or None if no teacher knows more than the network."""
    frozen, ngrams = copy.deepcopy(learner), NgramTeacher(train)

    def cheap_opinions(sequences: Sequences) -> list[Tensor]:
        return [
            learner_logits(frozen, sequences, train.targets.shape[1]),
            torch.from_numpy(ngrams.logits(sequences)),
        ]

    def taught(sequences: Sequences, opinions: list[Tensor], shares: Tensor) -> Lessons:
        targets = probabilities(torch.stack(opinions, dim=-1) @ shares, multi_label).numpy()
        return Lessons(sequences, targets, np.ones(len(sequences), np.float32))

    held_out = cheap_opinions(valid.sequences)
    alone = calibrate(
        held_out[0], torch.from_numpy(valid.targets), torch.from_numpy(valid.weights), multi_label
    )[1]
    cheap_shares, cheap_loss = _blend(held_out, valid, multi_label)
    run.say(
        f"validation loss {alone:.3f} alone, {cheap_loss:.3f} blended with a linear n-gram model"
    )
    fixed = None
    if transfer and len(transfer.sequences):
        shares, loss = _blend([*held_out, transfer.valid_logits], valid, multi_label)
        run.say(f"validation loss {loss:.3f} with the fine-tuned encoder as well")
        if loss < _WORTHWHILE * alone:
            fixed = taught(
                transfer.sequences, [*cheap_opinions(transfer.sequences), transfer.logits], shares
            )
    real = len(train.sequences)
    wanted = min(int(spliced_share * real), max(real, _ENOUGH_SPLICES))
    splices = wanted if cheap_loss < _WORTHWHILE * alone else 0
    if fixed is None and not splices:
        return None
    source = without_markers(train.sequences, markers)
    # Splices stand in for the encoder's rows only where those are fewer than the real ones.
    splices = 0 if fixed and len(fixed.sequences.ids) > len(source.ids) else splices

    def lessons(random: np.random.Generator) -> Lessons:
        rows = random.permutation(len(source))
        chosen = train.take(rows[: int(_REAL_SHARE * len(rows))] if splices else rows)
        if splices:
            made_up = with_markers(spliced(source, splices, random), markers)
            chosen += taught(made_up, cheap_opinions(made_up), cheap_shares)
        return chosen + fixed if fixed else chosen

    return lessons


def _blend(opinions: list[Tensor], valid: Lessons, multi_label: bool) -> tuple[Tensor, float]:
    """Return the weights on the teachers' logits that fit validation best, and that loss."""
    stacked = torch.stack(opinions, dim=-1).double()  # [rows, labels, teachers]
    targets, weights = (
        torch.from_numpy(valid.targets).double(),
        torch.from_numpy(valid.weights).double(),
    )

    def loss(shares: np.ndarray) -> float:
        return float(
            torch.dot(row_losses(stacked @ torch.from_numpy(shares), targets, multi_label), weights)
            / weights.sum()
        )

    best = minimize(loss, np.full(len(opinions), 0.5), bounds=[(0, 3)] * len(opinions), tol=1e-5)
    return torch.from_numpy(best.x).float(), float(best.fun)
