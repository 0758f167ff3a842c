"""Users' text on a terminal, where it must stay text."""

import re
from collections.abc import Sequence

from cwcwidth import wcswidth

SCREENFUL = 15  # rows of a table, which leave room for the lines around it
# Control characters, direction overrides, and surrogates, which cannot be printed at all.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "") -> str:
    """Spell out, as escapes, the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(
        lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text
    )


def aligned(rows: Sequence[Sequence[object]], left: Sequence[int] = (0,)) -> str:
    """Lay out a table; the columns in `left` are flush left, the others flush right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_columns_taken, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, column: int) -> str:
        padding = " " * (widths[column] - _columns_taken(cell))
        return cell + padding if column in left else padding + cell

    lines = ("  ".join(padded(cell, at) for at, cell in enumerate(row)) for row in cells)
    return "\n".join(line.rstrip() for line in lines)


def _columns_taken(text: str) -> int:
    """A Chinese character takes two columns, and an accent none."""
    width: int = wcswidth(text)
    return width if width >= 0 else len(text)  # negative for a character that it does not know
