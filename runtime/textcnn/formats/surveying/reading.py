"""How one input is read, decided once from its first rows."""

from dataclasses import dataclass, replace

from textcnn.data.labels import label_name
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.chunks import Chunk
from textcnn.formats.rows.column_names import has_our_answers
from textcnn.formats.surveying.columns import (
    NoLabelColumnError,
    describe_columns,
    find_column,
    has_header,
    label_columns,
    require_column,
    subtitles_of,
    text_columns,
    twins_of,
)
from textcnn.formats.surveying.tools import Tool, tool_of


@dataclass(frozen=True)
class Reading:
    """The format, the separator and the header are its chunks' own. See also `LabelShape`."""

    source: str
    tool: Tool
    is_named: bool  # the columns' names are the file's own
    texts: tuple[str, ...]
    other_texts: tuple[str, ...]  # as a second model reads them
    labels: tuple[str, ...] = ()  # one column, or one for each label
    why_no_labels: str = ""
    twins: tuple[str, ...] = ()  # the one column, and those with the same title
    ticked_labels: tuple[str, ...] = ()  # what each of several columns stands for
    class_names: tuple[str, ...] = ()  # that the file gives to its numbers
    weight: str | None = None
    group: str | None = None
    is_to_fill_in: bool = False  # a person leaves the rows that they have not come to

    @property
    def details(self) -> list[str]:
        details = [f"{self.tool.name}'s rules"] * bool(self.tool.name)
        details.append(describe_columns("text", self.texts))
        if self.other_texts != self.texts:
            details.append(describe_columns("the old model's", self.other_texts))
        named = " by the names in the file" * bool(self.class_names)
        details.append(
            describe_columns("label", self.labels) + named if self.labels else "no labels"
        )
        return details + [describe_columns("weight", (each,)) for each in [self.weight] if each]


def survey(
    first: Chunk, options: ReadOptions, *, group_by: str | None, other_columns: tuple[str, ...]
) -> Reading:
    """`other_columns` are the text columns of a second model."""
    texts = other_texts = text_columns(first, options)
    if any(find_column(first, name) for name in other_columns):
        other_texts = text_columns(first, replace(options, remembered_text_columns=other_columns))
    reading = Reading(first.source, tool_of(first, options), has_header(first), texts, other_texts)
    try:
        labels = label_columns(first, options, texts)
    except NoLabelColumnError as error:
        return replace(reading, why_no_labels=str(error))
    subtitles, remembered = subtitles_of(first), options.remembered_weight_column
    are_options = any(not title.strip() for title in first.titles) and len(labels) > 1
    weight = options.weight_column or (remembered and find_column(first, remembered))
    return replace(
        reading,
        labels=labels,
        twins=tuple(twins_of(first, labels[0])) if len(labels) == 1 else (),
        ticked_labels=tuple((are_options and subtitles.get(name)) or name for name in labels),
        class_names=()
        if options.numeric or len(labels) > 1
        else _class_names(first, labels[0], options),
        weight=require_column(first, weight, "--weight-column") if weight else None,
        group=require_column(first, group_by, "--by") if group_by else None,
        is_to_fill_in=has_our_answers(first.columns),
    )


def _class_names(chunk: Chunk, column: str, options: ReadOptions) -> tuple[str, ...]:
    """Return the file's names for its numbers, unless the model was trained on those numbers."""
    names, known = chunk.class_names(column) or (), set(map(label_name, options.remembered_labels))
    numbers = tuple(map(str, range(len(names))))
    return numbers if known.isdisjoint(names) and not known.isdisjoint(numbers) else tuple(names)
