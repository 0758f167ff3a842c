"""Labels' names as words, which an encoder can read like any text."""

import re
from collections import Counter

from textcnn.data.labels import Label, find_label

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_JOINERS = re.compile(r"[\s_./:-]+")
# They answer a question that the name does not hold.
_EMPTY_WORDS = {"yes", "no", "true", "false", "other", "none", "label", "class", "unknown"}


def as_words(name: str) -> str:
    """`cardArrival` and `card_arrival` are both "card arrival"."""
    return _JOINERS.sub(" ", _CAMEL_HUMP.sub(" ", name)).strip().lower()


def label_words(labels: tuple[Label, ...]) -> dict[int, str]:
    """Map the position of each label whose name says something to its words."""
    words = {at: as_words(label) for at, label in enumerate(labels) if isinstance(label, str)}
    letters = {at: "".join(filter(str.isalpha, name)) for at, name in words.items()}
    uses = Counter(letters.values())  # "topic 1" and "topic 2" say the same
    return {
        at: name for at, name in words.items() if uses[letters[at]] == 1 and _is_a_word(letters[at])
    }


def naming_texts(
    labels: tuple[Label, ...], descriptions: dict[str, str]
) -> tuple[list[str], list[int]]:
    """Return the names that say something, the descriptions, and the label of each."""
    words = label_words(labels)
    described = []
    for name, description in descriptions.items():
        at = find_label(labels, name)
        assert at is not None
        if description:
            described.append((at, description))
        elif at not in words:  # all that is known of it
            words[at] = as_words(name)
    pairs = [*words.items(), *described]
    return [text for _, text in pairs], [at for at, _ in pairs]


def _is_a_word(letters: str) -> bool:
    return letters not in _EMPTY_WORDS and (len(letters) > 1 or not letters.isascii())
