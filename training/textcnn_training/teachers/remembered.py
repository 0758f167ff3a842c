"""What a transformer made of each text. It is slow, so it reads no text twice."""

import hashlib
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from textcnn_training.corpus.dataset import Dataset
from textcnn_training.run import TrainingRun


class RememberedAnswers:
    """A function of texts, whose answers outlive an interrupted run."""

    def __init__(self, name: str, answer: Callable[[list[str]], Tensor], run: TrainingRun) -> None:
        self._name, self._answer, self._run = name, answer, run
        self._row_of_key: dict[int, int] = {}
        self._answers, self._batches = torch.empty(0), 0
        while self._names()[0] in run.state.tensors:
            self._take_up_batch()

    def __call__(self, rows: Dataset | Sequence[str]) -> Tensor:
        texts = (rows.texts or []) if isinstance(rows, Dataset) else rows
        keys = list(map(_key, texts))
        if new := {
            key: text for key, text in zip(keys, texts, strict=True) if key not in self._row_of_key
        }:
            batch = torch.tensor(list(new)), self._answer(list(new.values()))
            self._run.state.tensors |= zip(self._names(), batch, strict=True)
            self._run.save_state()
            self._take_up_batch()
        at = torch.tensor([self._row_of_key[key] for key in keys], dtype=torch.int64)
        return self._answers[at].float()

    def _names(self) -> tuple[str, str]:
        """Name the next batch's keys and answers in the run's state."""
        return f"{self._name} {self._batches}: keys", f"{self._name} {self._batches}: answers"

    def _take_up_batch(self) -> None:
        keys, answers = (self._run.state.tensors[name] for name in self._names())
        self._row_of_key |= {key: row for row, key in enumerate(keys.tolist(), len(self._answers))}
        self._answers = torch.cat([self._answers.to(answers.dtype), answers])
        self._batches += 1


def _key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
