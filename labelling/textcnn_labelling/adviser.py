"""What the answers so far advise: labels for other texts, and the rows to label next."""

from collections.abc import Callable
from functools import cache

import numpy as np

from textcnn.data.sequences import Indices
from textcnn_labelling.answers import Answer, Answers
from textcnn_labelling.old_model import OldModel
from textcnn_labelling.picking import FIRST_ROWS, ROWS_A_ROUND, rows_to_label
from textcnn_labelling.pile import Pile
from textcnn_labelling.suggestions import Suggester, Taught, fit_suggester
from textcnn_labelling.vectors import Features, Vectors

_FOLDS = 5
_FEWEST_TO_CHOOSE_AN_ENCODER, _MOST_TO_CHOOSE_BY = 50, 1000
_CLEAR_GAIN = 0.03  # in the share of answers that are found; less does not pay for the reading
_LEFT_OF_THE_FIRST_ROWS = 6


class Adviser:
    def __init__(
        self,
        pile: Pile,
        vectors: Vectors,
        partner: Callable[[], Vectors] | None,
        model: OldModel | None,
    ) -> None:
        """`partner` loads a second encoder, which the answers may show to be better."""
        self.pile, self.vectors, self.model = pile, vectors, model
        self.features = self.wanted = Features((vectors,))
        self._partner, self._chosen_by = partner and cache(partner), 0

    def taught(self, answers: Answers) -> dict[int, Answer]:
        """The random sample of --ask guides nothing."""
        place_of, standing = self.pile.place_of, self.pile.standing(answers)
        return {
            place_of[key]: it
            for key, it in standing
            if key in place_of and not answers[key].drawn_rows
        }

    def open_places(self, answers: Answers, among: Indices) -> Indices:
        """Keep those that have no answer, and that nobody has passed over."""
        pile, known = self.pile, answers.entries
        is_open = (
            pile.keys[at] not in known and pile.is_open(answers, at) for at in among.tolist()
        )
        return np.compress(list(is_open), among)

    def suggester(
        self, answers: Answers, taught: Taught | None = None, features: Features | None = None
    ) -> Suggester | None:
        features, order = features or self.features, self.pile.random_order
        ready = order[features.is_ready[order]]
        by_model = self.model.sure_answers(self.pile.texts, ready, answers) if self.model else {}
        taught = self.taught(answers) if taught is None else taught
        return fit_suggester(answers, features, taught=taught, by_model=by_model)

    def rows_to_label(
        self,
        answers: Answers,
        suggester: Suggester | None,
        open_places: Indices,
        count: int | None = None,
    ) -> list[int]:
        """Without a `count`, it gives one round."""
        chosen = sum(not answers[self.pile.keys[at]].measures for at in self.taught(answers))
        is_exploring = not self.model and chosen < FIRST_ROWS - _LEFT_OF_THE_FIRST_ROWS
        count = count or (FIRST_ROWS if is_exploring else ROWS_A_ROUND)
        return rows_to_label(
            self.vectors.of_texts, open_places, count, None if is_exploring else suggester
        )

    def out_of_fold(
        self, answers: Answers, taught: Taught, features: Features | None = None
    ) -> dict[int, Answer]:
        """Suggest an answer for each of these rows, from all the others but those of its fold."""
        places = np.random.default_rng(0).permutation(np.sort(np.fromiter(taught, np.int64)))
        suggested = dict[int, Answer]()
        for held_out in filter(len, np.array_split(places, _FOLDS)):
            left_out = set(held_out.tolist())
            rest = {at: answer for at, answer in taught.items() if at not in left_out}
            if suggester := self.suggester(answers, rest, features):
                suggested |= suggester.answers(held_out)
        return suggested

    def choose_encoder(self, answers: Answers) -> None:
        """Set `wanted`, each time that the answers have doubled."""
        taught = dict(list(self.taught(answers).items())[-_MOST_TO_CHOOSE_BY:])
        if not self._partner or len(taught) < max(
            _FEWEST_TO_CHOOSE_AN_ENCODER, 2 * self._chosen_by
        ):
            return
        self._chosen_by, places = len(taught), np.fromiter(taught, np.int64)
        first, second = (Features.centred(it, places) for it in (self.vectors, self._partner()))

        def share_found(features: Features) -> float:
            suggested = self.out_of_fold(answers, taught, features)
            return float(np.mean([set(it) == set(taught[at]) for at, it in suggested.items()]))

        candidates = [Features((self.vectors,)), second, first + second]
        shares = list(map(share_found, candidates))
        if max(shares) > share_found(self.wanted) + _CLEAR_GAIN:
            self.wanted = candidates[shares.index(max(shares))]

    def read_all(self, answers: Answers, places: Indices) -> None:
        """Choose the encoder, and wait until it has read these texts."""
        self.vectors.encode(places)
        self.choose_encoder(answers)
        self.wanted.of_texts(places)
        self.features = self.wanted
