"""Checking what a caller hands over as texts."""

from collections.abc import Iterable, Mapping
from typing import Any

from textcnn.errors import InputError

MAX_TEXT_BYTES = 16 << 20
TOO_LONG = "is over the limit of 16 MiB. Split it, or cut it short"


def too_long(text: str) -> bool:
    if len(text) <= MAX_TEXT_BYTES // 4:
        return False
    return len(text) > MAX_TEXT_BYTES or len(text.encode(errors="surrogatepass")) > MAX_TEXT_BYTES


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


def checked_texts(texts: Iterable[str]) -> list[str]:
    """Return the texts as a list, or say which one is not a text or is too long."""
    listed = [texts] if isinstance(texts, str) else as_list(texts, "texts")
    if set(map(type, listed)) <= {str} and max(map(len, listed), default=0) <= MAX_TEXT_BYTES // 4:
        return listed
    for position, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(
                f"the value at position {position} is {type(text).__name__} ({text!r:.40}), not "
                "text. "
                "Convert it to a string, or leave it out."
            )
        if too_long(text):
            raise InputError(f"the text at position {position} {TOO_LONG}.")
    return listed


def check_max_tokens(max_tokens: int | None) -> None:
    if max_tokens is not None and max_tokens < 1:
        raise InputError(f"max_tokens must be 1 or more, or None; it is {max_tokens}.")
