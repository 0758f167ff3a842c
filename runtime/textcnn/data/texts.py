"""Checking what a caller hands over as texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from textcnn.data.sequences import Flags, Indices
from textcnn.errors import InputError

TEXT_JOINER = "\n"  # between a row's columns
MAX_TEXT_BYTES = 16 << 20
SURELY_SHORT = MAX_TEXT_BYTES // 4  # characters
TOO_LONG = "is over the limit of 16 MiB. Split it, or cut it short"


@dataclass(frozen=True)
class TextColumn:
    """Texts where Arrow holds them: UTF-8 from end to end, and the bounds between them."""

    data: memoryview
    bounds: Indices  # one more than there are texts

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, rows: slice) -> "TextColumn":
        return TextColumn(self.data, self.bounds[rows.start : rows.stop + 1])

    def __iter__(self) -> Iterator[str]:
        for start, end in pairwise(self.bounds.tolist()):
            yield str(self.data[start:end], "utf-8", "replace")

    def mentions(self, part: str) -> bool:
        """A search for one byte is ten times as fast, and settles it if that one is rare."""
        whole = self.data[self.bounds[0] : self.bounds[-1]].tobytes()
        return part.encode()[:1] in whole and part.encode() in whole


Texts: TypeAlias = list[str] | TextColumn
_MAY_BEGIN_SPACE = np.isin(np.arange(256), [*range(0x21), 0xC2, 0xE1, 0xE2, 0xE3])
_BOUND_TYPES = {"string": np.int32, "large_string": np.int64}


def have_text(texts: Texts) -> Flags:
    """Mark the texts that are neither empty nor all white space."""
    if not isinstance(texts, TextColumn):
        is_space = np.frombuffer(bytes(map(str.isspace, texts)), bool)
        return ~is_space if all(texts) else ~is_space & (sizes_of(texts) > 0)
    filled = np.diff(texts.bounds) > 0
    first_bytes = np.frombuffer(texts.data, np.uint8)[texts.bounds[:-1][filled]]
    for row in np.flatnonzero(filled)[_MAY_BEGIN_SPACE[first_bytes]].tolist():
        [text] = texts[row : row + 1]
        filled[row] = not text.isspace()
    return filled


def blank_rows(texts: Texts) -> list[int]:
    """List the texts that `have_text` does not mark, quickly if they are few and none is."""
    if isinstance(texts, list) and all(texts) and not any(map(str.isspace, texts)):
        return []
    return list(np.flatnonzero(~have_text(texts)).tolist())


def sizes_of(texts: Texts) -> Indices:
    """Count each text's characters or, in a column, its bytes."""
    if isinstance(texts, TextColumn):
        return np.diff(texts.bounds)
    return np.fromiter(map(len, texts), np.int64, len(texts))


def in_arrow(column: Any) -> Any:
    """Return the Arrow array behind a column of pandas or Polars, or else the column itself."""
    if getattr(getattr(column, "dtype", None), "storage", None) == "pyarrow" and column.ndim == 1:
        return getattr(column, "array", column).__arrow_array__()
    return (
        column.to_arrow() if hasattr(type(column), "to_arrow") and find_spec("pyarrow") else column
    )


def arrow_columns(values: Any) -> list[TextColumn] | None:
    """View each chunk of a column in place, if all are plain texts."""
    values = in_arrow(values)
    bound_type = _BOUND_TYPES.get(str(getattr(values, "type", None)))
    if bound_type is None or getattr(values, "null_count", True) or not len(values):
        return None
    columns = []
    for chunk in filter(len, getattr(values, "chunks", [values])):
        _, bounds, data = chunk.buffers()
        own_bounds = np.frombuffer(bounds, bound_type, chunk.offset + len(chunk) + 1)[
            chunk.offset :
        ]
        columns.append(TextColumn(memoryview(data or b""), own_bounds.astype(np.int64)))
    within_limit = all(sizes_of(column).max() <= MAX_TEXT_BYTES for column in columns)
    return columns if within_limit else None


def too_long(text: str) -> bool:
    if len(text) <= SURELY_SHORT:
        return False
    return len(text) > MAX_TEXT_BYTES or len(text.encode(errors="surrogatepass")) > MAX_TEXT_BYTES


def is_table(values: Any) -> bool:
    """Tell whether it is a table of pandas, Polars or Arrow."""
    return hasattr(type(values), "columns") and hasattr(type(values), "shape")


def as_list(values: Any, what: str) -> list[Any]:
    """Turn a list, tuple, generator, numpy array, pandas Series or Arrow array into a list."""
    table = hasattr(values, "columns") or getattr(values, "ndim", 1) != 1
    if table or isinstance(values, bytes | Mapping) or not isinstance(values, Iterable):
        advice = "Pass one column of it" if table else "Pass a list, an array or a column"
        raise InputError(f"cannot read {what} from this {type(values).__name__}. {advice}.")
    for method in ("to_pylist", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def list_with_nulls(values: Any, what: str) -> list[Any]:
    """Do as `as_list` does, with None for each of pandas' kinds of missing value."""
    listed = as_list(values, what)
    for at in np.flatnonzero(values.isna()).tolist() if hasattr(values, "isna") else ():
        listed[at] = None
    return listed


def texts_in_parts(texts: Iterable[str]) -> tuple[Sequence[Texts], list[int]]:
    """Return checked texts, read in place where Arrow holds them, and the places of any nulls."""
    if columns := arrow_columns(texts):
        return columns, []
    checked, nulls = texts_and_nulls(texts)
    return [checked], nulls


def texts_and_nulls(texts: Iterable[str]) -> tuple[list[str], list[int]]:
    """Check texts as `checked_texts` does. A column may hold nulls, which are "" in the list."""
    is_column = hasattr(texts, "null_count") or hasattr(texts, "isna")  # Arrow, Polars; pandas
    if not is_column:
        return checked_texts(texts), []
    values = list_with_nulls(texts, "texts")
    nulls = [at for at, value in enumerate(values) if value is None]
    for at in nulls:
        values[at] = ""
    return checked_texts(values), nulls


def checked_texts(texts: Iterable[str]) -> list[str]:
    """Return the texts as a list, or say which one is not a text or is too long."""
    if isinstance(texts, str):
        listed = [texts]
    else:
        listed = texts if type(texts) is list else as_list(texts, "texts")
    for text in listed:
        if type(text) is not str or len(text) > SURELY_SHORT:
            _check_each(listed)
            break
    return listed


def _check_each(texts: list[Any]) -> None:
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f"the value at position {position} is {type(text).__name__} ({text!r:.40}), not "
                "text. Convert it to a string, or leave it out."
            )
        if too_long(text):
            raise InputError(f"the text at position {position} {TOO_LONG}.")


def check_max_tokens(max_tokens: int | None) -> None:
    if max_tokens is not None and max_tokens < 1:
        raise InputError(f"max_tokens must be 1 or more, or None; it is {max_tokens}.")
