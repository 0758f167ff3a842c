"""Users' text on a terminal, where it must stay text."""

import re
from collections.abc import Sequence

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
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            (str.ljust if at in left else str.rjust)(cell, widths[at])
            for at, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )
