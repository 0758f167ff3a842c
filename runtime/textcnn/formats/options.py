"""What a user says, and a model remembers, about how to read a data file."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from textcnn.data.labels import Label, label_name
from textcnn.data.task import NUMERIC, Task
from textcnn.model_file.manifest import Manifest


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    separator: str | None = None
    no_header: bool = False
    header_line: int | None = None
    header_rows: int | None = None
    rows_path: str | None = None  # to the array of rows, in a JSON object
    tool: str | None = None  # whose rules apply, or "none"
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()  # one, or one for each label
    label_separator: str | None = None
    needs_labels: bool = False
    numeric: bool = False
    weight_column: str | None = None
    decimal_mark: str | None = None
    label_shape: str | None = None  # "single", "several" or "names"
    blank: str | None = None  # "none" or "unlabelled"
    totals: str | None = None  # "skip" or "keep"
    missing: tuple[str, ...] = ()
    only_labels: tuple[str, ...] = ()
    listed_labels: tuple[str, ...] = ()  # of --labels; others are named, and kept
    joins_title: bool = False
    # Rows that are marked as drawn at random are never learned, and alone set a threshold.
    purpose: Literal["learning", "tuning", "promising"] | None = None
    # A model's, or the training file's. They settle what a file leaves open.
    remembered_text_columns: tuple[str, ...] = ()
    remembered_label_column: str | None = None
    remembered_weight_column: str | None = None
    remembered_labels: tuple[Label, ...] = ()
    remembered_task: Task | None = None

    @property
    def known_names(self) -> tuple[str, ...]:
        """The labels whose spelling is settled."""
        return (*self.only_labels, *self.listed_labels, *map(label_name, self.remembered_labels))

    def for_model(self, manifest: Manifest) -> Self:
        """Fall back on what a model was trained on."""
        return replace(
            self,
            label_separator=self.label_separator or manifest.label_separator,
            numeric=self.numeric or manifest.task == NUMERIC,
            remembered_text_columns=manifest.text_columns,
            remembered_label_column=manifest.label_column,
            remembered_weight_column=manifest.weight_column,
            remembered_labels=manifest.labels,
            remembered_task=manifest.task,
        )
