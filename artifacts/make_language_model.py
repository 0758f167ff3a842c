"""Trains the shipped language model, and prints the figures of its card.

    python artifacts/make_language_model.py DATA_FOLDER WORKING_FOLDER [model] [figures]

`model` holds out FLORES for the languages with the most other rows, to calibrate on. `figures`
trains a second model, with a source held out for every language that has two, and without a third
of `other_languages`. `python benchmarks language` tests it on those.
"""

import json
import random
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from language_rows import a_third, training_rows
from make_sentiment_model import TEXTCNN, write
from other_scripts import in_both_scripts

import textcnn
from textcnn.inference.engine import load_engine

MODEL = Path(__file__).with_name("language.textcnn")
MOST_HELD_OUT = 200
LICENCE = "CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/"
CREDIT = (
    "Learned from sentences by the contributors to Common Voice (CC0) and Tatoeba (CC BY 2.0 FR), "
    "and by the translators of FLORES-200 (NLLB Team 2022, through SIB-200, Adelani et al. 2023; "
    "CC BY-SA 4.0)."
)


def for_the_model(by_source):
    others = sum(len(rows) for source, rows in by_source.items() if source != "flores")
    return "flores" if others >= 14_000 else None


def for_the_figures(by_source):
    """FLORES is most like the web, but some languages have little else."""
    sizes = {source: len(rows) for source, rows in by_source.items() if len(rows) >= 100}
    if len(sizes) < 2:
        return "a tenth"
    has_enough_others = "flores" in sizes and sum(sizes.values()) - sizes["flores"] >= 2000
    return "flores" if has_enough_others else min(sizes, key=sizes.get)


def split(rows, source_to_hold_out, chance):
    languages = defaultdict(lambda: defaultdict(list))
    for row in chance.sample(rows, len(rows)):
        languages[row["label"]][row["source"]].append(row)
    kept, held_out = [], []
    for by_source in languages.values():
        source = source_to_hold_out(by_source)
        if source == "a tenth":
            largest = max(by_source.values(), key=len)
            held = [largest.pop() | {"source": source} for _ in range(len(largest) // 10)]
        else:
            held = by_source.pop(source, [])
        held_out += held[:MOST_HELD_OUT]
        kept += [row for rows in by_source.values() for row in rows]
    return kept, held_out


def word_pairs(rows, chance):
    for row in rows:
        words = [word if word.isalpha() and len(word) >= 5 else "" for word in row["text"].split()]
        if pairs := [" ".join(pair) for pair in pairwise(words) if all(pair)]:
            yield row | {"text": chance.choice(pairs)}


def train(rows, folder, source_to_hold_out):
    """Return the model's path, and the rows that it did not learn from."""
    chance, model = random.Random(0), folder / f"{source_to_hold_out.__name__}.textcnn"
    kept, held_out = split(rows, source_to_hold_out, chance)
    rows = write(folder / "train.jsonl", in_both_scripts(kept))
    valid = write(folder / "valid.jsonl", [*held_out, *word_pairs(held_out[::3], chance)])
    options = ["--valid", valid, "--recipe", "languages", "--name", "language"]
    options += ["--weight-column", "weight", "-o", model, "--force"]
    subprocess.run([*TEXTCNN, "train", rows, *options], check=True)
    return model, held_out


def with_credit(path):
    file = load_engine(path).file
    return file.written(replace(file.manifest, credit=CREDIT, licence=LICENCE, weight_column=None))


def print_figures(model, rows):
    answers = textcnn.load(model).predict([row["text"] for row in rows])
    given, sources = defaultdict(Counter), {}
    for row, answer in zip(rows, answers, strict=True):
        given[row["label"]][answer] += 1
        sources[row["label"]] = row["source"]
    for language, counts in sorted(given.items()):
        shares = {other: round(100 * count / counts.total()) for other, count in counts.items()}
        recall = shares.pop(language, 0)
        taken_for = {other: share for other, share in shares.items() if share >= 5}
        print(language, sources[language], recall, json.dumps(taken_for))


if __name__ == "__main__":
    data, folder, *parts = sys.argv[1:]
    data, folder = Path(data), Path(folder)
    if "model" in parts:
        MODEL.write_bytes(with_credit(train(training_rows(data), folder, for_the_model)[0]))
    if "figures" in parts:
        print_figures(*train(training_rows(data, a_third(data)), folder, for_the_figures))
