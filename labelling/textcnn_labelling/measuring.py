"""How accurate the model is, and where the suggestions differ from the answers."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from textcnn.data.labels import NONE_OF_THESE
from textcnn.data.task import MULTI_LABEL
from textcnn.model import engine_of
from textcnn.reports.in_memory import Report
from textcnn_labelling.adviser import Adviser
from textcnn_labelling.answers import Answer, Answers
from textcnn_labelling.pile import Pile
from textcnn_labelling.training import Trained


@dataclass(frozen=True)
class Doubts:
    answers: Answers  # that were judged
    disagreements: dict[int, Answer]  # the suggestion for each place where it is not the answer
    recall: dict[int, float]  # of each label that has rows


def doubts_of(adviser: Adviser, answers: Answers) -> Doubts:
    """No suggestion is ever shown beside a row that measures."""
    taught, keys = adviser.taught(answers), adviser.pile.keys
    suggested, found = adviser.out_of_fold(answers, taught), defaultdict(list)
    for at, answer in suggested.items():
        for label in taught[at]:
            found[label].append(label in answer)
    return Doubts(
        answers,
        disagreements={
            at: answer
            for at, answer in suggested.items()
            if set(answer) != set(taught[at]) and not answers[keys[at]].measures
        },
        recall={label: float(np.mean(each)) for label, each in found.items()},
    )


def measuring_keys(answers: Answers) -> list[str]:
    return [key for key, it in answers.entries.items() if it.measures and it.labels is not None]


def report_on(trained: Trained, pile: Pile, answers: Answers) -> Report | None:
    """Judge a model on the measuring rows that it never learned, if there are any."""
    if trained.learned_keys is None:
        return None
    keys = [key for key in measuring_keys(answers) if key not in trained.learned_keys]
    names = {at: label.name for at, label in answers.labels.items()} | trained.label_names
    truth = [[names[label] for label in answers[key].labels or ()] for key in keys]
    texts, model = [pile.texts[pile.place_of[key]] for key in keys], trained.model
    if not keys:
        return None
    if engine_of(model).manifest.task == MULTI_LABEL:
        return model.evaluate(texts, truth)
    return model.evaluate(texts, [" + ".join(row) or NONE_OF_THESE for row in truth])
