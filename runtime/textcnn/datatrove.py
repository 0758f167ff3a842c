"""Filtering a corpus in a datatrove pipeline."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from textcnn.data.labels import Label, require_label
from textcnn.data.sequences import Flags, Floats
from textcnn.data.texts import checked_texts
from textcnn.deciding.decision import decide
from textcnn.errors import InputError
from textcnn.fasttext import tagged
from textcnn.formats.rows.tagged_lines import without_labels
from textcnn.inference.engine import Engine, load_engine
from textcnn.system.extras import needs_extra

with needs_extra("datatrove", "textcnn.datatrove"):
    from datatrove.io import cached_asset_path_or_download
    from datatrove.pipeline.filters.base_filter import BaseFilter

__all__ = ["TextCNNFilter"]

Limit = tuple[Label, float]
_WHOLE = "DOCUMENT"


class TextCNNFilter(BaseFilter):  # type: ignore[misc]
    """Takes the arguments of datatrove's `FastTextClassifierFilter`, and a .textcnn file.

    It keeps what reaches the score of one of `keep_labels`, or of none of `remove_labels`. The
    one label of a numeric model is "value". Line breaks stay, unless there is a replacement::

        TextCNNFilter("quality.textcnn", keep_labels=("educational", 0.7))

    `save_best_as="language"` adds `language` and `language_score`, as `LanguageFilter` does.
    """

    name = "textcnn"

    def __init__(
        self,
        model_url: str,
        keep_labels: Limit | Sequence[Limit] | None = None,
        remove_labels: Limit | Sequence[Limit] | None = None,
        save_labels_in_metadata: bool = True,
        exclusion_writer: Any = None,
        newline_replacement: str = "\n",
        filter_mode: str = _WHOLE,
        *,
        save_best_as: str | None = None,
    ) -> None:
        super().__init__(exclusion_writer)
        if keep_labels and remove_labels:
            raise InputError("give keep_labels or remove_labels, not both. Use two filters.")
        limits: Any = keep_labels or remove_labels or []
        is_one_pair = limits and not isinstance(limits[0], tuple | list)
        self._limits: Sequence[Limit] = [limits] if is_one_pair else limits
        self._keeps = bool(keep_labels)
        self.model_url = str(model_url)
        self.save_labels_in_metadata = save_labels_in_metadata
        self.newline_replacement = newline_replacement
        self.filter_mode = filter_mode
        self.save_best_as = save_best_as

    @cached_property
    def _engine(self) -> Engine:
        """Each worker loads its own. A local file is read in place, so no copy can go stale."""
        if "://" not in self.model_url:
            return load_engine(self.model_url)
        return load_engine(cached_asset_path_or_download(self.model_url, subfolder="textcnn"))

    def filter(self, doc: Any) -> bool:
        parts = self._parts(doc.text)
        texts = [without_labels(part).replace("\n", self.newline_replacement) for part in parts]
        scores = self._engine.score(checked_texts(texts))
        if self.save_labels_in_metadata and parts:
            means = scores.mean(axis=0).tolist()
            doc.metadata.update(zip(self._tags, means, strict=True))
        if self.save_best_as and doc.text.strip() and parts:
            manifest, overall = self._engine.manifest, scores.mean(axis=0, keepdims=True)
            best = int(decide(manifest.task, overall, manifest.stored_thresholds).leading[0])
            doc.metadata[self.save_best_as] = self._engine.manifest.labels[best]
            doc.metadata[f"{self.save_best_as}_score"] = float(scores[:, best].mean())
        passes = self._passes(scores).tolist()
        for is_kept in passes:
            self.stat_update("kept_span" if is_kept else "removed_span")
        kept = "".join(part for part, is_kept in zip(parts, passes, strict=True) if is_kept)
        if not kept.strip():
            return False  # with its text whole, for the exclusion writer
        doc.text = kept
        return True

    @cached_property
    def _tags(self) -> list[str]:
        return [tagged(label) for label in self._engine.manifest.labels]

    @cached_property
    def _columns(self) -> list[int]:
        return [require_label(self._engine.manifest.labels, label) for label, _ in self._limits]

    def _parts(self, text: str) -> list[str]:
        if self.filter_mode == _WHOLE:
            return [text]
        from datatrove.utils.text import split_into_parts  # needs datatrove's text extras

        return list(split_into_parts(text, mode=self.filter_mode))

    def _passes(self, scores: Floats) -> Flags:
        reaches = scores[:, self._columns] >= np.array([least for _, least in self._limits])
        return np.asarray(reaches.any(axis=1) == self._keeps)
