"""The network while it trains: the same function, computed the folded way.

Each step builds look-up tables for the batch's distinct tokens only, finds each filter's winning
window without gradients, and backpropagates through those windows alone.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.data.sequences import Sequences, batches_by_length
from textcnn.model_file.manifest import Branch
from textcnn_training.network.bag_sums import bag_sums
from textcnn_training.network.label_vectors import LabelVectors
from textcnn_training.network.reference import Filters, TextCNN
from textcnn_training.network.token_batch import TokenBatch
from textcnn_training.network.window_maxima import window_maxima


class Learner(nn.Module):
    """A token's embedding is `own + pretrained @ projection`, or `own + pretrained`, or `own`.

    The shared projection carries what is learned about one word over to words never seen.
    """

    own: Tensor
    pretrained: Tensor | None
    gains: Tensor
    label_vectors: LabelVectors | None  # in place of the network's own linear layer
    detour: nn.Module | None  # beside the projection

    def __init__(
        self,
        own: Tensor,
        branches: Sequence[Branch],
        logits: int,
        pretrained: Tensor | None = None,
        projection: Tensor | None = None,
        mean_gain: float = 1.0,
    ) -> None:
        super().__init__()
        self.register_buffer("own", own)  # updated row by row, by RowAdam
        self.register_buffer("pretrained", pretrained, persistent=False)
        self.projection = None if projection is None else nn.Parameter(projection)
        self.network = TextCNN(own.new_empty(0, own.shape[1]), branches, logits)
        # A mean over many windows is small beside a maximum, and would learn too slowly.
        gains = [
            1.0 if branch.pooling == "max" else branch.smoothing**0.5 or mean_gain
            for branch in branches
            for _ in range(branch.filters)
        ]
        self.register_buffer("gains", torch.tensor(gains), persistent=False)
        self.label_vectors = self.detour = None

    def embed(self, tokens: Tensor) -> Tensor:
        vectors = self.own.index_select(0, tokens)
        if self.pretrained is None:
            return vectors
        known = self.pretrained.index_select(0, tokens)
        vectors = vectors + (known if self.projection is None else known @ self.projection)
        return vectors + self.detour(known) if self.detour else vectors

    def pooled(self, vectors: Tensor, batch: TokenBatch) -> Tensor:
        """`vectors` has a row for each of the batch's distinct tokens."""
        vectors = vectors * (batch.tokens > 0).unsqueeze(1)  # padding is embedded as zero
        return torch.cat([_pool(filters, vectors, batch) for filters in self.network.branches], 1)

    def logits(self, pooled: Tensor, labels: int) -> Tensor:
        logits = self.network.head(pooled * self.gains)
        is_one_logit = logits.shape[1] < labels  # z stands for [0, z]
        return functional.pad(logits, (1, 0)) if is_one_logit else logits

    @torch.no_grad()
    def finished(self, labels: int) -> TextCNN:
        """Return the plain network that computes the same logits."""
        embedding = self.embed(torch.arange(len(self.own), device=self.own.device))
        embedding[0] = 0
        network = TextCNN(embedding.cpu(), [each.branch for each in self.network.branches], labels)
        state = self.network.state_dict() | {"embedding": embedding}
        if self.label_vectors:
            rows = self.label_vectors.all_rows(embedding)
            state["head.weight"], state["head.bias"] = rows[:, :-1], rows[:, -1]
        missing = labels - len(state["head.bias"])
        state["head.weight"] = functional.pad(state["head.weight"] * self.gains, (0, 0, missing, 0))
        state["head.bias"] = functional.pad(state["head.bias"], (missing, 0))
        network.load_state_dict(state)
        return network.requires_grad_(False)


@torch.no_grad()
def learner_logits(learner: Learner, sequences: Sequences, labels: int) -> Tensor:
    logits = torch.empty(len(sequences), labels)
    for rows, pooled in pooled_batches(learner, sequences):
        logits[rows] = learner.logits(pooled, labels).cpu()
    return logits


def pooled_batches(learner: Learner, sequences: Sequences) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield rows' positions, and their pooled values."""
    device = learner.own.device
    for rows in batches_by_length(sequences.lengths, tokens=8192):
        input_ids, padding_mask = sequences.padded(rows)
        batch = TokenBatch(
            input_ids * padding_mask, sequences.lengths[rows], len(learner.own), device
        )
        yield torch.from_numpy(rows), learner.pooled(learner.embed(batch.tokens), batch)


def _pool(filters: Filters, vectors: Tensor, batch: TokenBatch) -> Tensor:
    branch, layer = filters.branch, filters.layers[0]
    if branch.pooling == "max" and branch.depth == 1:
        return filters.finish(window_maxima(vectors, layer.weight, batch.windows(branch.width)))
    if branch.is_bag:
        return _pool_bag(filters, vectors, batch)
    table = (vectors @ layer.weight).view(-1, branch.filters)  # [tokens * width, filters]
    padded = functional.pad(batch.index, (0, branch.receptive_field))
    offsets = torch.arange(branch.width, device=padded.device)
    rows = padded.unfold(1, branch.width, 1) * branch.width + offsets  # [batch, windows, width]
    sums = table.index_select(0, rows.flatten()).view(*rows.shape, -1).sum(dim=2)
    return filters.pool(filters.finish(sums), batch.lengths)


def _pool_bag(filters: Filters, vectors: Tensor, batch: TokenBatch) -> Tensor:
    """It is linear, so it can sum the tokens first."""
    layer, windows = filters.layers[0], batch.lengths.clamp(min=1)
    sums = bag_sums(vectors, batch.bags) @ layer.weight
    pooled: Tensor = (sums + windows * layer.bias) / (windows + filters.branch.smoothing)
    return pooled
