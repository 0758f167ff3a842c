"""Joining Arrow's columns of texts, with no Python object for a row."""

from typing import Any

import pyarrow

from textcnn.data.texts import TEXT_JOINER, TextColumn, arrow_columns


def joined_in_place(columns: list[Any]) -> TextColumn | None:
    """Do as `take_texts` does. Return None unless all are plain texts within the limit."""
    if not all(str(column.type) in ("string", "large_string") for column in columns):
        return None
    joined = columns[0] if len(columns) == 1 and not columns[0].null_count else _joined(columns)
    is_in_parts = len(getattr(joined, "chunks", ())) > 1
    parts = arrow_columns(joined.combine_chunks() if is_in_parts else joined)
    return parts[0] if parts and len(parts) == 1 else None


def _joined(columns: list[Any]) -> Any:
    from pyarrow import compute  # which is slow to import

    nothing, joiner = (pyarrow.scalar(each, pyarrow.large_string()) for each in ("", TEXT_JOINER))
    filled = (column.cast(pyarrow.large_string()).fill_null(nothing) for column in columns)
    joined, *others = (compute.if_else(compute.utf8_is_space(it), nothing, it) for it in filled)
    for other in others:
        has_both = compute.and_(*(compute.not_equal(each, nothing) for each in (joined, other)))
        between = compute.if_else(has_both, joiner, nothing)
        joined = compute.binary_join_element_wise(joined, other, between)
    return joined
