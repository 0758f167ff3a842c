"""fastText's labels: words that begin with `__label__`, anywhere in a line."""

import re

PREFIX = "__label__"
_TAGGED_WORD = re.compile(rf"(?<!\S){PREFIX}(\S+)[ \t]?")
_NEXT_LABEL = re.compile(rf"[,;|]?{PREFIX}")


def labels_in(line: str) -> list[str]:
    """List a line's labels, without their prefix. Some files glue several into one word."""
    words = _TAGGED_WORD.findall(line)
    return [label for word in words for label in _NEXT_LABEL.split(word) if label]


def without_labels(text: str) -> str:
    """A label that is left in a text would give the answer away."""
    return _TAGGED_WORD.sub("", text) if PREFIX in text else text
