"""How good the suggestions are, and where they differ from the person: both out of fold."""

from dataclasses import dataclass

import numpy as np
import torch

from textcnn.evaluating.metrics import wilson_interval
from textcnn_labelling.answers import Answer, Answers
from textcnn_labelling.guide import Guide
from textcnn_labelling.suggestions import Taught
from textcnn_training.teachers.self_training import Neighbourhood

_FOLDS = 5
_FEWEST_IN_THE_POOL, _MOST_IN_THE_POOL = 100, 3000


@dataclass(frozen=True)
class Accuracy:
    rows: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    answers: Answers  # that were measured
    disagreements: dict[int, Answer]  # the suggestion for each place where it is not the answer
    recall: dict[int, float]  # of each label that has rows


def measure(guide: Guide) -> Measure:
    answers = guide.book.answers
    by_person = guide.by_person(answers)
    suggested = _out_of_fold(guide, answers, by_person)
    found: dict[int, list[bool]] = {}
    for at, answer in suggested.items():
        for label in by_person[at]:
            found.setdefault(label, []).append(label in answer)
    return Measure(
        answers,
        disagreements={at: it for at, it in suggested.items() if set(it) != set(by_person[at])},
        recall={label: float(np.mean(each)) for label, each in found.items()},
    )


def accuracy(guide: Guide) -> Accuracy | None:
    """On the rows that chance drew, and that had no suggestion. It takes a few seconds."""
    answers = guide.book.answers
    if not (blind := {guide.pile.place_of[key]: it for key, it in answers.blind.items()}):
        return None
    suggested = _out_of_fold(guide, answers, blind, _pool(guide))
    share = float(np.mean([set(suggested.get(at, ())) == set(it) for at, it in blind.items()]))
    return Accuracy(len(blind), share, *wilson_interval(share, len(blind)))


def _out_of_fold(
    guide: Guide, answers: Answers, judged: Taught, pool: Neighbourhood | None = None
) -> dict[int, Answer]:
    """Suggest an answer for each of these rows, from all the answers but those of its fold."""
    by_person, suggested = guide.by_person(answers), dict[int, Answer]()
    places = np.random.default_rng(0).permutation(np.sort(np.fromiter(judged, np.int64)))
    guide.vectors.encode(places)
    for held_out in filter(len, np.array_split(places, _FOLDS)):
        left_out = set(held_out.tolist())
        rest = {at: answer for at, answer in by_person.items() if at not in left_out}
        if suggester := guide.fitted(answers, rest, pool):
            given = suggester.answers(guide.vectors.of_texts[held_out])
            suggested |= zip(held_out.tolist(), given, strict=True)
    return suggested


def _pool(guide: Guide) -> Neighbourhood | None:
    """The trained model gains several points from the texts without an answer."""
    places = guide.open_places()[:_MOST_IN_THE_POOL]
    if guide.book.answers.several or len(places) < _FEWEST_IN_THE_POOL:
        return None
    return Neighbourhood(torch.from_numpy(guide.vectors.of_texts[places]))
