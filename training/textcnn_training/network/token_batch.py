"""Some rows as the learner takes them: their distinct tokens, and positions in that list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from textcnn.data.sequences import Indices, Sequences
from textcnn_training.network.bag_sums import Bags


@dataclass(frozen=True)
class Windows:
    """Those of one width. After a row's last window that counts, that one is repeated."""

    tokens: Tensor  # [batch, windows, width]
    table_rows: Tensor  # [batch * windows, width]: `token * width + offset`


class TokenBatch:
    """Padding is id 0, and the first of `tokens`."""

    def __init__(
        self, input_ids: Indices, lengths: Indices, vocabulary: int, device: torch.device
    ) -> None:
        is_present = np.zeros(vocabulary, bool)
        is_present[0] = is_present[input_ids] = True
        distinct = np.flatnonzero(is_present)
        position = np.empty(vocabulary, np.int64)
        position[distinct] = np.arange(len(distinct))
        self._index, self._lengths = position[input_ids], lengths[:, None]
        self._is_present, self._position = is_present, position
        self._device, self._windows = device, dict[int, Windows]()
        self.tokens = self._placed(distinct)
        self.index = self._placed(self._index)  # [batch, longest]
        self.lengths = self._placed(self._lengths)  # [batch, 1]

    @cached_property
    def bags(self) -> Bags:
        is_token = self._index > 0
        return Bags.of(self._index[is_token], is_token.sum(axis=1), len(self.tokens), self._device)

    def with_more(self, more: Sequences) -> tuple[Tensor, Bags]:
        """Return `tokens` and after them the others that `more` has; and its bags of all those."""
        others, position = np.unique(more.ids[~self._is_present[more.ids]]), self._position.copy()
        position[others] = len(self.tokens) + np.arange(len(others))
        tokens = torch.cat([self.tokens, self._placed(others.astype(np.int64))])
        return tokens, Bags.of(position[more.ids], more.lengths, len(tokens), self._device)

    def windows(self, width: int) -> Windows:
        if width not in self._windows:
            self._windows[width] = self._list_windows(width)
        return self._windows[width]

    def _list_windows(self, width: int) -> Windows:
        rows, longest = self._index.shape
        padded = np.zeros((rows, longest + width), np.int64)
        padded[:, :longest] = self._index
        last = np.where(self._lengths >= width, self._lengths - width, self._lengths)  # mask rule
        starts = np.minimum(np.arange(last.max() + 1), last)  # [batch, windows]
        starts += np.arange(rows)[:, None] * (longest + width)
        shifted = [padded.take(starts + offset) for offset in range(width)]
        table_rows = [tokens.ravel() * width + offset for offset, tokens in enumerate(shifted)]
        return Windows(self._placed(np.stack(shifted, 2)), self._placed(np.stack(table_rows, 1)))

    def _placed(self, array: Indices) -> Tensor:
        return torch.from_numpy(array).to(self._device, non_blocking=True)
