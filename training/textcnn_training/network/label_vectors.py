"""The linear layer while it learns thousands of labels, of which a step sees only some.

A label's row is its own vector plus the bag of its name's tokens, so a label with few rows
answers to its name. A label that is a mere id has only the first.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textcnn.data.sequences import Sequences
from textcnn_training.network.bag_sums import Bags, bag_sums


class LabelVectors(nn.Module):
    own: Tensor  # [labels, filters + 1], the last being the bias; updated row by row

    def __init__(self, own: Tensor, names: Sequences, projection: Tensor) -> None:
        """`projection` takes a name's bag of embeddings to a weight for each filter."""
        super().__init__()
        self.register_buffer("own", own)
        self.names, self.projection = names, nn.Parameter(projection)

    def rows(self, own: Tensor, vectors: Tensor, names: Bags) -> Tensor:
        """Return weights and bias, for the labels with these own vectors and these names."""
        end = names.row_starts.new_tensor([len(names.tokens)])
        lengths = names.row_starts.diff(append=end).clamp(min=1).unsqueeze(1)
        weights = (bag_sums(vectors, names) * lengths.rsqrt()) @ self.projection
        return own + functional.pad(weights, (0, 1))

    @torch.no_grad()
    def all_rows(self, embedding: Tensor) -> Tensor:
        ids = self.names.ids.astype(np.int64)
        names = Bags.of(ids, self.names.lengths, len(embedding), embedding.device)
        return self.rows(self.own, embedding, names)
