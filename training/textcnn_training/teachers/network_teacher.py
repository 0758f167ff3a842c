"""The network as it was before distillation, so that it keeps what it knew."""

import copy

from torch import Tensor

from textcnn_training.corpus.dataset import Dataset
from textcnn_training.network.learner import Learner, learner_logits
from textcnn_training.teachers.teacher import Teacher


class NetworkTeacher(Teacher):
    name = "the network"

    def __init__(self, learner: Learner, labels: int) -> None:
        self._learner, self._labels = copy.deepcopy(learner), labels

    def logits(self, rows: Dataset) -> Tensor:
        return learner_logits(self._learner, rows.sequences, self._labels)
