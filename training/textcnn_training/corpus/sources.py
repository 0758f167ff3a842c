"""All that a run learns from, as the user gave it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from textcnn.data.examples import Examples
from textcnn.data.labels import Label, label_name
from textcnn.data.sequences import Ids
from textcnn_training.corpus.labels import count_labels, without_labels
from textcnn_training.corpus.large_file import LargeFile
from textcnn_training.corpus.learned_rows import checksums_of


@dataclass(frozen=True)
class Sources:
    examples: Examples  # may have no rows, where something stands in for the labels
    unlabeled: list[str] = field(default_factory=list)
    valid: Examples | None = None  # never trained on
    large_file: LargeFile | None = None  # of which `examples` are only the sample
    left_out: frozenset[str] = frozenset()  # labels that the file has, and `examples` no longer
    handed_off: frozenset[str] = frozenset()  # texts that a model found too hard

    @property
    def rows(self) -> int:
        return self.large_file.rows if self.large_file else len(self.examples)

    @cached_property
    def label_counts(self) -> dict[Label, int]:
        counts = self.large_file.label_counts if self.large_file else count_labels([self.examples])
        return {
            each: rows for each, rows in counts.items() if label_name(each) not in self.left_out
        }

    @property
    def checksums(self) -> Ids:
        """Of all the labelled texts."""
        return self.large_file.checksums if self.large_file else checksums_of(self.examples.texts)

    def rest(self, title: str) -> Iterator[Examples]:
        """Yield the labelled rows beyond `examples`, in blocks."""
        for block in self.large_file.rest(title) if self.large_file else ():
            yield without_labels(block, self.left_out)

    def labelled_texts(self) -> Iterator[str]:
        yield from self.examples.texts
        for block in self.rest("looking for duplicates"):
            yield from block.texts

    def texts_for_a_vocabulary(self, size: int) -> Iterator[str]:
        yield from (
            self.large_file.texts_for_a_vocabulary(size) if self.large_file else self.examples.texts
        )
        yield from self.unlabeled
