"""One step of training: a learner with its optimizers, and the running average of its weights."""

import copy

import numpy as np
import torch
from torch import Tensor

from textcnn.data.sequences import Indices
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.loop.batch_losses import BatchLosses, OnAllLabels, OnSampledLabels
from textcnn_training.loop.row_adam import RowAdam
from textcnn_training.network.learner import Learner
from textcnn_training.network.token_batch import TokenBatch
from textcnn_training.resume_state import StateDict
from textcnn_training.stage import Stage

_STEPS_BETWEEN_AVERAGES = 10
# On longer texts the adversarial pass only slows learning down.
_LONGEST_ADVERSARIAL = 80


def _dropout(values: Tensor, share: float) -> Tensor:
    """PyTorch's own takes four times as long on a CPU."""
    return values * torch.rand_like(values).ge_(share).div_(1 - share) if share else values


class Trainer:
    def __init__(self, learner: Learner, stage: Stage, corpus: Corpus) -> None:
        settings = stage.settings
        self._learner, self._objective = learner, corpus.objective
        self._label_shares = corpus.rows_of_label / max(corpus.labelled_rows, 1)
        self._settings, self._embedding = settings, stage.embedding
        self.average = copy.deepcopy(learner) if settings.averaging else learner
        self._dense_optimizer = torch.optim.AdamW(
            learner.parameters(),
            lr=settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._row_optimizer = RowAdam(len(learner.own)).to(learner.own.device)
        sampled_labels = len(corpus.labels) if learner.label_vectors else 0
        self._label_optimizer = RowAdam(sampled_labels).to(learner.own.device)

    def _parts(self) -> dict[str, torch.nn.Module | torch.optim.Optimizer]:
        return {
            "learner": self._learner,
            "average": self.average,
            "dense": self._dense_optimizer,
            "rows": self._row_optimizer,
            "labels": self._label_optimizer,
        }

    def state(self) -> dict[str, StateDict]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def restore(self, state: dict[str, StateDict]) -> None:
        for name, part_state in state.items():
            self._parts()[name].load_state_dict(part_state)

    def set_rate(self, share: float) -> None:
        """Go on at this share of the stage's learning rate."""
        self._dense_optimizer.param_groups[0]["lr"] = share * self._settings.learning_rate

    def step(self, rows: Dataset, chosen: Indices, random: np.random.Generator) -> Tensor:
        """Learn from some of the rows, and return their loss. Reading it would stall a GPU."""
        learner, settings, device = self._learner, self._settings, self._learner.own.device
        input_ids, padding_mask = rows.sequences.padded(chosen)
        if settings.token_dropout:
            padding_mask *= random.random(input_ids.shape) >= settings.token_dropout
        lengths = rows.sequences.lengths[chosen]
        batch = TokenBatch(input_ids * padding_mask, lengths, len(learner.own), device)
        losses = self._losses(batch, rows, chosen, random)
        shares = torch.from_numpy(rows.weights[chosen] / len(chosen)).to(device, non_blocking=True)

        def loss_of(vectors: Tensor) -> Tensor:
            pooled = learner.pooled(vectors[: len(batch.tokens)], batch)
            return losses.of_rows(_dropout(pooled, settings.dropout), vectors) @ shares

        embedded = learner.embed(losses.tokens)  # [distinct tokens, dimensions]
        vectors = embedded.detach().requires_grad_()
        loss = loss_of(_dropout(vectors, self._embedding.dropout))
        torch.autograd.backward(loss)
        assert vectors.grad is not None
        if settings.adversarial and input_ids.shape[1] <= _LONGEST_ADVERSARIAL:
            # A second pass, with the embeddings moved the way that hurts most.
            push = vectors.grad * (vectors.detach().norm() / (vectors.grad.norm() + 1e-12))
            torch.autograd.backward(loss_of(vectors + settings.adversarial * push))
        if embedded.requires_grad:
            torch.autograd.backward(embedded, vectors.grad)
        self._update(losses, vectors)
        return loss.detach()

    def _losses(
        self, batch: TokenBatch, rows: Dataset, chosen: Indices, random: np.random.Generator
    ) -> BatchLosses:
        if not rows.has_many_labels:
            return OnAllLabels(self._learner, batch, rows.targets[chosen], self._objective)
        targets = rows.sparse_targets[chosen]
        return OnSampledLabels(
            self._learner, batch, targets, label_shares=self._label_shares, random=random
        )

    def _update(self, losses: BatchLosses, vectors: Tensor) -> None:
        learner, settings = self._learner, self._settings
        if settings.clip:
            torch.nn.utils.clip_grad_norm_([vectors, *learner.parameters()], settings.clip)
        self._dense_optimizer.step()
        self._dense_optimizer.zero_grad()
        rate = self._dense_optimizer.param_groups[0]["lr"] * settings.embedding_rate
        losses.update(self._label_optimizer, rate)
        if self._embedding.update != "frozen":
            assert vectors.grad is not None
            self._row_optimizer.step(learner.own, losses.tokens, gradient=vectors.grad, rate=rate)
        if settings.max_norm:
            learner.network.head.weight.data.renorm_(2, 0, settings.max_norm)

    @torch.no_grad()
    def update_average(self, step: int, *, steps_an_epoch: int, epochs_done: int) -> None:
        older_than_an_epoch = self._settings.averaging
        if not older_than_an_epoch or step % _STEPS_BETWEEN_AVERAGES:
            return
        usual_share = 1 - older_than_an_epoch ** (_STEPS_BETWEEN_AVERAGES / steps_an_epoch)
        # At first the average follows closely, so that it forgets the random start.
        early_share = min(4 * _STEPS_BETWEEN_AVERAGES / (epochs_done * steps_an_epoch + step), 1)
        averages, latest = self.average.state_dict(), self._learner.state_dict()
        for name, average in averages.items():
            average.lerp_(latest[name], max(usual_share, early_share))
