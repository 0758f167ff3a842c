"""Where a learner's weights start: at random, or from an encoder, word vectors or a checkpoint."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textcnn.task import SINGLE_LABEL
from textcnn_training.data.dataset import Dataset
from textcnn_training.network.learner import Learner
from textcnn_training.network.quantization import dequantize
from textcnn_training.network.reference import TextCNN
from textcnn_training.objective import Objective
from textcnn_training.recipe import Recipe

_PRINCIPAL_COMPONENTS = 256


def new_learner(start: Tensor, *, recipe: Recipe, train: Dataset, objective: Objective) -> Learner:
    """`start` has a row for each token: the encoder's vectors, or else the embedding itself."""
    settings, labels = recipe.embedding, train.label_count
    own, pretrained, projection = start, None, None
    if settings.start == "encoder":
        pretrained = _principal_components(start, settings.dimensions) * settings.scale
        projection = torch.eye(pretrained.shape[1], settings.dimensions)
        own = torch.zeros(len(start), settings.dimensions)
        if settings.update == "frozen":
            own, pretrained, projection = pretrained @ projection, None, None
    elif settings.update == "both":
        # Two channels under the same filters are one channel that holds their sum.
        pretrained = start.clone()
    mean_length = float(train.sequences.lengths.mean())
    branches = [branch.sized(labels, mean_length) for branch in recipe.branches]
    logits = 1 if recipe.one_logit and labels == 2 and objective.task == SINGLE_LABEL else labels
    gain = float(np.median(train.sequences.lengths) + 1) ** 0.25
    learner = Learner(
        own, branches, logits, pretrained=pretrained, projection=projection, mean_gain=gain
    )
    if (bias := objective.starting_bias(train.targets)) is not None:
        learner.network.head.bias.data = bias
    return learner


def _principal_components(vectors: Tensor, dimensions: int) -> Tensor:
    """Centre, rotate and half-whiten, so that the first `dimensions` have unit size on average."""
    centred = functional.normalize(vectors, dim=1)
    centred = centred - centred.mean(dim=0)
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    kept = max(_PRINCIPAL_COMPONENTS, dimensions)
    variances, axes = variances.flip(0)[:kept].clamp(min=1e-8), axes.flip(1)[:, :kept]
    components: Tensor = centred @ axes / variances**0.25
    return components / components[:, :dimensions].std()


def continued_learner(
    network: TextCNN, *, recipe: Recipe, labels: int, objective: Objective
) -> Learner:
    """Keep all of a network's weights, and add a row to the linear layer for each new label."""
    network = dequantize(network, recipe.embedding.scale)
    network.head.bias.sub_(objective.centre).div_(objective.spread)
    network.head.weight.div_(objective.spread)
    learner = Learner(network.embedding.clone(), [each.branch for each in network.branches], labels)
    state = network.state_dict() | {"embedding": learner.network.embedding}
    for name, fresh in learner.network.head.state_dict(prefix="head.").items():
        state[name] = torch.cat([state[name], fresh[len(state[name]) :]])
    learner.network.load_state_dict(state)
    return learner


def to_own_units(network: TextCNN, objective: Objective) -> None:
    """Fold a numeric model's centre and spread into its linear layer; the reverse of continuing."""
    network.head.weight.mul_(objective.spread)
    network.head.bias.mul_(objective.spread).add_(objective.centre)
