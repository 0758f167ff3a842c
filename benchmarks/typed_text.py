"""How much of banking77's accuracy survives typos, disguises and invisible characters.

    python benchmarks typed_text      # after accuracy.py, whose models it uses

These generators share no code with training's, and several make mistakes that it never makes.
"""

import random
import re
import string
from collections.abc import Callable
from statistics import mean
from typing import Any

import numpy as np
from support.data import SETS
from support.measuring import MODELS, ensure_trained, run_parts

import textcnn

SHARE = 0.3  # of the words of four letters or more
DIGITS = str.maketrans("aeiost", "431057")
LOOK_ALIKES = str.maketrans("aceopxy", "асеорху")  # Cyrillic
ACCENTS = str.maketrans("aeiou", "àéîöü")
BY_EAR = [("ou", "ow"), ("ee", "ea"), ("ei", "ie"), ("ion", "un"), ("c", "k"), ("er", "a")]
Change = Callable[[str, random.Random], str]


def one_edit(word: str, chance: random.Random) -> str:
    at = chance.randrange(len(word))
    pair = min(at, len(word) - 2)
    dropped = word[:at] + word[at + 1 :]
    doubled = word[: at + 1] + word[at:]
    swapped = word[:pair] + word[pair + 1] + word[pair] + word[pair + 2 :]
    replaced = word[:at] + chance.choice(string.ascii_lowercase) + word[at + 1 :]
    return chance.choice([dropped, doubled, swapped, replaced])


def by_ear(word: str, _: random.Random) -> str:
    for written, heard in BY_EAR:
        word = word.replace(written, heard)
    return word


def one_letter(table: dict[int, int]) -> Change:
    def change(word: str, chance: random.Random) -> str:
        at = chance.choice([at for at, letter in enumerate(word) if ord(letter) in table] or [0])
        return word[:at] + word[at].translate(table) + word[at + 1 :]

    return change


CHANGES: dict[str, Change] = {
    "clean": lambda word, _: word,
    "one edit": one_edit,
    "two edits": lambda word, chance: one_edit(one_edit(word, chance), chance),
    "spelled by ear": by_ear,
    "a stray accent": one_letter(ACCENTS),
    "a digit for a letter": one_letter(DIGITS),
    "a look-alike letter": one_letter(LOOK_ALIKES),
    "every letter that has a digit": lambda word, _: word.translate(DIGITS),
    "soft hyphens": lambda word, _: f"{word[:2]}\xad{word[2:]}",
}


def changed(texts: list[str], change: Change) -> list[str]:
    chance = random.Random(0)

    def maybe(word: re.Match[str]) -> str:
        return change(word[0], chance) if chance.random() < SHARE else word[0]

    return [re.sub(r"[^\W\d_]{4,}", maybe, text) for text in texts]


def banking77() -> dict[str, Any]:
    from support import peers

    data = SETS["banking77"]
    ensure_trained("banking77", data)
    models = [textcnn.load(path) for path in sorted(MODELS.glob("banking77-good-*.textcnn"))]
    train, (texts, truth) = data.read("train"), data.read("test")
    svm, labels = peers.svm(train, characters=True), np.unique(train[1])
    figures: dict[str, Any] = {"seeds": len(models)}
    for name, change in CHANGES.items():
        typed = changed(texts, change)
        ours = mean(float(np.mean(model.predict(typed) == truth)) for model in models)
        theirs = float(np.mean(labels[svm(typed).argmax(axis=1)] == truth))
        figures[name] = {"good": round(100 * ours, 1), "svm": round(100 * theirs, 1)}
    return figures


if __name__ == "__main__":
    run_parts("typed_text", {"banking77": banking77})
