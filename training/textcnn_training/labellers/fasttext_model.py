"""A supervised fastText model as the labeller."""

import re
from pathlib import Path

import torch
from torch import Tensor

from textcnn.errors import InputError
from textcnn.extras import needs_extra
from textcnn.task import MULTI_LABEL, SINGLE_LABEL
from textcnn.tokenizing.words import without_surrogates
from textcnn_training.labellers.fasttext_file import check_fasttext_file
from textcnn_training.labellers.labeller import Labeller
from textcnn_training.progress import counted
from textcnn_training.run import TrainingRun

_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_MANY_UNKNOWN = 0.15
_TEXTS_AT_ONCE = 1000
_SMALLEST_SCORE = 1e-5  # which fastText adds to each


class FastTextLabeller(Labeller):
    most_tokens = 30_000_000
    variation_tokens = 3_000_000

    def __init__(self, path: Path, *, normalizes: bool, run: TrainingRun) -> None:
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
        self._normalizes, self._run = normalizes, run
        self.name = path.name
        self.labels = tuple(tag.removeprefix("__label__") or tag for tag in tags)
        self.task = MULTI_LABEL if settings.loss.name == "ova" else SINGLE_LABEL
        self.identity = ascii((path.name, path.stat().st_size, path.stat().st_mtime_ns, normalizes))

    def prepare(self, texts: list[str]) -> None:
        sample = texts[:: max(len(texts) // 500, 1)]
        as_given = self._share_unknown(sample, normalizes=False)
        if not self._normalizes and as_given > _MANY_UNKNOWN:
            self._run.warn(
                f"the teacher does not know {as_given:.0%} of these texts' words. If it was "
                "trained on lower case with spaced punctuation, give --teacher-normalize, which "
                f"leaves {self._share_unknown(sample, normalizes=True):.0%}"
            )

    def _share_unknown(self, texts: list[str], *, normalizes: bool) -> float:
        words = [word for text in texts for word in _line(text[:2000], normalizes).split()]
        return sum(self._model.get_word_id(word) < 0 for word in words) / max(len(words), 1)

    def logits(self, batch: list[str]) -> Tensor:
        scores = torch.zeros(len(batch), len(self.labels))
        starts = range(0, len(batch), _TEXTS_AT_ONCE)
        for start in counted(starts, "the teacher labels texts"):
            lines = [
                _line(text, self._normalizes) for text in batch[start : start + _TEXTS_AT_ONCE]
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
