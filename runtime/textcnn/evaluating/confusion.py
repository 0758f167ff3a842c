"""Which labels are taken for which."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, pairwise, product

import numpy as np

from textcnn.data.sequences import Flags
from textcnn.evaluating.marking import MarkedRows
from textcnn.evaluating.metrics import label_counts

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
        self.counts.update({(label, label): rows for label, rows in label_counts(hits).items()})
        wrong = np.flatnonzero(~marked.right)
        missed, extra = (
            _labels_by_row(flags[wrong] & ~hits[wrong]) for flags in (marked.truth, marked.chosen)
        )
        rows = zip(missed, extra, strict=True)
        pairs = (product(true or no_label, given or no_label) for true, given in rows)
        self.counts.update(chain.from_iterable(pairs))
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


def _labels_by_row(flags: Flags) -> list[list[int]]:
    labels, ends = np.nonzero(flags)[1].tolist(), np.cumsum(flags.sum(axis=1)).tolist()
    return [labels[start:end] for start, end in pairwise([0, *ends])]
