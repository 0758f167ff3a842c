"""The model as programs use it."""

import copyreg
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from textcnn.data.labels import Label, fits_64_bits
from textcnn.data.task import NUMERIC, has_no_labels
from textcnn.data.texts import (
    Texts,
    blank_rows,
    check_max_tokens,
    checked_texts,
    have_text,
    is_table,
    texts_in_parts,
)
from textcnn.deciding.decision import NO_LABEL, Decision, decide
from textcnn.deciding.ranking import check_top_k
from textcnn.explaining.attribution import attribute_each
from textcnn.explanation import Explanation, explanation_of
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import Engine, load_engine
from textcnn.model_file.archive import ModelSource
from textcnn.prediction import Prediction, predictions_from, thresholds_for

if TYPE_CHECKING:
    from textcnn.reports.in_memory import Report


class Model:
    """A loaded classifier; `textcnn.load` makes one. It pickles, forks, and is safe across threads.

    Every method raises InputError for a value that is not text, or a text over 16 MiB. A blank
    text gets no label. Nor does a null in a pandas, Polars or Arrow column, whose scores are NaN.
    Of a table, a model reads the columns that it was trained on, as `textcnn score` does.
    `max_tokens` scores only the beginning of each text, and `min_score` overrides the thresholds
    that the model stores. A numeric model has only `predict`, `explain` and `evaluate`.
    """

    def __init__(self, _engine: Engine, /) -> None:
        self._engine = _engine

    def __getstate__(self) -> dict[str, Any]:
        return {"engine": self._engine.arguments()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The first two releases pickled the engine itself.
        self._engine = state["_engine"] if "_engine" in state else Engine(*state["engine"])

    def __repr__(self) -> str:
        manifest = self._engine.manifest
        return f"<textcnn.Model: {manifest.task.name}, {len(manifest.labels)} labels>"

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of `predict_proba`'s columns."""
        return self._classes.copy()

    @cached_property
    def _classes(self) -> NDArray[Any]:
        labels = self._engine.manifest.labels
        return np.array(labels, None if all(map(_is_plain_number, labels)) else object)

    @overload
    def classify(  # type: ignore[overload-overlap]
        self, texts: str, *, min_score: float | None = None, max_tokens: int | None = None
    ) -> Prediction: ...
    @overload
    def classify(
        self, texts: Iterable[str], *, min_score: float | None = None, max_tokens: int | None = None
    ) -> list[Prediction]: ...
    def classify(
        self, texts: Iterable[str], *, min_score: float | None = None, max_tokens: int | None = None
    ) -> Prediction | list[Prediction]:
        """Return a Prediction for one text, or a list of them for several.

        >>> load().classify("A wonderful film.").label
        'positive'
        """
        engine, predictions = self._engine, None
        if self._is_numeric:
            raise has_no_labels()
        is_usual = min_score is None and max_tokens is None and engine.threads == 1
        if is_usual and isinstance(texts, (list, str)):
            predictions = engine.backend.predictions(checked_texts(texts))
        if predictions is None:
            decision = self._decide(texts, min_score, max_tokens)
            predictions = predictions_from(decision, engine.manifest.labels)
        return predictions[0] if isinstance(texts, str) else predictions

    def predict_proba(
        self, texts: Iterable[str], *, max_tokens: int | None = None
    ) -> NDArray[np.float32]:
        """Return the scores, a row for each text and a column for each of `classes_`.

        >>> load().predict_proba(["Great.", "Awful."]).shape
        (2, 2)
        """
        if self._is_numeric:
            raise has_no_labels()
        return self._score(texts, max_tokens)

    def top_k(
        self, texts: Iterable[str], k: int, *, max_tokens: int | None = None
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Return each text's k best labels and their scores, best first, whatever the thresholds.

        Both are [texts, k], or as wide as the labels if those are fewer. Among thousands of labels
        the search may be approximate: `textcnn info` says so, and how well it agrees.

        >>> labels, scores = load().top_k(["Great.", "Awful."], 1)
        >>> labels.tolist()
        [['positive'], ['negative']]
        """
        if self._is_numeric:
            raise has_no_labels()
        check_top_k(k)
        check_max_tokens(max_tokens)
        if isinstance(texts, (list, str)):
            positions, scores = self._engine.top_k(checked_texts(texts), k, max_tokens)
            return self._classes.take(positions), scores
        parts, nulls = self._in_parts(texts)
        ranked = [self._engine.top_k(part, k, max_tokens) for part in parts]
        positions, scores = map(np.vstack, zip(*ranked, strict=True))
        labels = self._classes[positions]
        if nulls:
            labels = labels.astype(object)
            labels[nulls], scores[nulls] = None, np.nan
        return labels, scores

    @cached_property
    def _is_numeric(self) -> bool:
        return self._engine.manifest.task == NUMERIC

    def _score(self, texts: Iterable[str], max_tokens: int | None) -> NDArray[np.float32]:
        check_max_tokens(max_tokens)
        if isinstance(texts, (list, str)):
            return self._engine.score(checked_texts(texts), max_tokens)
        return self._score_parts(*self._in_parts(texts), max_tokens)

    def _in_parts(self, texts: Iterable[str]) -> tuple[Sequence[Texts], list[int]]:
        """Also return the places of the nulls. A table's row without any text is one."""
        if not is_table(texts):
            return texts_in_parts(texts)
        from textcnn.formats.frames import texts_of_table

        joined = texts_of_table(texts, self._engine.manifest)
        return [joined], blank_rows(joined)

    def _listed(self, texts: Iterable[str]) -> list[str]:
        return list(chain.from_iterable(self._in_parts(texts)[0]))

    def _score_parts(
        self, parts: Sequence[Texts], nulls: list[int], max_tokens: int | None
    ) -> NDArray[np.float32]:
        scores = np.concatenate([self._engine.score(part, max_tokens) for part in parts])
        scores[nulls] = np.nan
        return scores

    def _decide(
        self, texts: Iterable[str], min_score: float | None, max_tokens: int | None
    ) -> Decision:
        manifest = self._engine.manifest
        thresholds = thresholds_for(manifest, min_score)
        check_max_tokens(max_tokens)
        if isinstance(texts, (list, str)):
            return self._engine.decide(checked_texts(texts), max_tokens, thresholds)
        parts, nulls = self._in_parts(texts)
        blank = np.flatnonzero(~np.concatenate(list(map(have_text, parts)))).tolist()
        return decide(manifest.task, self._score_parts(parts, nulls, max_tokens), thresholds, blank)

    def predict(
        self, texts: Iterable[str], *, min_score: float | None = None, max_tokens: int | None = None
    ) -> NDArray[Any]:
        """Return each text's label, or None where none passes its threshold.

        A multi-label model returns a [texts, labels] array of 0 and 1, as scikit-learn does, and
        a numeric model returns floats, with NaN for a blank text.

        >>> load().predict(["Great.", "Awful."]).tolist()
        ['positive', 'negative']
        """
        engine = self._engine
        is_usual = min_score is None and max_tokens is None and engine.threads == 1
        if (
            is_usual
            and type(texts) in (list, str)
            and (answers := engine.backend.answers(checked_texts(texts)))
        ):
            return self._named(answers)
        scores, first, several, _ = self._decide(texts, min_score, max_tokens)
        if several is not None:
            return several.astype(np.int64)
        if self._is_numeric:
            return np.where(first == NO_LABEL, np.nan, scores[:, 0].astype(np.float64))
        return self._named(first.tolist())

    def _named(self, answers: list[int]) -> NDArray[Any]:
        if len(answers) == 1 and (first := answers[0]) != NO_LABEL:  # in a third of the time
            return self._classes[first : first + 1].copy()
        classes = (
            np.append(self._classes.astype(object), np.array(None))
            if NO_LABEL in answers
            else self._classes
        )
        return classes.take(np.array(answers, np.int64))

    @overload
    def explain(  # type: ignore[overload-overlap]
        self, text: str, *, label: Label | None = None, max_tokens: int | None = None
    ) -> Explanation: ...
    @overload
    def explain(
        self, text: Iterable[str], *, label: Label | None = None, max_tokens: int | None = None
    ) -> list[Explanation]: ...
    def explain(
        self, text: Iterable[str], *, label: Label | None = None, max_tokens: int | None = None
    ) -> Explanation | list[Explanation]:
        """Split the logit of the best label, or of `label`, among the phrases of each text.

        >>> load().explain("The plot is a dull mess.").label
        'negative'
        """
        check_max_tokens(max_tokens)
        texts = checked_texts(text) if isinstance(text, (list, str)) else self._listed(text)
        attributions = attribute_each(self._engine, texts, label=label, max_tokens=max_tokens)
        explanations = list(map(explanation_of, attributions))
        return explanations[0] if isinstance(text, str) else explanations

    def evaluate(
        self,
        texts: Iterable[str],
        labels: Any,
        *,
        min_score: float | None = None,
        max_tokens: int | None = None,
    ) -> "Report":
        """Measure the model, as `textcnn evaluate` does. `labels` are as an estimator's `y`.

        >>> report = load().evaluate(["Great.", "Awful."], ["positive", "positive"])
        >>> report.accuracy, report.mistakes[0].position
        (0.5, 1)
        """
        from textcnn.reports.in_memory import Report

        check_max_tokens(max_tokens)
        thresholds_for(self._engine.manifest, min_score)
        listed = self._listed(texts)
        return Report(self._engine, listed, labels, min_score=min_score, max_tokens=max_tokens)


# Whatever holds an engine pickles it as a model, whose name is public and so stays.
copyreg.pickle(Engine, lambda engine: (getattr, (Model(engine), "_engine")))


def _is_plain_number(label: Label) -> bool:
    return not isinstance(label, str) and fits_64_bits(label)


def engine_of(model: Model) -> Engine:
    """For the rest of the project: a public attribute would be a promise to users."""
    return model._engine  # noqa: SLF001


def scores_of(model: Model, texts: Iterable[str]) -> NDArray[np.float32]:
    """Do as `predict_proba` does, for a numeric model too."""
    return model._score(texts, None)  # noqa: SLF001


def load(
    source: ModelSource | None = None, *, backend: BackendChoice = "auto", threads: int = 1
) -> Model:
    """Open a model from a path, a URL or bytes, or a shipped one: "sentiment" or "language".

    The first of those is the default. Where the working folder has a model of such a name too,
    write "./language" for that one, or "shipped:language".

    `backend` is "native" for the kernel, "onnx" for ONNX Runtime, or "auto" for the kernel where
    it covers the network. With `threads`, a call's texts are spread over so many cores.

    Raises ModelFileError if it is missing, damaged, foreign, too large or of a newer format, or
    if "native" cannot run it.

    >>> load().classes_.tolist()
    ['negative', 'positive']
    """
    return Model(load_engine(source, backend=backend, threads=threads))
