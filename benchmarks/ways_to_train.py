"""Mixed sources, retraining and long texts.

python benchmarks ways_to_train [PART...]
"""

import random
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from support.data import DataSet, Rows
from support.measuring import TEXTCNN, cpu_seconds, run_parts, write_rows

import textcnn

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
MODEL = FOLDER / "model.textcnn"


def train(*arguments: object) -> float:
    """Write MODEL, and return the CPU seconds of the whole process."""
    return cpu_seconds(TEXTCNN, "train", *arguments, "-o", MODEL, "--force")


def accuracy(rows: Rows) -> float:
    texts, truth = rows
    return round(100 * float(np.mean(textcnn.load(MODEL).predict(texts) == truth)), 1)


def saved(name: str, rows: Rows) -> str:
    pairs = zip(*rows, strict=True)
    return write_rows(FOLDER / name, [{"text": text, "label": label} for text, label in pairs])


def among(rows: Rows, labels: set[str], most: int | None = None) -> Rows:
    texts = {label: [] for label in sorted(labels)}
    for text, label in zip(*rows, strict=True):
        if label in labels:
            texts[label].append(text)
    pairs = [(text, label) for label in texts for text in texts[label][:most]]
    return [text for text, _ in pairs], [label for _, label in pairs]


def names_and_rows() -> dict[str, Any]:
    """The pool, in which only five rows of each label have theirs."""
    few, pool = DataSet("banking77_few", "train_5"), DataSet("banking77_few").read("train")[0]
    label_of = dict(zip(*few.read("train"), strict=True))
    texts = list(dict.fromkeys([*pool, *label_of]))
    names = FOLDER / "labels.txt"
    names.write_text("\n".join(sorted(set(label_of.values()))))
    train(saved("part.jsonl", (texts, list(map(label_of.get, texts)))), "--labels", names)
    return {"accuracy": accuracy(few.read("test"))}


def retraining(name: str, added: int) -> dict[str, Any]:
    rows, test = (DataSet(name).read(split) for split in ("train", "test"))
    new = set(random.Random(0).sample(sorted(set(rows[1])), added))
    old = set(rows[1]) - new
    train(saved("old.jsonl", among(rows, old)))
    before = accuracy(among(test, old))
    train(saved("new.jsonl", among(rows, new, most=20)), "--from", MODEL.with_suffix(".pt"))
    return {
        "old_labels_before": before,
        "old_labels_after": accuracy(among(test, old)),
        "new_labels": accuracy(among(test, new)),
    }


def long_texts() -> dict[str, Any]:
    """Made-up texts, each with its one deciding phrase somewhere past its 5,000th word."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(500)]
    phrases = {"billing": "wrong invoice", "delivery": "late parcel", "login": "lost password"}

    def rows(count: int) -> Rows:
        labels = chance.choices(list(phrases), k=count)
        texts = [
            [
                *chance.choices(words, k=5000),
                phrases[label],
                *chance.choices(words, k=chance.randrange(500)),
            ]
            for label in labels
        ]
        return list(map(" ".join, texts)), labels

    path, test, figures = saved("long.jsonl", rows(300)), rows(200), {}
    for quality in ("fast", "good"):
        train(path, "--quality", quality)
        figures[quality] = accuracy(test)
    return figures


if __name__ == "__main__":
    parts = {
        "names_and_rows": names_and_rows,
        "retraining": partial(retraining, "banking77", 7),
        "retraining_clinc150": partial(retraining, "clinc150", 15),
        "long_texts": long_texts,
    }
    run_parts("ways_to_train", parts)
