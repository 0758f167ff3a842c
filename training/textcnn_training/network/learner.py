"""The network while it trains: the same function, computed the folded way.

Each step builds look-up tables for the batch's distinct tokens only, finds each filter's winning
window without gradients, and backpropagates through those windows alone.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.model_file.manifest import Branch
from textcnn.sequences import Sequences, batches_by_length
from textcnn_training.corpus.dataset import distinct_tokens
from textcnn_training.network.reference import Filters, TextCNN, counted_windows


class Learner(nn.Module):
    """A token's embedding is `own + pretrained @ projection`, or `own + pretrained`, or `own`.

    The shared projection carries what is learned about one word over to words never seen.
    """

    own: Tensor
    pretrained: Tensor | None
    gains: Tensor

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

    def embed(self, tokens: Tensor) -> Tensor:
        vectors = self.own.index_select(0, tokens)
        if self.pretrained is None:
            return vectors
        known = self.pretrained.index_select(0, tokens)
        return vectors + (known if self.projection is None else known @ self.projection)

    def pooled(self, vectors: Tensor, index: Tensor, lengths: Tensor) -> Tensor:
        """Pool a batch whose tokens are rows of `vectors`; row 0 stands for padding."""
        vectors = functional.pad(vectors[1:], (0, 0, 1, 0))
        return torch.cat(
            [_pool_folded(filters, vectors, index, lengths) for filters in self.network.branches], 1
        )

    def logits(self, pooled: Tensor, labels: int) -> Tensor:
        logits = self.network.head(pooled * self.gains)
        return functional.pad(logits, (labels - logits.shape[1], 0))  # one logit z is [0, z]

    @torch.no_grad()
    def finished(self, labels: int) -> TextCNN:
        """Return the plain network that computes the same logits."""
        embedding = self.embed(torch.arange(len(self.own), device=self.own.device)).cpu()
        embedding[0] = 0
        network = TextCNN(embedding, [each.branch for each in self.network.branches], labels)
        state = self.network.state_dict() | {"embedding": embedding}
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
    for batch in batches_by_length(sequences.lengths, tokens=8192):
        input_ids, padding_mask = sequences.padded(batch)
        tokens, index = distinct_tokens(input_ids * padding_mask, len(learner.own), device)
        lengths = torch.from_numpy(sequences.lengths[batch, None]).to(device)
        yield torch.from_numpy(batch), learner.pooled(learner.embed(tokens), index, lengths)


def _pool_folded(filters: Filters, vectors: Tensor, index: Tensor, lengths: Tensor) -> Tensor:
    branch, width = filters.branch, filters.branch.width
    terms_of_tokens = vectors @ filters.layers[0].weight  # [tokens, width * filters]
    table = terms_of_tokens.view(-1, branch.filters)  # [tokens * width, filters]
    padded = functional.pad(index, (0, branch.receptive_field))
    offsets = torch.arange(width, device=index.device)
    rows = padded.unfold(1, width, 1) * width + offsets  # [batch, windows, width]
    if branch.pooling == "mean" or branch.depth > 1:
        sums = table.index_select(0, rows.flatten()).view(*rows.shape, -1).sum(dim=2)
        return filters.pool(filters.finish(sums), lengths)
    batch, windows, _ = rows.shape
    with torch.no_grad():
        # A window that does not count is replaced by the first, which always does.
        counted = counted_windows(lengths, torch.arange(windows, device=index.device), width)
        rows = torch.where(counted.unsqueeze(-1), rows, rows[:, :1])
        sums = functional.embedding_bag(rows.reshape(-1, width), table.detach(), mode="sum")
        # Channels-last pooling is the one vectorised argmax that PyTorch has on a CPU.
        image = sums.view(batch, windows, 1, -1).permute(0, 3, 1, 2)
        winners = functional.max_pool2d(image, (windows, 1), return_indices=True)[1]
        won = rows.transpose(1, 2).gather(2, winners.reshape(batch, 1, -1).expand(-1, width, -1))
    terms = table.gather(0, won.reshape(batch * width, -1))  # [batch * width, filters]
    return filters.finish(terms.view(batch, width, -1).sum(dim=1))
