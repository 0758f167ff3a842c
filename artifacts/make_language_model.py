"""Trains the shipped language model, and prints the figures of its card.

    python artifacts/make_language_model.py DATA_FOLDER WORKING_FOLDER [model] [figures]

`model` holds out FLORES for the languages with the most other rows, to calibrate on. `figures`
trains a second model, with a source held out for every language that has two.
"""

import json
import random
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from make_sentiment_model import TEXTCNN, read, write
from web_noise import as_on_the_web

import textcnn

MODEL = Path(__file__).with_name("language.textcnn")
WEB_SHARE, MOST_HELD_OUT = 0.06, 200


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


def with_web_noise(rows, chance):
    english = (row["text"].lower().split() for row in rows if row["label"] == "en")
    words = sorted({word for text in english for word in text if word.isalpha()})
    for row in rows:
        is_noisy = chance.random() < WEB_SHARE
        yield row | {"text": as_on_the_web(row["text"], words, chance)} if is_noisy else row


def train(data, folder, source_to_hold_out):
    """Return the model's path, and the rows that it did not learn from."""
    chance, model = random.Random(0), folder / f"{source_to_hold_out.__name__}.textcnn"
    kept, held_out = split(read(data, "langid/train"), source_to_hold_out, chance)
    rows = write(folder / "train.jsonl", with_web_noise(kept, chance))
    valid = write(folder / "valid.jsonl", [*held_out, *word_pairs(held_out[::3], chance)])
    options = ["--valid", valid, "--recipe", "languages", "--balanced", "--name", "language"]
    subprocess.run([*TEXTCNN, "train", rows, *options, "-o", model, "--force"], check=True)
    return model, held_out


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
    if "model" in parts:
        shutil.copyfile(train(Path(data), Path(folder), for_the_model)[0], MODEL)
    if "figures" in parts:
        print_figures(*train(Path(data), Path(folder), for_the_figures))
