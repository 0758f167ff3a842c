"""What the server counts, for Prometheus."""

import os
from collections.abc import Iterator, Mapping
from itertools import product

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
    values,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from textcnn.serving.models import Served

_SECONDS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5)
_SCORES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
MOST_LABELS, OTHER_LABELS = 200, "(other)"


class Metrics:
    def __init__(self, served: Mapping[str, Served], shared_folder: str | None = None) -> None:
        """Processes that fork after this add up their counts through `shared_folder`."""
        self._served, self._shown = served, CollectorRegistry()
        own = CollectorRegistry() if shared_folder else self._shown
        if shared_folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared_folder
            values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
            MultiProcessCollector(self._shown)  # type: ignore[no-untyped-call]
        ProcessCollector(registry=self._shown)
        self._shown.register(self)

        def counter(name: str, meaning: str, *by: str) -> Counter:
            return Counter(f"textcnn_{name}", meaning, by, registry=own)

        requests = counter("requests", "Requests to classify.", "status")
        self.requests = {status: requests.labels(status) for status in (200, 400, 404, 413)}
        self.seconds = Histogram(
            "textcnn_request_seconds", "Time to an answer.", buckets=_SECONDS, registry=own
        )
        self.texts = counter("texts", "Texts classified.")
        self._reloads = counter("reloads", "Files read anew.", "model", "outcome")
        answers = counter("answers", "Labels given.", "model", "label")
        unanswered = counter("unanswered", "Texts that got no label.", "model")
        best = Histogram(
            "textcnn_best_score",
            "Each text's best score.",
            ["model"],
            buckets=_SCORES,
            registry=own,
        )
        self.of_models = {
            name: AnswerCounts(name, answers, unanswered.labels(name), best.labels(name))
            for name in served
        }
        for name, outcome in product(served, ("loaded", "failed")):
            self._reloads.labels(name, outcome)

    def count_reload(self, name: str, *, has_loaded: bool) -> None:
        self._reloads.labels(name, "loaded" if has_loaded else "failed").inc()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        models = GaugeMetricFamily("textcnn_model_info", "In service.", labels=["model", "digest"])
        for name, served in self._served.items():
            models.add_metric([name, served.digest], 1)
        yield models

    def text(self) -> bytes:
        return generate_latest(self._shown)


class AnswerCounts:
    """One model's. The first labels that it gives are counted by name, and the rest together."""

    def __init__(self, model: str, answers: Counter, unanswered: Counter, best: Histogram) -> None:
        self._model, self._answers, self._unanswered, self._best = model, answers, unanswered, best
        self._of_labels: dict[str, Counter] = {}

    def add(self, labels_of_texts: list[list[str]], best_scores: list[float]) -> None:
        for labels, score in zip(labels_of_texts, best_scores, strict=True):
            self._best.observe(score)
            if not labels:
                self._unanswered.inc()
            for label in labels:
                (self._of_labels.get(label) or self._new_counter(label)).inc()

    def _new_counter(self, label: str) -> Counter:
        name = label if len(self._of_labels) < MOST_LABELS else OTHER_LABELS
        return self._of_labels.setdefault(name, self._answers.labels(self._model, name))
