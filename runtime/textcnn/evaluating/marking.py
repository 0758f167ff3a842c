"""A model's scores beside the true labels of some examples."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.labels import label_finder, label_name, listed
from textcnn.data.sequences import Flags, Floats, Indices
from textcnn.data.task import MULTI_LABEL, SINGLE_LABEL, Task
from textcnn.deciding.decision import Thresholds, decide
from textcnn.errors import InputError
from textcnn.evaluating import metrics
from textcnn.evaluating.tally import Tally
from textcnn.inference.engine import Engine
from textcnn.prediction import thresholds_for

_MOST_UNKNOWN_LABELS = 1000  # or as many as the model knows


@dataclass(frozen=True)
class MarkedRows:
    """The arrays are [rows, names]. Labels that the model lacks come last, and score zero."""

    examples: Examples
    task: Task
    scores: Floats
    chosen: Flags
    truth: Flags
    known: Flags  # whether the row says if the label applies; if not, it is never chosen

    @property
    def right(self) -> Flags:
        return metrics.right_rows(self.chosen, self.truth)

    @property
    def misled(self) -> Flags:
        """Mark the rows that get a wrong label, which is worse than none."""
        return np.asarray((self.chosen & ~self.truth).any(axis=1))

    @property
    def wrong_scores(self) -> Floats:
        """Those of the labels that are given wrongly, and 0 for all others."""
        return np.where(self.chosen & ~self.truth, self.scores, np.float32(0))

    @property
    def ranked_rightly(self) -> Flags:
        return metrics.ranked_rightly(self.scores, self.truth, self.known)

    def decided_by(self, thresholds: Thresholds) -> "MarkedRows":
        labels, chosen = len(thresholds.usual), np.zeros_like(self.truth)
        chosen[:, :labels] = decide(self.task, self.scores[:, :labels], thresholds).chosen
        return replace(self, chosen=chosen & self.known)

    def add_to(self, tally: Tally, rows: slice | Indices = slice(None)) -> None:
        scores, truth, known = self.scores[rows], self.truth[rows], self.known[rows]
        claims = metrics.claims_of(scores, truth, self.task, known=known)
        tally.add(claims, chosen=self.chosen[rows], truth=truth)


class Marker:
    """`names` are the model's labels, and then those of the rows that it does not know."""

    def __init__(
        self,
        engine: Engine,
        given_names: Iterable[str],
        *,
        min_score: float | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self.engine, self.max_tokens, labels = engine, max_tokens, engine.manifest.labels
        self.task, self.thresholds = (
            engine.manifest.task,
            thresholds_for(engine.manifest, min_score),
        )
        find = label_finder(labels)
        self._column_of = {name: find(name) for name in sorted(given_names)}
        unknown = [name for name, column in self._column_of.items() if column is None]
        if len(unknown) > max(_MOST_UNKNOWN_LABELS, len(labels)):
            raise InputError(
                f"the rows have {len(unknown):,} labels that the model does not know, such as "
                f"{listed(unknown[:3])}. Choose another --label-column."
            )
        self.knows_a_label = len(unknown) < len(self._column_of) or not unknown
        self._column_of |= {name: len(labels) + at for at, name in enumerate(unknown)}
        self.names = [*map(label_name, labels), *unknown]

    def marked(self, examples: Examples) -> MarkedRows:
        truth = np.zeros((len(examples), len(self.names)), bool)
        counts = np.fromiter(map(len, examples.labels), np.int64, len(examples))
        if self.task == SINGLE_LABEL and (counts != 1).any():
            row = int(np.argmax(counts != 1))
            reason = f"{counts[row]} labels, but this model gives each text one"
            raise examples.error_at(row, f"{reason}. Give the row one label")
        columns = np.fromiter(map(self._column_of.get, examples.label_names()), np.int64)
        truth[np.repeat(np.arange(len(examples)), counts), columns] = True
        scores = self.engine.score(examples.texts, self.max_tokens)
        scores = np.pad(scores, [(0, 0), (0, len(self.names) - scores.shape[1])])
        known = examples.known(self.names) if self.task == MULTI_LABEL else np.ones_like(truth)
        undecided = MarkedRows(examples, self.task, scores, truth, truth, known)
        return undecided.decided_by(self.thresholds)
