"""A network that goes on from a checkpoint."""

import torch
from torch import Tensor
from torch.nn import functional

from textcnn.data.task import SINGLE_LABEL, Task
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.corpus.folds import Fold
from textcnn_training.network.learner import Learner, pooled_batches
from textcnn_training.network.quantization import dequantize
from textcnn_training.network.reference import TextCNN
from textcnn_training.recipe import EmbeddingSettings
from textcnn_training.run import TrainingRun
from textcnn_training.starts.label_start import continued_label_vectors
from textcnn_training.starts.start import Start


class ContinuedStart(Start):
    def __init__(self, old: Checkpoint, settings: EmbeddingSettings, run: TrainingRun) -> None:
        self.tokenizer_json = old.tokenizer_json
        self._network, self._scale, self._run = old.network, settings.scale, run

    def learner(self, corpus: Corpus, fold: Fold, tuned_vectors: Tensor | None = None) -> Learner:
        """Keep all of the weights, and add a row to the linear layer for each new label."""
        self._run.reseed("start")
        network = dequantize(self._network, self._scale)
        network.head.bias.copy_(corpus.objective.logits_of(network.head.bias))
        network.head.weight.div_(corpus.objective.spread)
        branches = [filters.branch for filters in network.branches]
        if corpus.has_many_labels:
            return _with_many_labels(network, corpus)
        learner = Learner(network.embedding.clone(), branches, len(corpus.labels))
        state = network.state_dict() | {"embedding": learner.network.embedding}
        for name, fresh in learner.network.head.state_dict(prefix="head.").items():
            state[name] = torch.cat([state[name], fresh[len(state[name]) :]])
        state["head.weight"] /= learner.gains
        learner.network.load_state_dict(state)
        if (old_labels := len(network.head.bias)) < len(corpus.labels):
            _imprint(
                learner,
                corpus.training_rows(fold) + corpus.recalled,
                old_labels,
                corpus.objective.task,
            )
        return learner


def _with_many_labels(network: TextCNN, corpus: Corpus) -> Learner:
    learner = Learner(network.embedding.clone(), [each.branch for each in network.branches], 1)
    for filters, old in zip(learner.network.branches, network.branches, strict=True):
        filters.load_state_dict(old.state_dict())
    learner.label_vectors = continued_label_vectors(learner, corpus, network.head)
    return learner


@torch.no_grad()
def _imprint(learner: Learner, rows: Dataset, old_labels: int, task: Task) -> None:
    """Point each new label's weights at its rows, and set it level with its rivals there.

    From random weights it would take so long to catch up that the old labels would suffer.
    """
    head, targets = learner.network.head, torch.from_numpy(rows.targets).nan_to_num()
    shares = functional.normalize(targets[:, old_labels:], p=1, dim=0)  # [rows, new labels]
    centres = torch.zeros_like(head.weight[old_labels:])
    overall, rivals = torch.zeros(head.in_features), torch.zeros(len(centres))
    for at, pooled in pooled_batches(learner, rows.sequences):
        features = pooled * learner.gains
        centres += shares[at].T @ features
        overall += features.sum(dim=0) / len(rows)
        rivals += shares[at].T @ head(features)[:, :old_labels].amax(dim=1)
    weights = functional.normalize(centres - overall) * head.weight[:old_labels].norm(dim=1).mean()
    level = rivals if task == SINGLE_LABEL else torch.zeros_like(rivals)
    head.weight[old_labels:] = weights
    head.bias[old_labels:] = level - (weights * centres).sum(dim=1)
