"""A .textcnn file as a teacher."""

import numpy as np
import torch
from torch import Tensor

from textcnn.data.sequences import Sequences
from textcnn.data.task import MULTI_LABEL
from textcnn.inference.engine import load_engine
from textcnn_training.pretrained.classifier import Classifier


class OwnClassifier(Classifier):
    most_tokens = 30_000_000
    variation_tokens = 500_000

    def __init__(self, name: str) -> None:
        self.engine = load_engine(name)
        manifest = self.engine.manifest
        self.name, self.identity = self.engine.file.model_name, self.engine.file.digest
        self.labels, self.task = manifest.labels, manifest.task
        # A tag then applies from a logit of 0 on, as with any other teacher.
        thresholds = torch.tensor(manifest.thresholds).logit(1e-3)
        self._offsets = thresholds * (manifest.task == MULTI_LABEL)

    def logits(self, texts: list[str]) -> Tensor:
        return torch.from_numpy(self.engine.score(texts, output="logits")) - self._offsets

    def scores_of(self, rows: Sequences) -> Tensor:
        """The rows are ids of its own vocabulary."""
        score = self.engine.backend.score_ids
        return torch.from_numpy(
            np.stack([score(rows[at], "probabilities") for at in range(len(rows))])
        )
