"""Reading whole files of texts, with or without their labels, for training and evaluating."""

import ast
import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcnn.errors import InputError
from textcnn.examples import Examples, Place
from textcnn.formats.cells import cell_text
from textcnn.formats.chunks import Chunk, Rejected, RowChunk
from textcnn.formats.columns import (
    label_column,
    require_column,
    take_texts,
    text_columns,
    values_of,
)
from textcnn.formats.inputs import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_tables
from textcnn.labels import Label
from textcnn.task import MULTI_LABEL, SINGLE_LABEL
from textcnn.tokenizing.words import without_surrogates


@dataclass
class LabelledRows:
    texts: list[str] = field(default_factory=list)
    labels: list[tuple[Label, ...]] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    multi_label: bool = False
    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    without_label: int = 0
    without_text: int = 0

    @property
    def examples(self) -> Examples:
        task = MULTI_LABEL if self.multi_label else SINGLE_LABEL
        return Examples(self.texts, self.labels, task, self.places)

    def skipped(self) -> str:
        counts = {"label": self.without_label, "text": self.without_text}
        return " and ".join(
            f"{count:,} row(s) without a {what}" for what, count in counts.items() if count
        )


def _chunks(
    names: Sequence[str], options: ReadOptions
) -> Iterator[tuple[Chunk, tuple[str, ...], list[str], bool]]:
    """Yield each chunk that has rows, its text columns, its texts, and whether it begins a file."""
    for source in find_inputs(names, options):
        columns: tuple[str, ...] = ()
        for table in read_tables(source, options):
            table.parse()
            first = not columns
            if table.lines:
                columns = columns or text_columns(table, options)
            texts = take_texts(table, columns) if table.lines else []
            if table.rejected:
                raise min(table.rejected, key=lambda rejected: rejected.line).error()
            if texts:
                yield table, columns, texts, first


def read_texts(names: Sequence[str], options: ReadOptions) -> list[str]:
    texts = [text for _, _, chunk, _ in _chunks(names, options) for text in chunk if text.strip()]
    if not texts:
        raise InputError(f"{', '.join(names)}: no rows with a text.")
    return texts


def read_labelled(
    names: Sequence[str], options: ReadOptions, group_by: str | None = None
) -> LabelledRows:
    rows, label, group = LabelledRows(), "", ""
    for table, columns, texts, first in _chunks(names, options):
        if first:
            label = label_column(table, options, columns)
            group = require_column(table, group_by, "--by") if group_by else ""
        if first and not rows.texts and (not isinstance(table, RowChunk) or table.has_header):
            rows.text_columns, rows.label_column = columns, label
        groups = values_of(table, group) if group else [None] * len(texts)
        for text, value, line, member in zip(
            texts, values_of(table, label), table.lines, groups, strict=True
        ):
            try:
                labels, listed = parse_labels(value, options.label_separator)
            except ValueError as error:
                raise Rejected(table.source, line, str(error), "").error() from None
            rows.multi_label |= listed
            if not labels and not listed:
                rows.without_label += 1
            elif not text.strip():
                rows.without_text += 1
            else:
                rows.texts.append(text)
                rows.labels.append(labels)
                rows.places.append(Place(table.source, line))
                rows.groups.append(cell_text(member).strip())
    if not rows.texts:
        raise InputError(f"{', '.join(names)}: no rows with both a text and a label.")
    return rows


def parse_labels(value: Any, separator: str | None) -> tuple[tuple[Label, ...], bool]:
    """Return a cell's labels, and whether it is a list of them, in which empty means none."""
    if isinstance(value, str) and value.strip()[:2] in ('["', "['", "[]"):
        try:  # a list as JSON or pandas spells it into a CSV
            value = ast.literal_eval(value.strip())
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            raise ValueError('the list of labels is malformed. Write it as ["a", "b"]') from None
    if separator and not isinstance(value, list):
        value = value.split(separator) if isinstance(value, str) else [value]
    listed = isinstance(value, list | tuple | set)
    labels = (_one_label(each) for each in (value if listed else [value]))
    return tuple(dict.fromkeys(label for label in labels if label is not None)), listed


def _one_label(value: Any) -> Label | None:
    if isinstance(value, dict | list):
        raise ValueError(
            "a label must be a string or a number. Reach inside it with --label-column a.b"
        )
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value
    # An accent can be stored in two ways that look the same, and macOS folder names use the other.
    return unicodedata.normalize("NFC", without_surrogates(cell_text(value))).strip() or None
