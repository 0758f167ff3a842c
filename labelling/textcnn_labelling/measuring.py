"""How good the suggestions are, and where they differ from the person: both out of fold."""

from dataclasses import dataclass

import numpy as np

from textcnn.evaluating.metrics import wilson_interval
from textcnn_labelling.answers import Answer, Answers
from textcnn_labelling.guide import Guide

_FOLDS = 5


@dataclass(frozen=True)
class Accuracy:
    rows: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    answers: Answers  # that were measured
    accuracy: Accuracy | None  # on the rows that chance drew, and that had no suggestion
    disagreements: dict[int, Answer]  # the suggestion for each place where it is not the answer
    recall: dict[int, float]  # of each label that has rows


def measure(guide: Guide) -> Measure:
    answers = guide.book.answers
    by_person, suggested = guide.by_person(answers), dict[int, Answer]()
    places = np.sort(np.fromiter(by_person, np.int64))
    places = np.random.default_rng(0).permutation(places)
    guide.vectors.encode(places)
    for held_out in filter(len, np.array_split(places, _FOLDS)):
        left_out = set(held_out.tolist())
        rest = {at: answer for at, answer in by_person.items() if at not in left_out}
        if suggester := guide.fitted(answers, rest):
            given = suggester.answers(guide.vectors.of_texts[held_out])
            suggested |= zip(held_out.tolist(), given, strict=True)

    place_of = guide.pile.place_of
    right = [set(suggested.get(place_of[key], ())) == set(it) for key, it in answers.blind.items()]
    found: dict[int, list[bool]] = {}
    for at, answer in suggested.items():
        for label in by_person[at]:
            found.setdefault(label, []).append(label in answer)
    return Measure(
        answers,
        accuracy=_accuracy(right) if right else None,
        disagreements={at: it for at, it in suggested.items() if set(it) != set(by_person[at])},
        recall={label: float(np.mean(each)) for label, each in found.items()},
    )


def _accuracy(right: list[bool]) -> Accuracy:
    share = float(np.mean(right))
    return Accuracy(len(right), share, *wilson_interval(share, len(right)))
