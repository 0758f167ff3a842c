"""`--ask`: a chat model in the person's seat."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from textcnn.chat import ChatModel, Reply
from textcnn_labelling.adviser import Adviser
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.answers import Change
from textcnn_labelling.picking import FIRST_ROWS, MOST_CONSIDERED, ROWS_A_ROUND
from textcnn_labelling.pile import Pile, key_of
from textcnn_training.progress import phase

RANDOM_SHARE, MOST_RANDOM_ROWS = 0.35, 1000
_ROUNDS = 20  # after the first rows, or fewer where a round would be small


class Asker:
    """Making one plans the run, and sends nothing."""

    def __init__(self, pile: Pile, log: AnswerLog, chat: ChatModel, *, most: int) -> None:
        self._pile, self._log, self._chat, self._most = pile, log, chat, most
        open_texts = sum(self._is_unasked(at) for at in range(len(pile)))
        self.to_send = max(min(most - len(log.asked_keys), open_texts), 0)

    def ask_random_rows(self) -> None:
        """They come first, so that no picking can have touched them."""
        pile, answers = self._pile, self._log.answers
        count = min(math.ceil(RANDOM_SHARE * min(self._most, len(pile))), MOST_RANDOM_ROWS)
        drawn = Counter(key for _, key in heapq.nsmallest(count, self._rows_with_chances()))
        entries = {
            key: replace(answers[key], drawn_rows=rows)
            for key, rows in drawn.items()
            if rows > answers[key].drawn_rows
        }
        if entries:
            self._log.make(Change(entries=entries))
        self._ask([at for at in map(pile.place_of.__getitem__, drawn) if self._is_unasked(at)])

    def ask_picked_rows(self, adviser: Adviser) -> None:
        candidates = adviser.open_places(self._log.answers, self._pile.random_order)
        candidates = candidates[: max(MOST_CONSIDERED, 4 * self._most)]
        while (left := self._most - len(self._log.asked_keys)) > 0:
            answers = self._log.answers
            adviser.read_all(answers, candidates := adviser.open_places(answers, candidates))
            is_first = len(adviser.taught(answers)) < FIRST_ROWS / 2
            count = min(FIRST_ROWS if is_first else max(self._most // _ROUNDS, ROWS_A_ROUND), left)
            picked = adviser.rows_to_label(answers, adviser.suggester(answers), candidates, count)
            if not picked:
                return
            self._ask(picked)

    def _rows_with_chances(self) -> Iterator[tuple[str, str]]:
        """A larger sample, or a larger pile, keeps the rows of a smaller one."""
        for key, copies in zip(self._pile.keys, self._pile.copies.tolist(), strict=True):
            yield from ((key_of(f"{key} {copy}"), key) for copy in range(copies))

    def _is_unasked(self, place: int) -> bool:
        is_open = self._pile.is_open(self._log.answers, place)
        return is_open and self._pile.keys[place] not in self._log.asked_keys

    def _ask(self, places: list[int]) -> None:
        left = max(self._most - len(self._log.asked_keys), 0)
        texts = [self._pile.texts[at] for at in places[:left]]
        with phase(f"asking {self._chat.name}", total=self._most) as current:

            def keep(text: str, reply: Reply) -> None:
                self._keep(text, reply)
                current.done = len(self._log.asked_keys)

            self._chat.ask(texts, keep)

    def _keep(self, text: str, reply: Reply) -> None:
        key, (numbers, new) = key_of(text), self._log.numbered(dict.fromkeys(reply or (), ""))
        answer = None if reply is None else tuple(numbers.values())
        entry = self._log.answers[key].answered(answer, self._chat.name)
        self._log.make(Change(new.labels, {key: entry}))
