"""Where a line ends."""

import re


def line_ending(head: str) -> str:
    """Return `newline` for a text stream that begins so.

    A lone CR ends a line only in a file of such lines, where "" lets any ending do.
    """
    first = re.search(r"\r+\n|\r|\n", head)
    lone_returns = head.count("\r") - head.count("\r\n")
    ends_in_returns = first and first[0] == "\r" and lone_returns >= head.count("\n") / 4
    return "" if ends_in_returns else "\n"
