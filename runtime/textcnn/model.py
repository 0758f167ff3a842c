"""The model as programs use it."""

from collections.abc import Iterable
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from textcnn.engine import Engine, load_engine
from textcnn.explanation import Explanation
from textcnn.labels import Label
from textcnn.model_file import Source
from textcnn.prediction import Prediction, chosen_labels, prediction_from, thresholds_for
from textcnn.texts import check_max_tokens, checked_texts, too_long
from textcnn.tracing import explain_text


class Model:
    """A loaded classifier; `textcnn.load` makes one. It pickles, forks, and is safe across threads.

    Every method raises InputError for a value that is not text, or a text over 16 MiB.
    `max_tokens` scores only the beginning of each text, and `min_score` overrides the thresholds
    that the model stores.
    """

    def __init__(self, _engine: Engine, /) -> None:
        self._engine = _engine

    def __repr__(self) -> str:
        manifest = self._engine.manifest
        return f"<textcnn.Model: {manifest.task}, {len(manifest.labels)} labels>"

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of `predict_proba`'s columns."""
        labels = self._engine.manifest.labels
        return np.array(labels, object if any(isinstance(each, str) for each in labels) else None)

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
        manifest = self._engine.manifest
        thresholds = thresholds_for(manifest, min_score)
        if isinstance(texts, str) and max_tokens is None and not too_long(texts):
            return prediction_from(self._engine.score_one(texts), manifest, thresholds)
        scores = self.predict_proba(texts, max_tokens=max_tokens)
        predictions = [prediction_from(row, manifest, thresholds) for row in scores]
        return predictions[0] if isinstance(texts, str) else predictions

    def predict_proba(
        self, texts: Iterable[str], *, max_tokens: int | None = None
    ) -> NDArray[np.float32]:
        """Return the scores, a row for each text and a column for each of `classes_`.

        >>> load().predict_proba(["Great.", "Awful."]).shape
        (2, 2)
        """
        check_max_tokens(max_tokens)
        return self._engine.score(checked_texts(texts), max_tokens)

    def predict(
        self, texts: Iterable[str], *, min_score: float | None = None, max_tokens: int | None = None
    ) -> NDArray[Any]:
        """Return each text's label, or None where none passes its threshold.

        A multi-label model returns a [texts, labels] array of 0 and 1, as scikit-learn does.

        >>> load().predict(["Great.", "Awful."]).tolist()
        ['positive', 'negative']
        """
        manifest = self._engine.manifest
        thresholds = thresholds_for(manifest, min_score)
        scores = self.predict_proba(texts, max_tokens=max_tokens)
        chosen = chosen_labels(scores, thresholds, manifest.multi_label)
        if manifest.multi_label:
            return chosen.astype(np.int64)
        labels: NDArray[Any] = self.classes_[scores.argmax(axis=1)]
        if not (answered := chosen.any(axis=1)).all():
            labels = labels.astype(object)
            labels[~answered] = None
        return labels

    def explain(
        self, text: str, *, label: Label | None = None, max_tokens: int | None = None
    ) -> Explanation:
        """Split the logit of the best label, or of `label`, among the phrases of the text.

        >>> load().explain("The plot is a dull mess.").label
        'negative'
        """
        check_max_tokens(max_tokens)
        return explain_text(self._engine, checked_texts([text])[0], label, max_tokens)


def load(source: Source | None = None) -> Model:
    """Open a model from a path or from bytes; without either, the shipped sentiment model.

    Raises ModelFileError if it is missing, damaged, foreign, too large or of a newer format.

    >>> load().classes_.tolist()
    ['negative', 'positive']
    """
    return Model(load_engine(source))
