"""Keeping a spreadsheet from running a CSV's cell: an apostrophe before it makes it text."""

import re

_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNED_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)")
# A function, as in SUM(1), or another program, as in cmd|'/c calc'!A0.
_CALL = re.compile(r"[^\W\d][\w.]{0,64}\(|[-+@&*/^]\s{0,8}[^\W\d][\w.]{0,64}\s{1,8}\(|\|[^|!]*+!")


def _looks_like_a_formula(text: str) -> bool:
    starts_like_one = text.startswith(_STARTS) or text.lstrip().startswith("=")
    return starts_like_one and not _SIGNED_NUMBER.fullmatch(text)


def escaped(text: str) -> str:
    """Escape all that a spreadsheet would try to compute, so that `unescaped` gives it back."""
    return "'" + text if _looks_like_a_formula(text.lstrip("'")) else text


def unescaped(text: str) -> str:
    return text[1:] if text[:1] == "'" and _looks_like_a_formula(text.lstrip("'")) else text


def escaped_if_it_runs(text: str) -> str:
    """Escape a formula or a call, and leave "@user hi" and "-5 stars" as they are."""
    first = text.lstrip()[:1]
    runs = first == "=" or (first in ("+", "-", "@") and _CALL.search(text))
    return "'" + text if runs else text
