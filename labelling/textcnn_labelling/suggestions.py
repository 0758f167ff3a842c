"""What the answers so far suggest for other texts: a regression on the encoder's vectors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from textcnn.data.sequences import Floats, Indices
from textcnn.data.task import MULTI_LABEL, SINGLE_LABEL
from textcnn_labelling.answers import Answer, Answers
from textcnn_labelling.vectors import Vectors
from textcnn_training.corpus.label_names import as_words
from textcnn_training.objective import Objective, objective_of
from textcnn_training.teachers.regression import Embedded, Regression, fit_regression
from textcnn_training.teachers.self_training import Neighbourhood, self_trained

Taught = Mapping[int, Answer]  # by each text's place in the pile
_PENALTY = 0.02
_WEIGHT_OF_A_MODELS_ANSWER = 0.2
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Suggester:
    labels: list[int]
    regression: Regression
    objective: Objective

    def scores(self, vectors: Floats) -> Floats:
        return self.objective.scores(self.regression.logits(torch.from_numpy(vectors))).numpy()

    def answers(self, vectors: Floats) -> list[Answer]:
        chosen = self.objective.truth(self.scores(vectors))
        return [tuple(self.labels[at] for at in np.flatnonzero(row)) for row in chosen]

    def margins(self, vectors: Floats) -> Floats:
        """Tell how far each text is from getting another answer."""
        scores = self.scores(vectors)
        if self.objective.task == MULTI_LABEL or len(self.labels) < 2:
            return np.asarray(np.abs(scores - 0.5).min(axis=1))
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        return np.asarray(best - second)


def fit_suggester(
    answers: Answers,
    vectors: Vectors,
    *,
    by_person: Taught,
    by_model: Taught,
    pool: Neighbourhood | None = None,
) -> Suggester | None:
    """Each label's name and description count as rows of it, so a new label is found at once.

    With a `pool`, it also learns from its own guesses there, as `train` does. That is slower.
    """
    labels = list(answers.labels)
    if not labels:
        return None
    column = {label: at for at, label in enumerate(labels)}

    def embedded(rows: Floats, given: list[Answer], weight: float) -> Embedded:
        targets = torch.zeros(len(given), len(labels))
        for row, answer in enumerate(given):
            targets[row, [column[label] for label in answer if label in column]] = 1
        return Embedded(torch.from_numpy(rows), targets, torch.full([len(given)], weight))

    def of_texts(taught: Taught, weight: float) -> Embedded:
        places: Indices = np.fromiter(taught, np.int64)[-_MOST_ROWS:]
        vectors.encode(places)
        return embedded(vectors.of_texts[places], [taught[at] for at in places], weight)

    phrases = [
        (phrase, (number,))
        for number, label in answers.labels.items()
        for phrase in filter(None, (as_words(label.name) or label.name, label.description))
    ]
    rows = embedded(
        vectors.of_phrases([text for text, _ in phrases]), [it for _, it in phrases], 1.0
    )
    unanswered = {at: answer for at, answer in by_model.items() if at not in by_person}
    rows += of_texts(by_person, 1.0) + of_texts(unanswered, _WEIGHT_OF_A_MODELS_ANSWER)
    objective = objective_of(MULTI_LABEL if answers.several else SINGLE_LABEL)
    regression = fit_regression(rows, objective, penalty=_PENALTY)
    if pool:
        regression = self_trained(regression, rows, pool, penalty=_PENALTY)
    return Suggester(labels, regression, objective)
