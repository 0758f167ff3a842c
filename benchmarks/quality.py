"""Guards the recipes: each must reach a floor just under its recorded figure, or this exits 1.

    python benchmarks quality

The sets are small, and are those where a recipe's own parts matter most: with random vectors in
place of the encoder's, `good` falls through all of its floors.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support.data import DataSet
from support.measuring import TEXTCNN, write_rows


@dataclass(frozen=True)
class Guard:
    data: DataSet
    quality: str
    floor: float  # the set's figure on its test rows, %
    flags: tuple[str, ...] = ()
    rows: int | None = None  # of the training rows, to keep it quick
    by_names: bool = False  # with the labels' names in place of the labels

    def __str__(self) -> str:
        start = "the names of " if self.by_names else ""
        return f"{self.quality} on {start}{self.data.folder}/{self.data.train_split}"


GUARDS = [
    Guard(DataSet("trec"), "best", floor=84.5, rows=1100),
    Guard(DataSet("trec"), "good", floor=91.2),
    Guard(DataSet("trec"), "fast", floor=87.5),
    Guard(DataSet("sst2"), "good", floor=83.5),
    Guard(DataSet("banking77_few", "train_10"), "good", floor=83.5),
    Guard(DataSet("banking77_few"), "good", floor=62.5, rows=1500, by_names=True),
    Guard(DataSet("cooking", figure="micro_f1"), "fast", floor=49.5),
    Guard(
        DataSet("emobank", figure="spearman"), "good", floor=58.0, flags=("--numeric",), rows=900
    ),
]


def training_arguments(guard: Guard, folder: Path) -> list[str]:
    texts, labels = guard.data.read("train")
    rows = [{"text": text, "label": label} for text, label in zip(texts, labels, strict=True)]
    rows = random.Random(0).sample(rows, guard.rows) if guard.rows else rows
    arguments = [*guard.flags, "--recipe", str(shortened_recipe(guard.quality, folder))]
    if guard.by_names:
        rows = [{"text": row["text"]} for row in rows]
        (folder / "labels.txt").write_text("\n".join(sorted(set(guard.data.read("train_5")[1]))))
        arguments += ["--labels", str(folder / "labels.txt")]
    return [write_rows(folder / "train.jsonl", rows), *arguments]


def shortened_recipe(quality: str, folder: Path) -> Path:
    """`best` keeps all its parts, but its teacher gets a few minutes' worth of tokens."""
    recipe = subprocess.check_output([TEXTCNN, "recipe", quality], text=True)
    if quality == "best":
        recipe = re.sub(r"(?m)^(encoder|transfer)_tokens = .*", r"\1_tokens = 50_000", recipe)
    (path := folder / "recipe.toml").write_text(recipe)
    return path


def accuracy(guard: Guard) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.textcnn")
        train = [TEXTCNN, "train", *training_arguments(guard, Path(folder)), "-o", model]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        done = subprocess.run(train, env=one_thread, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{guard}: training failed\n{done.stderr}")
        evaluate = [TEXTCNN, "evaluate", guard.data.path("test"), "-m", model, "--json"]
        figures = json.loads(subprocess.check_output(evaluate, stderr=subprocess.DEVNULL))
    return 100 * figures[guard.data.figure]


def main() -> int:
    failures = 0
    with ThreadPoolExecutor(2) as pool:
        for guard, reached in zip(GUARDS, pool.map(accuracy, GUARDS), strict=True):
            verdict = "ok" if reached >= guard.floor else "TOO LOW"
            print(f"{guard}: {reached:.1f}%, floor {guard.floor}%: {verdict}", flush=True)
            failures += reached < guard.floor
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
