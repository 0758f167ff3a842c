"""What a user says about how to read a data file."""

from dataclasses import dataclass, replace
from typing import Self

from textcnn.model_file.manifest import Manifest


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    no_header: bool = False
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_separator: str | None = None
    remembered_text_columns: tuple[str, ...] = ()  # a model's, tried before the usual names
    remembered_label_column: str | None = None

    def for_model(self, manifest: Manifest) -> Self:
        """Fall back on the columns that a model was trained on."""
        return replace(
            self,
            remembered_text_columns=manifest.text_columns,
            remembered_label_column=manifest.label_column,
            label_separator=self.label_separator or manifest.label_separator,
        )
