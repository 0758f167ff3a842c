"""Which labels are taken for which."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from textcnn.evaluating.marking import MarkedRows

NO_LABEL = "(none)"
_MOST_PAIRS = 1_000_000  # then the rarer half is forgotten


@dataclass(frozen=True)
class Confusion:
    names: list[str]  # the last stands for no label
    # By true and given label; only the pairs that occur.
    counts: Counter[tuple[int, int]] = field(default_factory=Counter)

    def add(self, marked: MarkedRows) -> None:
        """A wrong label counts against each that was missed."""
        hits, no_label = marked.truth & marked.chosen, [len(self.names) - 1]
        self.counts.update((label, label) for label in np.nonzero(hits)[1].tolist())
        for row in np.flatnonzero(~marked.right):
            missed = np.flatnonzero(marked.truth[row] & ~hits[row]).tolist()
            extra = np.flatnonzero(marked.chosen[row] & ~hits[row]).tolist()
            self.counts.update(product(missed or no_label, extra or no_label))
        if len(self.counts) > _MOST_PAIRS:
            for pair, _ in self.counts.most_common()[_MOST_PAIRS // 2 :]:
                del self.counts[pair]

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
