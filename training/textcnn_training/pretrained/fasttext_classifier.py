"""A supervised fastText model as a teacher."""

import re
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from textcnn.data.task import MULTI_LABEL, SINGLE_LABEL
from textcnn.errors import InputError
from textcnn.system.extras import needs_extra
from textcnn.tokenizing.words import without_surrogates
from textcnn_training.pretrained.classifier import Classifier
from textcnn_training.pretrained.fasttext_file import check_fasttext_file
from textcnn_training.progress import counted

_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_MANY_UNKNOWN, _WORTH_NORMALIZING = 0.15, 0.05  # shares of the words
_STRAY_WORDS = 0.02  # of the dictionary of a model that was trained on normalised text
_LOSSES_OF_LONE_LABELS = ("ova", "ns")
_TEXTS_AT_ONCE = 1000
_SMALLEST_SCORE = 1e-5  # which fastText adds to each


class FastTextClassifier(Classifier):
    most_tokens = 30_000_000
    variation_tokens = 3_000_000

    def __init__(self, path: Path, *, normalizes: bool) -> None:
        check_fasttext_file(path)
        with needs_extra("fasttext", "A fastText teacher"):
            import fasttext
        try:
            self._model = fasttext.load_model(str(path))
        except (ValueError, RuntimeError, MemoryError) as error:
            raise InputError(f"{path}: fastText cannot load it ({error}).") from error
        settings = self._model.f.getArgs()
        if settings.model.name != "supervised":
            raise InputError(
                f"{path}: holds word vectors, not a classifier. Give a supervised one."
            )
        tags = sorted(self._model.get_labels(on_unicode_error="replace"))
        self._columns = {tag: at for at, tag in enumerate(tags)}
        self._normalizes, self._has_subwords = normalizes, settings.maxn > 0
        self.name = path.name
        self.labels = tuple(tag.removeprefix("__label__") or tag for tag in tags)
        self.task = MULTI_LABEL if settings.loss.name in _LOSSES_OF_LONE_LABELS else SINGLE_LABEL
        self.identity = ascii((path.name, path.stat().st_size, path.stat().st_mtime_ns, normalizes))

    def check_texts(self, texts: list[str], warn: Callable[[str], None]) -> None:
        sample = texts[:: max(len(texts) // 500, 1)]
        unknown = self._share_unknown(sample, normalizes=self._normalizes)
        if_normalized = self._share_unknown(sample, normalizes=True)
        problem = f"the teacher does not know {unknown:.0%} of these texts' words"
        if unknown - if_normalized > _WORTH_NORMALIZING and self._was_trained_normalized():
            warn(
                f"{problem}. It was trained on lower case with spaced punctuation: give "
                f"--teacher-normalize, which leaves {if_normalized:.0%}"
            )
        elif unknown > _MANY_UNKNOWN and not self._has_subwords:
            warn(problem)

    def _was_trained_normalized(self) -> bool:
        words = self._model.get_words(on_unicode_error="replace")[:5000]
        stray = sum(len(_line(word, True).split()) > 1 or word != word.lower() for word in words)
        return bool(stray - 1 <= _STRAY_WORDS * len(words))  # less its own "</s>"

    def _share_unknown(self, texts: list[str], *, normalizes: bool) -> float:
        words = [word for text in texts for word in _line(text[:2000], normalizes).split()]
        return sum(self._model.get_word_id(word) < 0 for word in words) / max(len(words), 1)

    def logits(self, texts: list[str]) -> Tensor:
        scores = torch.zeros(len(texts), len(self.labels))
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        for start in counted(starts, "the teacher labels texts"):
            lines = [
                _line(text, self._normalizes) for text in texts[start : start + _TEXTS_AT_ONCE]
            ]
            answers = self._model.predict(lines, k=-1, on_unicode_error="replace")
            for row, (tags, values) in enumerate(zip(*answers, strict=True), start):
                scores[row, [self._columns[tag] for tag in tags]] = torch.as_tensor(values).float()
        if self.task == MULTI_LABEL:
            return scores.logit(_SMALLEST_SCORE)
        return scores.clamp(min=_SMALLEST_SCORE).log()


def _line(text: str, normalizes: bool) -> str:
    text = without_surrogates(text).replace("\n", " ")
    return _ASCII_PUNCTUATION.sub(r" \g<0> ", text.lower()) if normalizes else text
