"""Rows that the shipped model's script derives from SST's training phrases, by rule.

Real negations are few, and mostly negative, so a network that sees only those learns that "not" is
a bad word, and reads "not boring" as twice as bad.
"""

import re

NEGATORS = ["not", "not", "n't", "n't", "never", "hardly", "nothing", "no", "without"]
BETWEEN = ["", "", "", "", "very", "a", "so", "at all", "that", "really", "too", "be", "the"]
TURNING = re.compile(r"\b(not|n't|never|no|nothing|hardly|without|nor|but|yet|though|too|only)\b")
AUXILIARY = re.compile(r"\b(is|was|are|were|will|does|did|can|'s(?= an? ))(?= \w)")
OTHER = {"positive": "negative", "negative": "positive"}


def negated(phrases, chance):
    """Negate short phrases that have no negation or contrast, and flip their labels."""
    for row in phrases:
        text, words = row["text"], row["text"].split()
        if TURNING.search(text.lower()) or len(words) > 7:
            continue
        if auxiliary := AUXILIARY.search(text):
            negator = chance.choice(["not", "n't", "never"])
            text = f"{text[: auxiliary.end()]} {negator}{text[auxiliary.end() :]}"
        elif len(words) <= 2 and all(map(str.isalpha, words)):
            between = chance.choice(BETWEEN) if len(words) == 1 else ""
            text = " ".join(filter(None, [chance.choice(NEGATORS), between, text]))
        else:
            continue
        yield {"text": text, "label": OTHER[row["label"]]}


def as_typed(rows):
    """SST splits "isn't" into "is n't". Yield such rows again, spelled as people type them."""
    for row in rows:
        if " n't" in row["text"]:
            yield row | {"text": row["text"].replace(" n't", "n't")}
