"""The names that columns of texts and of labels usually have."""

import re
from collections.abc import Iterable

# With a rank: a column of a lower rank is taken even when there are others.
TEXT_NAMES = {"text": 0} | dict.fromkeys([
    "texts", "sentence", "review", "reviewtext", "content", "body", "message", "comment",
    "commenttext", "document", "description", "utterance", "question", "query", "tweet", "feedback",
], 1)  # fmt: skip
LABEL_NAMES = {"label": 0, "labels": 0, "cats": 2} | dict.fromkeys([
    "class", "category", "categories", "target", "intent", "sentiment", "topic", "tag", "tags",
    "queue",
], 1)  # fmt: skip
TITLE_NAMES = {"subject", "title", "summary"}
NUMBER_NAMES = {"score", "rating", "stars", "value"}  # for --numeric, if there is no label
# What `score --ask` and `label --ask` add.
DRAWN, CHAT_LABEL, ANSWERED_BY = "drawn_at_random", "chat_label", "answered_by"
SUGGESTED = "suggested_label"
_OUR_ANSWERS = ("suggestedlabel", "predictedlabel", "predictedvalue")


def name_key(name: str) -> str:
    """Return what is left of a name without its letter case and its spacing."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def our_column(columns: Iterable[str], name: str) -> str | None:
    """Find a column that we wrote, perhaps after a --prefix. The last is the latest."""
    found = [column for column in columns if name_key(column).endswith(name_key(name))]
    return found[-1] if found else None


def has_our_answers(columns: Iterable[str]) -> bool:
    """Tell whether `score` or `audit` wrote these columns, for a person to go on with."""
    return any(name_key(column).endswith(_OUR_ANSWERS) for column in columns)
