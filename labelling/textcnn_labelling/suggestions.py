"""What the answers so far suggest for other texts: a regression on the encoder's vectors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from textcnn.data.sequences import Floats, Indices
from textcnn.data.task import MULTI_LABEL, SINGLE_LABEL
from textcnn_labelling.answers import Answer, Answers
from textcnn_labelling.vectors import Features
from textcnn_training.corpus.label_names import as_words
from textcnn_training.objective import Objective, objective_of
from textcnn_training.teachers.regression import Embedded, Regression, fit_regression

Taught = Mapping[int, Answer]  # by each text's place in the pile
_PENALTY = 0.02
_WEIGHT_OF_A_MODELS_ANSWER = 0.2
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Suggester:
    labels: list[int]
    regression: Regression
    objective: Objective
    features: Features

    def scores(self, places: Indices) -> Floats:
        vectors = torch.from_numpy(self.features.of_texts(places))
        return self.objective.scores(self.regression.logits(vectors)).numpy()

    def answers(self, places: Indices) -> dict[int, Answer]:
        suggested = dict[int, Answer]()
        for start in range(0, len(places), _MOST_ROWS):
            some = places[start : start + _MOST_ROWS]
            for at, row in zip(some.tolist(), self.objective.truth(self.scores(some)), strict=True):
                suggested[at] = tuple(self.labels[column] for column in np.flatnonzero(row))
        return suggested

    def margins(self, places: Indices) -> Floats:
        """Tell how far each text is from getting another answer."""
        scores = self.scores(places)
        if self.objective.task == MULTI_LABEL or len(self.labels) < 2:
            return np.asarray(np.abs(scores - 0.5).min(axis=1))
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        return np.asarray(best - second)


def fit_suggester(
    answers: Answers,
    features: Features,
    *,
    taught: Taught,
    by_model: Taught,
) -> Suggester | None:
    """Each label's name and description count as rows of it, so a new label is found at once."""
    labels = list(answers.labels)
    if not labels:
        return None
    column = {label: at for at, label in enumerate(labels)}

    def embedded(rows: Floats, given: list[Answer], weight: float) -> Embedded:
        targets = torch.zeros(len(given), len(labels))
        for row, answer in enumerate(given):
            targets[row, [column[label] for label in answer if label in column]] = 1
        return Embedded(torch.from_numpy(rows), targets, torch.full([len(given)], weight))

    def of_texts(given: Taught, weight: float) -> Embedded:
        places: Indices = np.fromiter(given, np.int64)[-_MOST_ROWS:]
        return embedded(features.of_texts(places), [given[at] for at in places], weight)

    phrases = [
        (phrase, (number,))
        for number, label in answers.labels.items()
        for phrase in filter(None, (as_words(label.name) or label.name, label.description))
    ]
    rows = embedded(
        features.of_phrases([text for text, _ in phrases]), [it for _, it in phrases], 1.0
    )
    unanswered = {at: answer for at, answer in by_model.items() if at not in taught}
    rows += of_texts(taught, 1.0) + of_texts(unanswered, _WEIGHT_OF_A_MODELS_ANSWER)
    has_several = any(len(answer) != 1 for answer in (*taught.values(), *by_model.values()))
    objective = objective_of(MULTI_LABEL if has_several else SINGLE_LABEL)
    regression = fit_regression(rows, objective, penalty=_PENALTY)
    return Suggester(labels, regression, objective, features)
