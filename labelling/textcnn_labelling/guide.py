"""What the page knows of the pile: its groups, the suggestions, and which row to ask about next.

All of it is worked out in the background, so a request only looks things up.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from textcnn.data.sequences import Indices
from textcnn_labelling.answers import Answers
from textcnn_labelling.book import Book
from textcnn_labelling.chore import Chore
from textcnn_labelling.groups import Group, find_groups
from textcnn_labelling.old_model import OldModel
from textcnn_labelling.picking import FIRST_ROWS, MOST_CONSIDERED, ROWS_A_ROUND, rows_to_label
from textcnn_labelling.pile import Pile
from textcnn_labelling.suggestions import Suggester, Taught, fit_suggester
from textcnn_labelling.vectors import Vectors
from textcnn_training.teachers.self_training import Neighbourhood

_CHARACTERS_A_STEP, _TEXTS_A_STEP = 20_000, 256  # the encoder is busy for so long at a time
_CHARACTERS_FOR_FIRST_GROUPS, _TEXTS_FOR_FIRST_GROUPS = 100_000, 1500
_CHARACTERS_THAT_COUNT = 1200  # of one text
_LEFT_FOR_A_NEW_ROUND = 3


class Guide:
    def __init__(self, pile: Pile, book: Book, vectors: Vectors, model: OldModel | None) -> None:
        self.pile, self.book, self.vectors, self.model = pile, book, vectors, model
        self.groups: list[Group] = []
        self.suggester: Suggester | None = None
        self._queue: list[int] = []
        self._grouped = self._picked_among = 0
        self.reading, self.learning = Chore(self._read_more), Chore(self._learn)
        self.reading.ask()

    def stop(self) -> None:
        self.reading.stop()
        self.learning.stop()

    def next_row(self) -> int | None:
        """Skipped rows come again when no other is left."""
        answers = self.book.answers
        ready = (int(at) for at in self.pile.random_order if self.vectors.is_ready[at])
        rows = chain(self._queue, ready, map(int, self.pile.random_order))
        skipped = (self.pile.place_of.get(key) for key in answers.skipped)
        return next(chain(self._open(rows, answers), skipped), None)

    def next_blind_row(self) -> int | None:
        return next(self._open(map(int, self.pile.random_order), self.book.answers), None)

    def ask_first(self, places: list[int]) -> None:
        self._queue = places + self._queue

    def open_places(self) -> Indices:
        """The texts with a vector and without an answer, in random order."""
        answers = self.book.answers
        is_open = np.ones(len(self.pile), bool)
        is_open[list(self.by_person(answers))] = False
        ready = self.vectors.ready
        return ready[is_open[ready]]

    def by_person(self, answers: Answers) -> Taught:
        return {self.pile.place_of[key]: answer for key, answer in answers.of_text.items()}

    def fitted(
        self, answers: Answers, by_person: Taught, pool: Neighbourhood | None = None
    ) -> Suggester | None:
        model, texts = self.model, self.pile.texts
        by_model = model.sure_answers(texts, self.vectors.ready, answers) if model else {}
        return fit_suggester(
            answers, self.vectors, by_person=by_person, by_model=by_model, pool=pool
        )

    def _open(self, places: Iterator[int], answers: Answers) -> Iterator[int]:
        keys = self.pile.keys
        return (
            at
            for at in places
            if keys[at] not in answers.of_text and keys[at] not in answers.skipped
        )

    def _read_more(self) -> None:
        """The first groups come from a sample. They are found again as it grows."""
        order, vectors = self.pile.random_order, self.vectors
        first = self._within(order[:_TEXTS_FOR_FIRST_GROUPS], _CHARACTERS_FOR_FIRST_GROUPS)
        vectors.encode(
            self._within(order[~vectors.is_ready[order]][:_TEXTS_A_STEP], _CHARACTERS_A_STEP)
        )
        sample = vectors.ready[:MOST_CONSIDERED]
        is_whole = len(sample) == min(len(order), MOST_CONSIDERED)
        is_enough = is_whole or len(sample) >= max(len(first), 3 * self._grouped)
        if is_enough and len(sample) > self._grouped:
            self.groups = find_groups(self.pile.texts, vectors.of_texts, sample)
            self._grouped = len(sample)
            self.learning.ask()
        if not vectors.is_ready.all():
            self.reading.ask()

    def _within(self, places: Indices, characters: int) -> Indices:
        sizes = np.minimum([len(self.pile.texts[at]) for at in places], _CHARACTERS_THAT_COUNT)
        return places[: np.searchsorted(np.cumsum(sizes), characters) + 1]

    def _learn(self) -> None:
        answers, grouped = self.book.answers, self._grouped
        self.suggester = self.fitted(answers, self.by_person(answers))
        left = list(self._open(iter(self._queue), self.book.answers))
        if len(left) > _LEFT_FOR_A_NEW_ROUND and self._picked_among == grouped:
            return
        open_places = np.fromiter(self._open(map(int, self.open_places()), answers), np.int64)
        chosen = len(answers.of_text) - len(answers.blind)
        is_exploring = not self.model and chosen < FIRST_ROWS - 2 * _LEFT_FOR_A_NEW_ROUND
        count, suggester = (FIRST_ROWS, None) if is_exploring else (ROWS_A_ROUND, self.suggester)
        picked = rows_to_label(self.vectors.of_texts, open_places, count, suggester)
        self._queue = left[:_LEFT_FOR_A_NEW_ROUND] + picked
        self._picked_among = grouped
