"""The encoder as a teacher: fine-tuned on the user's labels, within a budget of tokens."""

import copy
import time
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.data.sequences import Indices
from textcnn.data.task import NUMERIC
from textcnn_training.corpus.dataset import Dataset, rows_within, shuffled_batches
from textcnn_training.network.arithmetic import fast_arithmetic
from textcnn_training.objective import Objective
from textcnn_training.pretrained.encoder import Encoder
from textcnn_training.progress import counted
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.remembered import RememberedAnswers
from textcnn_training.teachers.teacher import Teacher

_MOST_EPOCHS = 4
_TOKENS_PER_STEP = 512
_ENCODER_RATE = 1e-4
_HEAD_RATE = 3e-3
_STEPS_TO_ESTIMATE = 8


class FineTunedEncoder(Teacher):
    """It is tuned when first asked something new, which a resumed run may never do."""

    name = "the fine-tuned encoder"
    reads_text = True

    def __init__(
        self,
        train: Dataset,
        objective: Objective,
        *,
        encoder: Encoder,
        budget: int,
        to_label: int,
        run: TrainingRun,
    ) -> None:
        """It learns from `budget` tokens, and says how long that and `to_label` more will take."""
        self._run, self._original = run, encoder
        self._train, self._objective = train, objective
        self._budget, self._to_label = budget, to_label
        self._answers = RememberedAnswers(self.name, self._answer, run)

    def logits(self, rows: Dataset) -> Tensor:
        return self._answers(rows)

    def token_vectors(self, tokens: list[str]) -> Tensor:
        """Return what the teacher makes of each token, even one that no training row has."""

        def embed() -> Tensor:
            encoder = self._tuned.encoder
            return encoder.embed(tokens, "the teacher embeds tokens", roughly=True).half()

        return self._run.remembered("fine-tuned token vectors", embed).float()

    @cached_property
    def _tuned(self) -> "_TunedClassifier":
        tuned = _TunedClassifier(self._original, self._train.label_count, self._run)
        tuned.fit(self._train, self._objective, budget=self._budget, to_label=self._to_label)
        return tuned

    def _answer(self, texts: list[str]) -> Tensor:
        return self._tuned.logits(texts)


class _TunedClassifier:
    def __init__(self, encoder: Encoder, labels: int, run: TrainingRun) -> None:
        self.encoder = replace(encoder, model=copy.deepcopy(encoder.model))
        # The fused backward pass is a third of a step on a CPU, and not repeatable on a GPU.
        self.encoder.model.set_attn_implementation("eager")
        self._head = nn.Linear(encoder.model.config.hidden_size, labels).to(run.device)
        self._run = run

    def _classify(self, pooled: Tensor) -> Tensor:
        logits: Tensor = self._head(functional.layer_norm(pooled, pooled.shape[1:]))
        return logits

    def logits(self, texts: list[str]) -> Tensor:
        pooled = self.encoder.embed(texts, "the teacher labels texts", roughly=True)
        with torch.no_grad():
            return self._classify(pooled.to(self._run.device)).cpu()

    def fit(self, train: Dataset, objective: Objective, *, budget: int, to_label: int) -> None:
        run, random = self._run, self._run.reseed("teacher")
        # Only as many as the budget could reach, so that the rest need no tokenizing.
        sample = train.take(rows_within(train.sequences.lengths, 2 * budget, random))
        rows = self.encoder.input_ids(sample.texts or [])
        lengths = np.array([len(row) for row in rows])
        batches = _batches_within(lengths, budget, random)
        targets = torch.from_numpy(sample.targets).to(run.device)
        weights = torch.from_numpy(sample.weights).to(run.device)

        nn.init.zeros_(self._head.weight)
        nn.init.zeros_(self._head.bias)
        if objective.task != NUMERIC:
            self._head.bias.data = targets.nanmean(dim=0).nan_to_num().logit(1e-4)
        # Most of the weights are word embeddings; leaving them be is faster, and no worse.
        self.encoder.model.get_input_embeddings().requires_grad_(False)
        trained = [weight for weight in self.encoder.model.parameters() if weight.requires_grad]
        groups = [
            {"params": trained, "lr": _ENCODER_RATE},
            {"params": self._head.parameters(), "lr": _HEAD_RATE},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = _warm_up_and_decay(optimizer, steps=len(batches))

        started, tokens = time.perf_counter(), [int(lengths[batch].sum()) for batch in batches]
        # The encoder stays in evaluation mode: its dropout costs a third of the time on a CPU.
        for step, batch in enumerate(counted(batches, "training the teacher"), 1):
            at = torch.from_numpy(batch)
            with fast_arithmetic(run.device):
                pooled = self.encoder.pooled([rows[row] for row in batch])
            losses = objective.row_losses(self._classify(pooled.float()), targets[at])
            torch.autograd.backward((losses * weights[at]).mean())
            nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            if step == 1:  # which takes long to warm up, above all on a GPU
                started = time.perf_counter()
            elif step == min(_STEPS_TO_ESTIMATE, len(batches)):
                seconds_a_token = (time.perf_counter() - started) / sum(tokens[1:step])
                run.say(_time_estimate(seconds_a_token, to_train=sum(tokens), to_label=to_label))


def _batches_within(lengths: Indices, budget: int, random: np.random.Generator) -> list[Indices]:
    size = int(np.clip(_TOKENS_PER_STEP / lengths.mean(), 8, 32))
    size = min(size, max(len(lengths) // 30, 4))
    batches = [
        batch for _ in range(_MOST_EPOCHS) for batch in shuffled_batches(lengths, size, random)
    ]
    spent = np.cumsum([lengths[batch].sum() for batch in batches])
    return batches[: int(np.searchsorted(spent, budget)) + 1]


def _warm_up_and_decay(
    optimizer: torch.optim.Optimizer, steps: int
) -> torch.optim.lr_scheduler.LambdaLR:
    def factor(step: int) -> float:
        return min((step + 1) / (0.08 * steps + 1), 1 - step / steps)

    return torch.optim.lr_scheduler.LambdaLR(optimizer, factor)


def _time_estimate(seconds_a_token: float, to_train: int, to_label: int) -> str:
    minutes = seconds_a_token * (to_train + to_label / 8) / 60  # labelling is in bytes, and forward
    return f"this will take about {1.3 * minutes + 1:.0f} minutes, most of it for the teacher"
