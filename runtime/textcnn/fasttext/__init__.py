"""fastText's calls, for code that only predicts: `import textcnn.fasttext as fasttext`.

>>> labels, scores = load_model(None).predict("A wonderful film.")
>>> labels
('__label__positive',)
"""

import io
import os
from collections import Counter
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import islice
from typing import Any, NoReturn, overload

import numpy as np

from textcnn.data.labels import Label, label_name
from textcnn.data.sequences import Doubles, Floats, row_slices
from textcnn.data.task import NUMERIC
from textcnn.data.texts import checked_texts
from textcnn.deciding.ranking import Ranked
from textcnn.errors import InputError, ModelFileError, TextCNNError
from textcnn.formats.rows.line_endings import line_ending
from textcnn.formats.rows.tagged_lines import PREFIX, labels_in, without_labels
from textcnn.model import engine_of, load
from textcnn.model_file.archive import ModelSource

__all__ = ["FastTextModel", "load_model"]

_LINES_AT_ONCE = 1000
_NO_VECTORS = "A textcnn model only classifies; for vectors, keep fastText or use model2vec"
_INSTEAD = {
    "train_supervised": "Run `textcnn train FILE -o NAME.textcnn`, which reads fastText's files",
    "train_unsupervised": _NO_VECTORS,
    "save_model": "The .textcnn file is the whole model, so copy that",
    "quantize": "Training already quantizes a model",
    "is_quantized": "`textcnn info` describes a model",
    "get_meter": "`textcnn evaluate` draws precision against recall",
    "get_label_id": "Use `labels.index(label)`",
    **dict.fromkeys(
        ("tokenize", "get_line", "words", "get_words", "get_word_id", "get_subwords"),
        "The model's tokenizer.json holds its vocabulary, in the `tokenizers` library's format",
    ),
    **dict.fromkeys(
        ("get_word_vector", "get_sentence_vector", "get_input_vector", "get_dimension"), _NO_VECTORS
    ),
    **dict.fromkeys(
        ("get_input_matrix", "get_output_matrix", "get_nearest_neighbors", "get_analogies"),
        _NO_VECTORS,
    ),
}


class _NotOfferedError(TextCNNError, AttributeError):
    """fastText has this name, and we do not."""


class _NotLoadedError(ModelFileError, ValueError):
    """fastText raises ValueError for a file that it cannot load."""


def _refuse(name: str) -> NoReturn:
    advice = _INSTEAD.get(name, "It has load_model, and predict, labels, test and test_label")
    raise _NotOfferedError(f"textcnn.fasttext does not offer {name}. {advice}.")


def __getattr__(name: str) -> Any:
    """Programs import these names whether they call them or not."""
    if name == "FastText":
        return import_module("textcnn.fasttext.FastText")
    if name in ("train_supervised", "train_unsupervised", "tokenize"):
        return _refusing(name)
    _refuse(name)


def _refusing(name: str) -> Callable[..., NoReturn]:
    return lambda *arguments, **settings: _refuse(name)


def load_model(path: ModelSource | None) -> "FastTextModel":
    """Open a .textcnn file. Raises an error that is both a TextCNNError and a ValueError."""
    return FastTextModel(path)


def tagged(label: Label) -> str:
    return PREFIX + label_name(label).removeprefix(PREFIX)


class FastTextModel:
    """The model's answer comes first, and then the other labels, by their scores."""

    def __init__(self, model_path: ModelSource | None) -> None:
        try:
            self._engine = engine_of(load(model_path))
        except ModelFileError as error:
            raise _NotLoadedError(str(error)) from error
        if self._engine.manifest.task == NUMERIC:
            raise _NotLoadedError(
                f"{self._engine.file.name} predicts a number, and fastText's calls give labels. "
                "Use textcnn.load(path).predict(texts)."
            )
        self._labels = list(map(tagged, self._engine.manifest.labels))

    def __getattr__(self, name: str) -> Any:
        _refuse(name)

    @property
    def labels(self) -> list[str]:
        return list(self._labels)

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> list[str]:
        if include_freq:
            raise InputError("a textcnn model does not store its labels' counts. Count the file's.")
        return self.labels

    @overload
    def predict(
        self, text: str, k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> tuple[tuple[str, ...], Doubles]: ...
    @overload
    def predict(
        self, text: list[str], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> tuple[list[list[str]], list[Floats]]: ...
    def predict(
        self,
        text: str | list[str],
        k: int = 1,
        threshold: float = 0.0,
        on_unicode_error: str = "strict",
    ) -> tuple[Any, Any]:
        """Return the `k` best labels that reach `threshold`, and their scores. -1 means all."""
        order, ranked = self._ranked(text, k)
        if isinstance(text, str):
            pairs = zip(order[0].tolist(), ranked[0].tolist(), strict=True)
            passing = {self._labels[at]: score for at, score in pairs if score >= threshold}
            return tuple(passing), np.array([*passing.values()])
        if threshold <= 0:
            return [[self._labels[at] for at in row] for row in order.tolist()], list(ranked)
        passes = ranked.astype(np.float64) >= threshold
        return (
            [
                [self._labels[at] for at in row[kept]]
                for row, kept in zip(order, passes, strict=True)
            ],
            [row[kept] for row, kept in zip(ranked, passes, strict=True)],
        )

    def _ranked(self, text: str | list[str], k: int) -> Ranked:
        if k < 1 and k != -1:
            raise InputError(f"k must be 1 or more, or -1 for all labels; it is {k}.")
        texts, k = list(map(without_labels, checked_texts(text))), len(self._labels) if k < 0 else k
        if self._engine.manifest.stored_thresholds.keep_the_order:
            return self._engine.top_k(texts, k)
        parts = [
            self._answers_first(texts[rows], k)
            for rows in row_slices(len(texts), len(self._labels))
        ]
        orders, scores = zip(*parts, strict=True)
        return np.concatenate(orders), np.concatenate(scores)

    def _answers_first(self, texts: list[str], k: int) -> Ranked:
        decision = self._engine.decide(texts)
        ranks = np.where(decision.chosen, 2 + decision.scores.astype(np.float64), decision.scores)
        order = np.argsort(-ranks, axis=1, kind="stable")[:, :k]
        return order.astype(np.int32), np.take_along_axis(decision.scores, order, axis=1)

    @property
    def f(self) -> "_Binding":
        """fastText's inner object, which programs call to get past its trouble with numpy 2."""
        return _Binding(self)

    def test(
        self, path: str | os.PathLike[str], k: int = 1, threshold: float = 0.0
    ) -> tuple[int, float, float]:
        """Return the number of lines with a known label, and the precision and recall on those."""
        lines, given, true, right = self._tally(path, k, threshold)
        hits = right.total()
        return lines, _ratio(hits, given.total()), _ratio(hits, true.total())

    def test_label(
        self, path: str | os.PathLike[str], k: int = 1, threshold: float = 0.0
    ) -> dict[str, dict[str, float]]:
        _, given, true, right = self._tally(path, k, threshold)
        return {
            label: {
                "precision": _ratio(right[label], given[label]),
                "recall": _ratio(right[label], true[label]),
                "f1score": _ratio(2 * right[label], given[label] + true[label]),
            }
            for label in self._labels
        }

    def _tally(
        self, path: str | os.PathLike[str], k: int, threshold: float
    ) -> tuple[int, Counter[str], Counter[str], Counter[str]]:
        """Count the lines, and how often each label is given, true, and both."""
        count, given, true, right = 0, Counter[str](), Counter[str](), Counter[str]()
        lines = _labelled_lines(path, known=set(self._labels))
        while batch := list(islice(lines, _LINES_AT_ONCE)):
            answers, _ = self.predict([text for text, _ in batch], k, threshold)
            for (_, labels), answer in zip(batch, answers, strict=True):
                given.update(answer)
                true.update(labels)
                right.update(labels.intersection(answer))
            count += len(batch)
        return count, given, true, right


class _Binding:
    def __init__(self, model: FastTextModel) -> None:
        self._model = model

    def __getattr__(self, name: str) -> Any:
        _refuse(f"f.{name}")

    def predict(
        self, text: str, k: int, threshold: float, on_unicode_error: str
    ) -> list[tuple[float, str]]:
        labels, scores = self._model.predict(text, k, threshold)
        return list(zip(scores.tolist(), labels, strict=True))


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else float("nan")


def _labelled_lines(
    path: str | os.PathLike[str], known: set[str]
) -> Iterator[tuple[str, set[str]]]:
    """As in fastText, a label may stand anywhere, and a line without a known one is not counted."""
    try:
        with open(path, "rb") as stream:
            ending = line_ending(stream.peek().decode(errors="replace"))
            for line in io.TextIOWrapper(stream, "utf-8-sig", "replace", newline=ending):
                if labels := known.intersection(PREFIX + label for label in labels_in(line)):
                    yield line.rstrip("\r\n"), labels
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}.") from error
