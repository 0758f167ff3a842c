"""All that is kept of a model's answers while labelled rows go by."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from textcnn.data.sequences import Flags
from textcnn.deciding.ranking import best_first
from textcnn.evaluating import metrics
from textcnn.evaluating.confusion import NO_LABEL, Confusion
from textcnn.evaluating.marking import MarkedRows, Marker
from textcnn.evaluating.score_columns import score_columns
from textcnn.evaluating.tally import Tally

RANKS = (1, 3, 5)
MOST_MISTAKES = 25


@dataclass(frozen=True)
class WrongAnswer:
    score: float
    given: int
    true: list[int]
    text: str
    place: str


class Evaluation:
    def __init__(self, marker: Marker, rows: int) -> None:
        self.marker, self.engine, self.names = marker, marker.engine, marker.names
        self.tally, self.groups = Tally(), defaultdict[str, Tally](Tally)
        self.label_scores = score_columns(rows, len(self.names))
        self.best_scores = score_columns(rows, 1)
        self.confusion = Confusion([*self.names, NO_LABEL])
        self.surest_mistakes: list[WrongAnswer] = []
        self._sums_at_ranks, self._rows_with_labels = np.zeros((len(RANKS), 3)), 0

    def add(self, marked: MarkedRows, groups: list[str]) -> None:
        marked.add_to(self.tally)
        rows_of = defaultdict(list)
        for row, group in enumerate(groups):
            rows_of[group].append(row)
        for group, rows in rows_of.items():
            marked.add_to(self.groups[group], np.array(rows))
        self.label_scores.add(marked.scores, marked.truth, marked.known)
        self.confusion.add(marked)
        self._add_ranks(marked)
        self._add_mistakes(marked)

    def _add_ranks(self, marked: MarkedRows) -> None:
        """A label that the model lacks, or of which a row says nothing, takes no place."""
        labels = len(self.engine.manifest.labels)
        candidates = np.where(marked.known[:, :labels], marked.scores[:, :labels], np.float32(-1))
        best = best_first(candidates, max(RANKS))
        hits, true_counts = np.take_along_axis(marked.truth, best, 1), marked.truth.sum(axis=1)
        self._sums_at_ranks += [
            metrics.sums_at(k, hits=hits, true_counts=true_counts) for k in RANKS
        ]
        self._rows_with_labels += int(np.count_nonzero(true_counts))
        highest = marked.scores.max(axis=1, keepdims=True)
        self.best_scores.add(highest, hits[:, :1], np.ones(highest.shape, bool))

    def _add_mistakes(self, marked: MarkedRows) -> None:
        wrong_scores = marked.wrong_scores
        confidence, examples = wrong_scores.max(axis=1), marked.examples
        wrong = np.flatnonzero(confidence)
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:MOST_MISTAKES]].tolist():
            mistake = WrongAnswer(
                float(confidence[row]),
                given=int(wrong_scores[row].argmax()),
                true=np.flatnonzero(marked.truth[row]).tolist(),
                text=examples.texts[row],
                place=examples.place_of(row),
            )
            self.surest_mistakes.append(mistake)
        self.surest_mistakes.sort(key=lambda mistake: -mistake.score)
        del self.surest_mistakes[MOST_MISTAKES:]

    def at_ranks(self) -> list[dict[str, float]]:
        """Return precision, recall and nDCG by rank. The last two are over rows with labels."""
        rows = np.maximum([self.tally.rows, self._rows_with_labels, self._rows_with_labels], 1)
        means = (self._sums_at_ranks / rows).T.tolist()
        return [dict(zip(map(str, RANKS), figure, strict=True)) for figure in means]


@dataclass
class Shift:
    """How many rows have something under a new model alone, and how many under the old."""

    gained: int = 0
    lost: int = 0

    def add(self, *, new: Flags, old: Flags) -> None:
        self.gained += int((new & ~old).sum())
        self.lost += int((old & ~new).sum())


@dataclass
class Changes:
    right: Shift = field(default_factory=Shift)
    misled: Shift = field(default_factory=Shift)
    ranked_rightly: Shift = field(default_factory=Shift)
    gains: Counter[int] = field(default_factory=Counter)  # of `right`, by the rows' true labels
    losses: Counter[int] = field(default_factory=Counter)

    def add(self, *, new: MarkedRows, old: MarkedRows) -> None:
        self.right.add(new=new.right, old=old.right)
        self.misled.add(new=new.misled, old=old.misled)
        self.ranked_rightly.add(new=new.ranked_rightly, old=old.ranked_rightly)
        self.gains.update(np.nonzero(new.truth[new.right & ~old.right])[1].tolist())
        self.losses.update(np.nonzero(new.truth[old.right & ~new.right])[1].tolist())
