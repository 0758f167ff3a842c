"""What the page knows of the pile: its groups, the suggestions, and which row to ask about next.

All of it is worked out in the background, so a request only looks things up.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from textcnn.data.sequences import Indices
from textcnn_labelling.adviser import Adviser
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.background import BackgroundJob
from textcnn_labelling.groups import Group, find_groups
from textcnn_labelling.picking import MOST_CONSIDERED
from textcnn_labelling.suggestions import Suggester

_CHARACTERS_A_STEP, _TEXTS_A_STEP = 20_000, 256  # the encoder is busy for so long at a time
_CHARACTERS_FOR_FIRST_GROUPS, _TEXTS_FOR_FIRST_GROUPS = 100_000, 1500
_CHARACTERS_THAT_COUNT = 1200  # of one text
_LEFT_FOR_A_NEW_ROUND = 3


class Guide:
    def __init__(self, adviser: Adviser, log: AnswerLog) -> None:
        self.adviser, self.pile, self.vectors, self._log = (
            adviser,
            adviser.pile,
            adviser.vectors,
            log,
        )
        self.groups: list[Group] = []
        self.suggester: Suggester | None = None
        self._queue: list[int] = []
        self._grouped = self._picked_among = 0
        self.reading, self.learning = BackgroundJob(self._read_more), BackgroundJob(self._learn)
        self.reading.ask()

    def stop(self) -> None:
        self.reading.stop()
        self.learning.stop()

    def next_row(self) -> int | None:
        """Skipped rows come again when no other is left."""
        answers, pile = self._log.answers, self.pile
        ready = (int(at) for at in pile.random_order if self.vectors.is_ready[at])
        rows = self._unseen(chain(self._queue, ready, map(int, pile.random_order)))
        if (place := next(rows, None)) is not None:
            return place
        skipped = (pile.place_of[key] for key, it in answers.entries.items() if it.skipped)
        return next((at for at in skipped if pile.is_open(answers, at)), None)

    def next_blind_row(self) -> int | None:
        return next(self._unseen(map(int, self.pile.random_order)), None)

    def ask_first(self, places: list[int]) -> None:
        self._queue = places + self._queue

    def _unseen(self, places: Iterable[int]) -> Iterator[int]:
        answers, pile = self._log.answers, self.pile
        return (
            at for at in places if pile.is_open(answers, at) and not answers[pile.keys[at]].skipped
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
        if not vectors.is_ready.all() or self._read_for_another_encoder():
            self.reading.ask()

    def _read_for_another_encoder(self) -> bool:
        """Tell whether there is more to read. It takes over once it knows enough texts."""
        adviser, order = self.adviser, self.pile.random_order
        wanted = adviser.wanted
        unread = order[~wanted.is_ready[order]]
        wanted.of_texts(self._within(unread[:_TEXTS_A_STEP], _CHARACTERS_A_STEP))
        if adviser.features is not wanted and wanted.is_ready[order[:MOST_CONSIDERED]].all():
            adviser.features = wanted
            self.learning.ask()
        return len(unread) > 0

    def _within(self, places: Indices, characters: int) -> Indices:
        sizes = np.minimum([len(self.pile.texts[at]) for at in places], _CHARACTERS_THAT_COUNT)
        return places[: np.searchsorted(np.cumsum(sizes), characters) + 1]

    def _learn(self) -> None:
        adviser, answers, grouped = self.adviser, self._log.answers, self._grouped
        self.suggester = suggester = adviser.suggester(answers)
        left = list(self._unseen(self._queue))
        if len(left) > _LEFT_FOR_A_NEW_ROUND and self._picked_among == grouped:
            return
        ready = self.vectors.ready
        ready = ready[suggester.features.is_ready[ready]] if suggester else ready
        picked = adviser.rows_to_label(answers, suggester, adviser.open_places(answers, ready))
        self._queue = left[:_LEFT_FOR_A_NEW_ROUND] + picked
        self._picked_among = grouped
        adviser.choose_encoder(answers)
        self.reading.ask()
