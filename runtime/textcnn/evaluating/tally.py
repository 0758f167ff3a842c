"""Sums over any number of rows, from which a model's figures follow."""

from collections import Counter, defaultdict

import numpy as np

from textcnn.data.sequences import Flags, Floats
from textcnn.evaluating import metrics

_MOST_ANSWERS = 100_000  # distinct sets of labels; then the rarer half is forgotten
_TINY = 1e-30


class Tally:
    def __init__(self) -> None:
        self.rows = self.answered = 0
        self.times_given = Counter[int]()  # by label, whatever the rows' weights
        self.support = Counter[int]()  # each label's rows
        self.calibration_bins = np.zeros((3, metrics.CALIBRATION_BINS))
        self._weight = self._right = 0.0
        # By label, as are `support`: most labels have none.
        self.hits, self.given, self.true = (defaultdict[int, float](float) for _ in range(3))
        self._answers = defaultdict[tuple[int, ...], float](float)

    def add(
        self, claims: metrics.Claims, *, chosen: Flags, truth: Flags, weights: Floats | None = None
    ) -> None:
        weights = np.ones(len(truth), np.float32) if weights is None else weights
        self.rows += len(truth)
        self.answered += int(chosen.any(axis=1).sum())
        self.calibration_bins += metrics.calibration_bins(claims)
        self._weight += float(weights.sum(dtype=np.float64))
        self._right += float(weights[metrics.right_rows(chosen, truth)].sum(dtype=np.float64))
        for sums, flags in ((self.hits, chosen & truth), (self.given, chosen), (self.true, truth)):
            rows, labels = np.nonzero(flags)
            found, positions = np.unique(labels, return_inverse=True)
            totals = np.bincount(positions, weights[rows])
            for label, total in zip(found.tolist(), totals.tolist(), strict=True):
                sums[label] += total
        self.times_given.update(metrics.label_counts(chosen))
        self.support.update(metrics.label_counts(truth))
        self._add_answers(truth, weights)

    def _add_answers(self, truth: Flags, weights: Floats) -> None:
        packed = np.packbits(truth, axis=1)
        kind = np.uint8 if packed.shape[1] == 1 else f"V{packed.shape[1]}"  # which sorts slowly
        as_bytes = np.ascontiguousarray(packed).view(kind).ravel()
        _, firsts, positions = np.unique(as_bytes, return_index=True, return_inverse=True)
        for row, weight in zip(firsts, np.bincount(positions, weights).tolist(), strict=True):
            self._answers[tuple(np.flatnonzero(truth[row]).tolist())] += weight
        if len(self._answers) > _MOST_ANSWERS:
            for answer in sorted(self._answers, key=self._answers.__getitem__)[
                : _MOST_ANSWERS // 2
            ]:
                del self._answers[answer]

    @property
    def accuracy(self) -> float:
        return self._right / self._weight

    @property
    def baseline_accuracy(self) -> float:
        """That of always giving the commonest label, or set of labels."""
        return max(self._answers.values()) / self._weight

    def precision(self, label: int) -> float:
        return self.hits[label] / max(self.given[label], _TINY)

    def precision_interval(self, label: int) -> tuple[float, float]:
        return metrics.wilson_interval(self.precision(label), self.times_given[label])

    def recall(self, label: int) -> float:
        return self.hits[label] / max(self.true[label], _TINY)

    def f1(self, label: int) -> float:
        return 2 * self.hits[label] / max(self.given[label] + self.true[label], _TINY)

    def summary(self) -> metrics.Summary:
        """The macro average is over the labels that are true or given at least once."""
        hits, given, true = (sum(sums.values()) for sums in (self.hits, self.given, self.true))
        present = [at for at in sorted({*self.given, *self.true}) if self.given[at] + self.true[at]]
        return metrics.Summary(
            rows=self.rows,
            accuracy=self.accuracy,
            micro_f1=2 * hits / max(given + true, _TINY),
            macro_f1=float(np.mean(list(map(self.f1, present)))) if present else 0.0,
            calibration_error=metrics.calibration_error(self.calibration_bins),
            accuracy_interval=metrics.wilson_interval(self.accuracy, self.rows),
        )
