"""What frozen encoders make of texts."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from textcnn_training.corpus.dataset import Dataset
from textcnn_training.pretrained.encoder import Encoder
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.remembered import RememberedAnswers


@dataclass(frozen=True, eq=False)
class TextVectors:
    """Vectors of length 1, from one encoder or from several side by side."""

    name: str
    cost: float  # of a token, against the default encoder's
    parts: tuple[tuple[RememberedAnswers, Tensor], ...]  # each encoder's vectors, and their centre

    def __call__(self, rows: Dataset) -> Tensor:
        centred = [functional.normalize(vectors(rows) - centre) for vectors, centre in self.parts]
        return functional.normalize(torch.cat(centred, dim=1))

    def __add__(self, other: "TextVectors") -> "TextVectors":
        name = f"{self.name} and {other.name}"
        return TextVectors(name, self.cost + other.cost, self.parts + other.parts)


def text_vectors(encoder: Encoder, typical: Dataset, run: TrainingRun) -> TextVectors:
    """Some encoders put all texts close together. Around the typical one, all spread alike."""

    def embed(texts: list[str]) -> Tensor:
        vectors = encoder.embed(texts, "the encoder reads texts", roughly=True)
        return functional.normalize(vectors).half()

    vectors = RememberedAnswers(f"vectors of {encoder.name}", embed, run)
    centre = vectors(typical).sum(dim=0) / (len(typical) + 1)  # so that no vector becomes zero
    return TextVectors(encoder.name, encoder.relative_cost, ((vectors, centre),))
