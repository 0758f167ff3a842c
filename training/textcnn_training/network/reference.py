"""The TextCNN as it is checkpointed, traced and checked: the reference for every graph."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.data.sequences import Sequences, batches_by_length
from textcnn.model_file.manifest import Branch


def counted_windows(lengths: Tensor, positions: Tensor, field: int) -> Tensor:
    """The mask rule: whole windows count or, in a text too short for one, all up to its end."""
    last = torch.where(lengths >= field, lengths - field, lengths)  # [batch, 1]
    return positions <= last  # [batch, windows]


def add_offsets(terms: Tensor, width: int) -> Tensor:
    """Sum each window's terms: [batch, tokens, width * filters] to [batch, windows, filters]."""
    parts = terms.chunk(width, dim=-1)
    total = parts[-1][:, width - 1 :]
    for offset, part in enumerate(parts[:-1]):
        total = total + part[:, offset : offset + 1 - width]
    return total


class Convolution(nn.Module):
    """A convolution, written as one term for each token and offset, which is how it folds."""

    def __init__(self, inputs: int, width: int, filters: int) -> None:
        super().__init__()
        bound = (inputs * width) ** -0.5
        self.width = width
        # Column `offset * filters + filter` weighs the token at that offset in the window.
        self.weight = nn.Parameter(torch.empty(inputs, width * filters).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(filters))


class Filters(nn.Module):
    """One branch: stacked convolutions and masked pooling."""

    step: Tensor | None
    smoothing: Tensor

    def __init__(self, branch: Branch, dimensions: int) -> None:
        super().__init__()
        self.branch = branch
        sizes = [dimensions] + [branch.filters] * (branch.depth - 1)
        self.layers = [Convolution(size, branch.width, branch.filters) for size in sizes]
        for depth, layer in enumerate(self.layers):
            self.add_module(f"layer{depth}", layer)
        # When set, the first layer's terms are whole numbers of this size: see quantization.py.
        self.register_buffer("step", None)
        # A tensor, so that a traced graph serves any value of it.
        self.register_buffer("smoothing", torch.tensor(branch.smoothing), persistent=False)

    def activate(self, responses: Tensor) -> Tensor:
        return responses.relu() if self.branch.activation == "relu" else responses

    def forward(self, embedded: Tensor) -> Tensor:
        """[batch, tokens, dimensions] to the feature map, [batch, tokens + 1, filters]."""
        padded = functional.pad(embedded, (0, 0, 0, self.branch.receptive_field))
        terms = padded @ self.layers[0].weight  # [batch, tokens + field, width * filters]
        if self.step is None:
            return self.finish(add_offsets(terms, self.branch.width))
        return self.finish(add_offsets((terms + 0.5).floor(), self.branch.width) * self.step)

    def finish(self, sums: Tensor) -> Tensor:
        """Go on from the first layer's sums to the feature map."""
        feature_map = self.activate(sums + self.layers[0].bias)
        for layer in self.layers[1:]:
            sums = add_offsets(feature_map @ layer.weight, layer.width)
            feature_map = self.activate(sums + layer.bias)
        return feature_map

    def pool(self, feature_map: Tensor, lengths: Tensor) -> Tensor:
        """[batch, windows, filters] to [batch, filters]."""
        positions = torch.arange(feature_map.shape[1], device=lengths.device)
        counted = counted_windows(lengths, positions, self.branch.receptive_field).unsqueeze(-1)
        if self.branch.pooling == "max":
            return torch.where(counted, feature_map, -torch.inf).amax(dim=1)
        count = counted.sum(dim=1)  # [batch, 1]
        mean = torch.where(counted, feature_map, 0.0).sum(dim=1) / count
        if not feature_map.requires_grad:
            # A float32 sum over thousands of windows drifts; the mean of the residuals undoes that.
            residuals = torch.where(counted, feature_map - mean.unsqueeze(1), 0.0)
            mean = mean + residuals.sum(dim=1) / count
        return mean * (count / (count + self.smoothing)) if self.branch.smoothing else mean


class TextCNN(nn.Module):
    """An embedding, parallel branches of filters, and one linear layer."""

    embedding: Tensor  # [vocabulary, dimensions], float32 or int8

    def __init__(self, embedding: Tensor, branches: Sequence[Branch], labels: int) -> None:
        super().__init__()
        self.register_buffer("embedding", embedding)
        self.branches = [Filters(branch, embedding.shape[1]) for branch in branches]
        for position, filters in enumerate(self.branches):
            self.add_module(f"branch{position}", filters)
        self.head = nn.Linear(sum(branch.filters for branch in branches), labels)

    def features(self, input_ids: Tensor, padding_mask: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Return the pooled values, [batch, all filters], and each branch's feature map."""
        embedded = functional.embedding(input_ids * padding_mask, self.embedding).float()
        embedded = embedded * padding_mask.unsqueeze(-1)  # [batch, tokens, dimensions]
        lengths = padding_mask.sum(dim=1, keepdim=True)  # [batch, 1]
        feature_maps = [filters(embedded) for filters in self.branches]
        pooled = [
            filters.pool(feature_map, lengths)
            for filters, feature_map in zip(self.branches, feature_maps, strict=True)
        ]
        return torch.cat(pooled, dim=1), feature_maps

    def forward(self, input_ids: Tensor, padding_mask: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(input_ids, padding_mask)[0])
        return logits  # [batch, labels]


@torch.no_grad()
def network_logits(network: TextCNN, sequences: Sequences) -> Tensor:
    """The evaluation pass: [rows, labels], each text scored whole."""
    logits = torch.empty(len(sequences), network.head.out_features)
    for rows in batches_by_length(sequences.lengths, tokens=4096):
        logits[torch.from_numpy(rows)] = network(*map(torch.from_numpy, sequences.padded(rows)))
    return logits
