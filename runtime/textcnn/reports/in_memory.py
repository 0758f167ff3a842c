"""What `Model.evaluate` gives."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.labels import Label
from textcnn.data.task import NUMERIC, SINGLE_LABEL
from textcnn.data.texts import have_text
from textcnn.errors import InputError
from textcnn.evaluating.marking import Marker
from textcnn.formats.examples_reader import LabelledFile
from textcnn.formats.labels.blocks import LabelledBlock
from textcnn.formats.labels.in_memory import examples_in_memory, with_classes
from textcnn.formats.labels.spellings import merged_counts, unified_spellings
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.inference.engine import Engine
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.records import to_json_value
from textcnn.reports.measuring import in_slices, measure
from textcnn.reports.terminal import aligned


class Mistake(NamedTuple):
    """With several labels a row, `label` and `predicted` are lists."""

    position: int  # among the texts that were given
    text: str
    label: Label | list[Label]
    predicted: Label | list[Label] | None
    score: float  # of the surest wrong label, or 0 if none was given; for a number, its error


class Report:
    """A model's figures on labelled texts. A notebook shows the page of `evaluate -o`.

    `figures` is what `evaluate --json` prints, and each of its keys is an attribute too.
    """

    def __init__(
        self,
        engine: Engine,
        texts: list[str],
        labels: Any,
        *,
        min_score: float | None,
        max_tokens: int | None,
    ) -> None:
        self._engine, self._rows = engine, _labelled_rows(texts, labels, engine.manifest)
        self._min_score, self._max_tokens = min_score, max_tokens
        self._measured = measure(self._rows, [engine], min_score=min_score, max_tokens=max_tokens)
        self.figures: dict[str, Any] = to_json_value(self._measured.figures)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("figures", ()):
            raise AttributeError(f"a report has no {name!r}; see its `figures`")
        return self.figures[name]

    def __repr__(self) -> str:
        return aligned(self._measured.headlines, left=(0, 2))

    def _repr_html_(self) -> str:
        return self._measured.fragment(self._engine.file.model_name)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """Every row that is not right, the surest first; for a number, the furthest off."""
        is_numeric = self._engine.manifest.task == NUMERIC
        found = self._wrong_numbers() if is_numeric else self._wrong_labels()
        return sorted(found, key=lambda mistake: -mistake.score)

    def _wrong_labels(self) -> Iterator[Mistake]:
        engine, classes = self._engine, self._engine.manifest.labels
        marker = Marker(
            engine, self._rows.label_counts, min_score=self._min_score, max_tokens=self._max_tokens
        )
        for block in in_slices(self._rows, len(marker.names)):
            marked, examples = marker.marked(block.examples), block.examples
            sureness = marked.wrong_scores.max(axis=1)
            for row in np.flatnonzero(~marked.right).tolist():
                true = list(examples.labels[row])
                given = [classes[at] for at in np.flatnonzero(marked.chosen[row])]
                is_single = marker.task == SINGLE_LABEL
                yield Mistake(
                    _positions(examples)[row],
                    examples.texts[row],
                    label=true[0] if is_single else true,
                    predicted=next(iter(given), None) if is_single else given,
                    score=sureness.item(row),
                )

    def _wrong_numbers(self) -> Iterator[Mistake]:
        examples = self._rows.examples
        numbers = self._engine.score(examples.texts, self._max_tokens)[:, 0].tolist()
        rows = zip(_positions(examples), examples.texts, examples.values(), numbers, strict=True)
        for position, text, true, number in rows:
            if number != true:
                yield Mistake(position, text, float(true), number, abs(number - float(true)))


def _labelled_rows(texts: list[str], labels: Any, manifest: Manifest) -> LabelledFile:
    """Rows without a text or a label are skipped, and counted, as in a file."""
    examples, _ = examples_in_memory(texts, labels, numeric=manifest.task == NUMERIC)
    examples = with_classes(examples, manifest.labels)
    is_blank = [row == ("",) for row in examples.labels]
    examples = examples.take(np.flatnonzero(have_text(examples.texts) & ~np.array(is_blank, bool)))
    if not len(examples):
        raise InputError("no rows with both a text and a label.")
    counts = Counter[str]() if manifest.task == NUMERIC else examples.label_counts()
    options = ReadOptions().for_model(manifest)
    new_names = unified_spellings(counts, examples.declared_labels, options, ReadingLog())
    return LabelledFile(
        len(examples),
        task=examples.task,
        label_counts=merged_counts(counts, new_names),
        skipped=Counter({"without a text or a label": len(texts) - len(examples)}),
        stored=[LabelledBlock(examples, [], [], [])],
        new_names=new_names,
    )


def _positions(examples: Examples) -> Sequence[int]:
    return examples.places.lines if examples.places else range(len(examples))
