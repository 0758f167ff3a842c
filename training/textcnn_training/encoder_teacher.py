"""The encoder as a teacher: fine-tuned on the user's labels, within a budget of tokens."""

import copy
import time
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.sequences import Floats, Indices
from textcnn_training.batches import Lessons, shuffled_batches
from textcnn_training.calibration import row_losses
from textcnn_training.encoder import Encoder
from textcnn_training.run import Run

_MOST_EPOCHS = 4
_TOKENS_PER_STEP = 512
_ENCODER_RATE = 1e-4
_HEAD_RATE = 3e-3
_STEPS_TO_ESTIMATE = 8


class EncoderTeacher:
    def __init__(self, encoder: Encoder, labels: int, run: Run) -> None:
        self._encoder = replace(encoder, model=copy.deepcopy(encoder.model))
        if run.device.type == "cpu":  # there, the fused kernel's backward pass is a third of a step
            self._encoder.model.set_attn_implementation("eager")
        self._head = nn.Linear(encoder.model.config.hidden_size, labels).to(run.device)
        self._run = run

    def _fast_arithmetic(self) -> torch.autocast:
        """bfloat16 doubles the teacher's speed, but only on a CPU that has it built in."""
        native = self._run.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        return torch.autocast("cpu", torch.bfloat16, enabled=bool(native))

    def token_vectors(self, tokens: list[str]) -> Tensor:
        """Return what the teacher makes of each token, even one that no training row has."""
        with self._fast_arithmetic():
            return self._encoder.embed(tokens, self._run, "the teacher embeds tokens")

    def _answer(self, pooled: Tensor) -> Tensor:
        logits: Tensor = self._head(functional.layer_norm(pooled, pooled.shape[1:]))
        return logits

    def logits(self, texts: list[str]) -> Floats:
        with self._fast_arithmetic():
            pooled = self._encoder.embed(texts, self._run, "the teacher labels texts")
        with torch.no_grad():
            return self._answer(pooled.to(self._run.device)).cpu().numpy()

    def fit(
        self, texts: list[str], lessons: Lessons, multi_label: bool, budget: int, to_label: int
    ) -> None:
        """Fine-tune on `budget` tokens, and say how long that and `to_label` more will take."""
        run, model = self._run, self._encoder.model
        random = run.reseed("teacher")
        # No row has fewer than three tokens, so the rest would never be reached.
        sample = random.permutation(len(texts))[: budget // 3]
        sample = sample[
            : np.searchsorted(
                np.cumsum(np.minimum(lessons.sequences.lengths[sample], 256)), 2 * budget
            )
            + 1
        ]
        rows = self._encoder.pieces([texts[at] for at in sample])
        lengths = np.array([len(row) for row in rows])
        batches = _batches_within(lengths, budget, random)
        targets, weights = (
            torch.from_numpy(each[sample]).to(run.device)
            for each in (lessons.targets, lessons.weights)
        )
        nn.init.zeros_(self._head.weight)
        self._head.bias.data = targets.mean(dim=0).logit(1e-4)
        # Most of the weights are word embeddings; leaving them be is faster, and no worse.
        model.get_input_embeddings().requires_grad_(False)
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        groups = [
            {"params": trained, "lr": _ENCODER_RATE},
            {"params": self._head.parameters(), "lr": _HEAD_RATE},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        steps = len(batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (0.08 * steps + 1), 1 - step / steps)
        )
        started = time.perf_counter()
        # The encoder stays in evaluation mode: its dropout costs a third of the time on a CPU.
        for step, batch in enumerate(run.progress(batches, "training the teacher"), 1):
            at = torch.from_numpy(batch)
            with self._fast_arithmetic():
                pooled = self._encoder.pooled([rows[row] for row in batch])
            logits = self._answer(pooled.float())
            torch.autograd.backward(
                (row_losses(logits, targets[at], multi_label) * weights[at]).mean()
            )
            nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            if step == min(_STEPS_TO_ESTIMATE, steps):
                each = (time.perf_counter() - started) / sum(
                    lengths[done].sum() for done in batches[:step]
                )
                minutes = (
                    each * (sum(lengths[batch].sum() for batch in batches) + to_label / 3) / 60
                )
                run.say(
                    f"this will take about {1.3 * minutes + 1:.0f} minutes, most of it for the "
                    "teacher"
                )


def _batches_within(lengths: Indices, budget: int, random: np.random.Generator) -> list[Indices]:
    size = int(np.clip(_TOKENS_PER_STEP / lengths.mean(), 8, 32))
    size = min(size, max(len(lengths) // 30, 4))
    batches = [
        batch for _ in range(_MOST_EPOCHS) for batch in shuffled_batches(lengths, size, random)
    ]
    spent = np.cumsum([lengths[batch].sum() for batch in batches])
    return batches[: int(np.searchsorted(spent, budget)) + 1]
