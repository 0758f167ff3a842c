"""Trains the shipped sentiment model, and prints the figures of its card.

    python artifacts/make_sentiment_model.py DATA_FOLDER [--figures-only]

DATA_FOLDER holds imdb/, sst2/ and challenge/, each split a gzipped JSON Lines file.
"""

import gzip
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from more_rows import as_typed, negated

MODEL = Path(__file__).with_name("sentiment.textcnn")
TEXTCNN = [sys.executable, "-m", "textcnn"]
HELD_OUT_REVIEWS = 2000
LENGTHS = (20, 100, 200, 400)


def read(data, name):
    with gzip.open(data / f"{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def train(data, scratch):
    reviews = list({row["text"]: row for row in read(data, "imdb/train")}.values())
    chance = random.Random(0)
    chance.shuffle(reviews)
    phrases = read(data, "sst2/train_phrases")
    phrases += list(negated(phrases, chance))
    phrases += list(as_typed(phrases))
    rows = write(scratch / "train.jsonl", reviews[HELD_OUT_REVIEWS:] + phrases)
    # The phrases overlap one another, so a random split of them would leak.
    valid = write(scratch / "valid.jsonl", reviews[:HELD_OUT_REVIEWS] + read(data, "sst2/dev"))
    options = ["--valid", valid, "--recipe", MODEL.with_name("sentiment.toml")]
    subprocess.run([*TEXTCNN, "train", rows, *options, "-o", scratch / MODEL.name], check=True)
    shutil.copyfile(scratch / MODEL.name, MODEL)


def length_band(text):
    words = len(text.split())
    return next((f"up to {most:3} words" for most in LENGTHS if words <= most), "longer")


def print_figures(data, scratch):
    for name in ("imdb/test", "sst2/test", "challenge/test"):
        rows = [{"kind": length_band(row["text"])} | row for row in read(data, name)]
        print(f"\n{name}", flush=True)
        evaluate = [*TEXTCNN, "evaluate", write(scratch / "test.jsonl", rows), "-m", MODEL]
        subprocess.run([*evaluate, "--by", "kind"], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if "--figures-only" not in sys.argv:
            train(Path(sys.argv[1]), Path(folder))
        print_figures(Path(sys.argv[1]), Path(folder))
