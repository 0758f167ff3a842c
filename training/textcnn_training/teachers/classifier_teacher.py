"""The classifier of `--teacher`, with its answers put in the model's labels."""

import numpy as np
import torch
from torch import Tensor

from textcnn.data.examples import Examples
from textcnn.data.labels import Label, find_label, label_name, listed
from textcnn.data.sequences import Doubles
from textcnn.data.task import MULTI_LABEL, NUMERIC
from textcnn.errors import InputError
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import objective_of
from textcnn_training.pretrained.classifier import Classifier
from textcnn_training.progress import phase
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.remembered import RememberedAnswers
from textcnn_training.teachers.teacher import Teacher


class AskedClassifier:
    """A classifier, and what it says of a sample of the user's texts."""

    def __init__(self, classifier: Classifier, texts: list[str], run: TrainingRun) -> None:
        def answer(new_texts: list[str]) -> Tensor:
            run.say(f"the teacher labels {len(new_texts):,} texts")
            with phase("the teacher labels texts"):
                return classifier.logits(new_texts)

        classifier.check_texts(texts, run.warn)
        self.classifier, self._run = classifier, run
        self.answers = RememberedAnswers("the teacher", answer, run)
        self.scores = objective_of(classifier.task).scores(self.answers(texts)).numpy()

    @property
    def values(self) -> Doubles:
        return self.scores[:, 0].astype(np.float64)

    def labels_for(self, given: list[Examples]) -> tuple[Label, ...]:
        """Return the labels that it gives to some text or that a row has, as rows spell them."""
        own, task = self.classifier.labels, self.classifier.task
        if task == NUMERIC:
            return own
        in_rows = dict.fromkeys(label for each in given for row in each.labels for label in row)
        spelt = {find_label(own, label_name(label)): label for label in in_rows}
        is_used = np.asarray(objective_of(task).truth(self.scores).any(axis=0))
        kept = [at for at in range(len(own)) if is_used[at] or at in spelt]
        if len(kept) < 2 and len(in_rows) < 2:
            raise InputError(
                f"{self.classifier.name}: tells none of the texts from the others. "
                "Give more texts, or choose another --teacher or --text-column."
            )
        if unused := [label_name(label) for at, label in enumerate(own) if at not in kept]:
            self._run.warn(
                f"the teacher gives no text {len(unused):,} of its labels, so the model will "
                f"not have them: {listed(unused)}"
            )
        return tuple(spelt.get(at, own[at]) for at in kept)


class ClassifierTeacher(Teacher):
    reads_text = True

    def __init__(self, asked: AskedClassifier, labels: tuple[Label, ...]) -> None:
        self.name, self._asked = asked.classifier.name, asked
        columns = [find_label(asked.classifier.labels, label_name(label)) for label in labels]
        self._lacks = torch.tensor([column is None for column in columns])
        self._columns = torch.tensor([column or 0 for column in columns])

    def logits(self, rows: Dataset) -> Tensor:
        logits, task = self._asked.answers(rows), self._asked.classifier.task
        if task == NUMERIC:  # its scale need not be that of the rows
            return objective_of(task, self._asked.values).logits_of(logits)
        no_view = logits.amin(dim=1) if task == MULTI_LABEL else logits.mean(dim=1)
        return torch.where(self._lacks, no_view[:, None], logits[:, self._columns])
