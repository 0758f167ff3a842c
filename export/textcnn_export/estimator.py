"""The scikit-learn estimators."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from textcnn.data.labels import label_name
from textcnn.data.task import MULTI_LABEL, NUMERIC
from textcnn.data.texts import checked_texts, is_table
from textcnn.deciding.decision import decide
from textcnn.errors import InputError
from textcnn.formats.frames import all_texts_of
from textcnn.formats.labels.in_memory import examples_in_memory, one_column, true_examples
from textcnn.model import engine_of, load, scores_of
from textcnn.storage.output_file import write_file
from textcnn_export.notebook import bar_in_a_notebook
from textcnn_export.pipeline import FileLayout, train_and_export
from textcnn_training.corpus.sources import Sources
from textcnn_training.options import TrainingOptions
from textcnn_training.pretrained.classifier_choice import open_classifier
from textcnn_training.recipe import load_recipe
from textcnn_training.run import TrainingRun


class _TextCNN(BaseEstimator):  # type: ignore[misc]
    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from before a parameter existed gets its default."""
        super().__setstate__(type(self)().get_params() | state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        *,
        numeric: bool,
        teacher_normalize: bool = False,
        **settings: Any,
    ) -> None:
        texts, columns = all_texts_of(X) if is_table(X) else (checked_texts(one_column(X)), ())
        examples, unlabeled = examples_in_memory(texts, y, sample_weight, numeric=numeric)
        sources = Sources(examples, list(filter(str.strip, unlabeled)))
        cautions: list[str] = []
        run = TrainingRun(_seed_from(self.random_state), warn=cautions.append)
        teacher = self.teacher and open_classifier(
            os.fspath(self.teacher),
            normalizes=teacher_normalize,
            numeric=numeric,
            run=run,
        )
        if teacher and teacher.task == NUMERIC and not numeric:
            raise InputError(f"{teacher.name}: gives a number, which is for TextCNNRegressor.")
        options = TrainingOptions(
            load_recipe(os.fspath(self.recipe or self.quality)),
            teacher=teacher or None,
            encoder=self.encoder,
            vectors=Path(self.vectors) if self.vectors else None,
            **settings,
        )
        with bar_in_a_notebook("training"):
            exported = train_and_export(sources, options, run=run, layout=FileLayout(columns))
        self.model_ = load(exported.file)
        for caution in cautions:
            warnings.warn(caution, stacklevel=3)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, which `textcnn.load` opens without torch. It overwrites `path`."""
        check_is_fitted(self)
        write_file(Path(path), engine_of(self.model_).file.written(), force=True)


class TextCNNClassifier(ClassifierMixin, _TextCNN):  # type: ignore[misc]
    """Trains on texts in memory, and predicts with the exported model.

    The parameters are the flags of `textcnn train`; `recipe`, when given, replaces `quality`,
    and `labels` is a list of names, or a dictionary of names and descriptions.
    After `fit`, `classes_` holds the labels and `model_` the `textcnn.Model`. `predict` always
    gives a label, as scikit-learn needs; `model_` also applies a target precision's threshold::

        classifier = TextCNNClassifier(quality="fast").fit(texts, labels)
        classifier.save("tickets.textcnn")
    """

    def __init__(
        self,
        *,
        quality: str = "good",
        recipe: str | os.PathLike[str] | None = None,
        encoder: str | None = None,
        vectors: str | os.PathLike[str] | None = None,
        labels: Sequence[str] | Mapping[str, str] | None = None,
        teacher: str | os.PathLike[str] | None = None,
        teacher_normalize: bool = False,
        balanced: bool = False,
        target_precision: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.quality = quality
        self.recipe = recipe
        self.encoder = encoder
        self.vectors = vectors
        self.labels = labels
        self.teacher = teacher
        self.teacher_normalize = teacher_normalize
        self.balanced = balanced
        self.target_precision = target_precision
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Iterable[str], y: Any = None, sample_weight: Any = None) -> Self:
        """Train. `X` holds texts, or is a table whose columns are joined. `y` holds a label for
        each text, a list of labels, a row of zeros and ones, or a dictionary of labels and their
        probabilities. None or NaN marks an unlabelled text.

        Raises TextCNNError for rows that cannot train, such as too few, or a single label.
        """
        self._fit(
            X,
            y,
            sample_weight,
            numeric=False,
            teacher_normalize=self.teacher_normalize,
            descriptions=_descriptions(self.labels),
            balanced=self.balanced,
            target_precision=self.target_precision,
        )
        labels = self.model_.classes_
        is_array = isinstance(y, np.ndarray) and y.ndim == 1
        as_given = is_array and not (self._multi_label() or self.labels or self.teacher)
        self.classes_ = labels.astype(y.dtype) if as_given else labels
        return self

    def predict_proba(self, X: Iterable[str]) -> NDArray[np.float64]:
        check_is_fitted(self)
        scores = self.model_.predict_proba(_for_a_model(X)).astype(np.float64)
        if not self._multi_label():
            scores /= scores.sum(axis=1, keepdims=True)  # its metrics expect 1, to float64's digits
        return scores

    def predict(self, X: Iterable[str]) -> NDArray[Any]:
        check_is_fitted(self)
        if self._multi_label():
            manifest = engine_of(self.model_).manifest
            of_tags = self.model_.predict_proba(_for_a_model(X))
            return decide(MULTI_LABEL, of_tags, manifest.stored_thresholds).chosen.astype(np.int64)
        scores = self.predict_proba(X)
        predicted, is_null = (
            np.asarray(self.classes_[scores.argmax(axis=1)]),
            np.isnan(scores[:, 0]),
        )
        if is_null.any():
            predicted = predicted.astype(object)
            predicted[is_null] = None
        return predicted

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy; with several labels a row, a row needs all of them right."""
        predicted, classes = self.predict(X), self.classes_.tolist()
        truth = true_examples([""] * len(predicted), y, classes).labels
        if self._multi_label():
            given = [[classes[at] for at in np.flatnonzero(flags)] for flags in predicted]
        else:
            given = [[label] for label in predicted.tolist()]
        right = [
            set(map(label_name, row)) == set(map(label_name, true)) or set(row) == set(true)
            for row, true in zip(given, truth, strict=True)
        ]
        return float(np.average(right, weights=sample_weight))

    def _multi_label(self) -> bool:
        return engine_of(self.model_).manifest.task == MULTI_LABEL


class TextCNNRegressor(RegressorMixin, _TextCNN):  # type: ignore[misc]
    """Predicts a number for each text, as `textcnn train --numeric` does.

    The parameters are those of `TextCNNClassifier`. After `fit`, `model_` is the `textcnn.Model`::

        TextCNNRegressor().fit(reviews, stars).predict(["Not bad at all."])
    """

    def __init__(
        self,
        *,
        quality: str = "good",
        recipe: str | os.PathLike[str] | None = None,
        encoder: str | None = None,
        vectors: str | os.PathLike[str] | None = None,
        teacher: str | os.PathLike[str] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.quality = quality
        self.recipe = recipe
        self.encoder = encoder
        self.vectors = vectors
        self.teacher = teacher
        self.random_state = random_state

    def fit(self, X: Iterable[str], y: Any = None, sample_weight: Any = None) -> Self:
        """Train. Raises TextCNNError for rows that cannot train, such as too few."""
        self._fit(X, y, sample_weight, numeric=True)
        return self

    def predict(self, X: Iterable[str]) -> NDArray[np.float64]:
        check_is_fitted(self)
        return scores_of(self.model_, _for_a_model(X))[:, 0].astype(np.float64)


# Pickles name them so, wherever their code may move.
TextCNNClassifier.__module__ = TextCNNRegressor.__module__ = "textcnn"


def _for_a_model(X: Any) -> Any:
    return X if is_table(X) else one_column(X)


def _descriptions(labels: Sequence[str] | Mapping[str, str] | None) -> dict[str, str]:
    if labels is None:
        return {}
    described = dict(labels) if isinstance(labels, Mapping) else dict.fromkeys(labels, "")
    are_strings = all(isinstance(each, str) for pair in described.items() for each in pair)
    if isinstance(labels, str) or len(described) < 2 or not are_strings:
        raise InputError("labels must list two or more names, or map them to their descriptions.")
    return described


def _seed_from(random_state: int | np.random.RandomState | None) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
