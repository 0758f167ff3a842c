"""Which labels are taken for which."""

from collections import Counter
from dataclasses import dataclass
from itertools import product

import numpy as np

from textcnn.evaluating.evaluation import Evaluation

NO_LABEL = "(none)"


@dataclass(frozen=True)
class Confusion:
    names: list[str]  # the last stands for no label
    counts: Counter[tuple[int, int]]  # by true and given label; only the pairs that occur

    def commonest(self, most: int) -> list[tuple[str, str, int]]:
        """Return the commonest confusions: the true label, the given one, and their rows."""
        errors = [(true, given) for true, given in sorted(self.counts) if true != given]
        errors.sort(key=self.counts.__getitem__, reverse=True)
        return [(self.names[a], self.names[b], self.counts[a, b]) for a, b in errors[:most]]

    def most_confused(self) -> list[int]:
        """Return the labels that occur at all, those with the most errors first."""
        errors = Counter[int]()
        for (true, given), count in self.counts.items():
            errors.update(dict.fromkeys((true, given), count if true != given else 0))
        return sorted(errors, key=lambda label: (-errors[label], label))

    def totals(self) -> Counter[int]:
        """Sum the counts of each true label."""
        totals = Counter[int]()
        for (true, _), count in self.counts.items():
            totals[true] += count
        return totals


def count_confusions(evaluation: Evaluation) -> Confusion:
    """Count true labels against given ones. A wrong label counts against each that was missed."""
    hits = evaluation.truth & evaluation.chosen
    hits_of_label = enumerate(hits.sum(axis=0).tolist())
    counts = Counter({(label, label): count for label, count in hits_of_label if count})
    no_label = [len(evaluation.names)]
    for row in np.flatnonzero(~evaluation.right):
        missed = np.flatnonzero(evaluation.truth[row] & ~hits[row]).tolist()
        extra = np.flatnonzero(evaluation.chosen[row] & ~hits[row]).tolist()
        counts.update(product(missed or no_label, extra or no_label))
    return Confusion([*evaluation.names, NO_LABEL], counts)
