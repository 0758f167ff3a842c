"""Which labels are taken for which."""

from dataclasses import dataclass

import numpy as np

from textcnn.evaluating.evaluation import Evaluation
from textcnn.sequences import Indices

NO_LABEL = "(none)"


@dataclass(frozen=True)
class Confusion:
    names: list[str]  # the last stands for no label
    counts: Indices  # [true, given]

    @property
    def errors(self) -> Indices:
        return self.counts - np.diag(np.diag(self.counts))

    def commonest(self, most: int) -> list[tuple[str, str, int]]:
        """Return the commonest confusions: the true label, the given one, and their rows."""
        errors = self.errors
        ranked = np.argsort(-errors, axis=None, kind="stable")[:most]
        true_labels, given_labels = np.unravel_index(ranked, errors.shape)
        return [
            (self.names[true], self.names[given], int(errors[true, given]))
            for true, given in zip(true_labels, given_labels, strict=True)
            if errors[true, given]
        ]

    def most_confused(self) -> Indices:
        """Return the labels that occur at all, those with the most errors first."""
        used = np.flatnonzero(self.counts.sum(axis=0) + self.counts.sum(axis=1))
        errors_of_label = self.errors.sum(axis=0) + self.errors.sum(axis=1)
        return used[np.argsort(-errors_of_label[used], kind="stable")]


def count_confusions(evaluation: Evaluation) -> Confusion:
    """Count true labels against given ones. A wrong label counts against each that was missed."""
    hits = evaluation.truth & evaluation.chosen
    counts = np.diag(np.append(hits.sum(axis=0), 0))
    no_label = [-1]
    for row in np.flatnonzero(~evaluation.right):
        missed = np.flatnonzero(evaluation.truth[row] & ~hits[row]).tolist()
        extra = np.flatnonzero(evaluation.chosen[row] & ~hits[row]).tolist()
        counts[np.ix_(missed or no_label, extra or no_label)] += 1
    return Confusion([*evaluation.names, NO_LABEL], counts)
