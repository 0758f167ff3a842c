"""Some rows as the learner takes them: their distinct tokens, and positions in that list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from textcnn.sequences import Indices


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
        self._device, self._windows = device, dict[int, Windows]()
        self.tokens = self._placed(distinct)
        self.index = self._placed(self._index)  # [batch, longest]
        self.lengths = self._placed(self._lengths)  # [batch, 1]

    @cached_property
    def counts(self) -> Tensor:
        """[batch, distinct tokens]"""
        counts = torch.zeros(len(self.index), len(self.tokens), device=self._device)
        return counts.scatter_add_(1, self.index, counts.new_ones(self.index.shape))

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
