"""Choosing the text and label columns, and reading their values."""

import re
from collections.abc import Sequence
from typing import Any

from textcnn.errors import InputError
from textcnn.formats.chunks import Chunk, RowChunk
from textcnn.formats.options import ReadOptions
from textcnn.texts import MAX_TEXT_BYTES, TOO_LONG, too_long

# Usual names, with a rank: a column of rank 0 is taken even when there are others.
TEXT_NAMES = {"text": 0} | dict.fromkeys([
    "texts", "sentence", "review", "reviewtext", "content", "body", "message", "comment",
    "commenttext", "document", "description", "utterance", "question", "query", "tweet", "feedback",
], 1)  # fmt: skip
LABEL_NAMES = {"label": 0, "labels": 0} | dict.fromkeys([
    "class", "category", "categories", "target", "intent", "sentiment", "topic", "tag", "tags",
    "queue",
], 1)  # fmt: skip
TEXT_JOINER = "\n"


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _matching(name: str, columns: Sequence[str]) -> list[str]:
    return (
        [name]
        if name in columns
        else [each for each in columns if name_key(each) == name_key(name)]
    )


def find_column(table: Chunk, name: str) -> str | None:
    """Return the column that a user means by this name, or a dotted path into one."""
    if len(found := _matching(name, table.columns)) == 1:
        return found[0]
    nested = table.has_path(name.split(".")) or any(
        value is not None for value in values_of(table, name)
    )
    return name if nested and not found else None


def require_column(table: Chunk, name: str, flag: str) -> str:
    column = find_column(table, name)
    if column is None:
        raise _choose(table, f'no column "{name}"', flag)
    _refuse_twins(table, column)
    return column


def _refuse_twins(table: Chunk, column: str) -> None:
    if isinstance(table, RowChunk) and table.header.count(column) > 1:
        raise InputError(f'{table.source}: two columns are named "{column}". Rename one of them.')


def _choose(table: Chunk, problem: str, flag: str) -> InputError:
    names = [f'"{name[:60]}"' for name in table.columns[:40]]
    spreadsheet = (
        table.format in ("csv", "tsv", "xlsx") and isinstance(table, RowChunk) and table.has_header
    )
    return InputError(
        f"{table.source}: {problem}; found {', '.join(names) or 'none'}. Choose one with {flag}"
        + (", or give --no-header if the first row is data." if spreadsheet else ".")
    )


def _usual(table: Chunk, names: dict[str, int], what: str, among: list[str]) -> str:
    flag = f"--{what}-column"
    for rank in (0, 1):
        found = [column for column in among if names.get(name_key(column)) == rank]
        if len(found) > 1:
            raise _choose(table, f"more than one column could be the {what}", flag)
        if found:
            return require_column(table, found[0], flag)
    raise _choose(table, f'no column "{what}"', flag)


def _headerless(table: Chunk) -> bool:
    return isinstance(table, RowChunk) and not table.has_header


def text_columns(table: Chunk, options: ReadOptions) -> tuple[str, ...]:
    if options.text_columns:
        return tuple(require_column(table, name, "--text-column") for name in options.text_columns)
    remembered = options.remembered_text_columns
    present = [find_column(table, name) for name in remembered]
    # Scoring on some of a model's columns, or on another, would be quietly worse.
    if any(present) or (len(remembered) > 1 and "text" not in map(name_key, table.columns)):
        return tuple(require_column(table, name, "--text-column") for name in remembered)
    if _headerless(table):
        sizes = {name: sum(len(str(cell)) for cell in table.column(name)) for name in table.columns}
        longest, *others = sorted(sizes, key=sizes.__getitem__, reverse=True)
        if others and sizes[longest] < 1.5 * sizes[others[0]]:
            raise _choose(
                table, "there is no header, and no column is clearly the text", "--text-column"
            )
        return (longest,)
    if len(table.columns) == 1 and table.format in ("jsonl", "json", "parquet"):
        return (table.columns[0],)
    return (_usual(table, TEXT_NAMES, "text", table.columns),)


def label_column(table: Chunk, options: ReadOptions, texts: tuple[str, ...]) -> str:
    if options.label_column:
        column = require_column(table, options.label_column, "--label-column")
        if column in texts:
            raise _choose(
                table, f'"{column}" cannot be both the text and the label', "--text-column"
            )
        return column
    if options.remembered_label_column and (
        known := find_column(table, options.remembered_label_column)
    ):
        return known
    others = [column for column in table.columns if column not in texts]
    return (
        others[0]
        if _headerless(table) and len(others) == 1
        else _usual(table, LABEL_NAMES, "label", others)
    )


def values_of(table: Chunk, name: str) -> list[Any]:
    """Return a column, or follow a path such as `meta.body` into its objects."""
    if "." not in name or name in table.columns:
        return table.column(name)
    first, *rest = name.split(".")
    values = table.column(next(iter(_matching(first, table.columns)), first))
    for key in rest:
        values = [_member(value, key) for value in values]
    return values


def _member(value: Any, key: str) -> Any:
    found = _matching(key, list(value)) if isinstance(value, dict) else []
    return value[found[0]] if len(found) == 1 else None


def joined_text(parts: Sequence[Any]) -> str:
    """Make one text of a row's values; raise ValueError with the reason if that cannot be."""
    texts = []
    for part in parts:
        if isinstance(part, dict | list | bytes):
            raise ValueError(
                f"the text is a {type(part).__name__}. Name a column of strings with --text-column"
            )
        if part is not None and part == part and str(part).strip():  # NaN differs from itself
            texts.append(str(part))
    text = TEXT_JOINER.join(texts)
    if too_long(text):
        raise ValueError(f"the text {TOO_LONG}")
    return text


def take_texts(table: Chunk, columns: tuple[str, ...]) -> list[str]:
    """Return each row's text, "" where it is missing; rows with an unusable one are rejected."""
    values = [values_of(table, name) for name in columns]
    if (
        len(values) == 1
        and set(map(type, values[0])) == {str}
        and max(map(len, values[0])) < MAX_TEXT_BYTES // 4
    ):
        return values[0]
    texts, reasons = [], {}
    for row, parts in enumerate(zip(*values, strict=True)):
        try:
            texts.append(joined_text(parts))
        except ValueError as error:
            reasons[row] = str(error)
    table.reject(reasons)
    return texts
