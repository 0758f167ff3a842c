"""Guards the recipes: each must reach a floor just under its recorded figure, or this exits 1.

    python benchmarks/quality.py

The sets are small, and are those where a recipe's own parts matter most: with random vectors in
place of the encoder's, `good` falls through all of its floors.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from data import DataSet
from measuring import TEXTCNN


@dataclass(frozen=True)
class Guard:
    data: DataSet
    quality: str
    floor: float  # test accuracy, %

    def __str__(self) -> str:
        return f"{self.quality} on {self.data.folder}/{self.data.train_split}"


GUARDS = [
    Guard(DataSet("trec"), "good", floor=90.6),
    Guard(DataSet("trec"), "fast", floor=87.5),
    Guard(DataSet("sst2"), "good", floor=82.5),
    Guard(DataSet("banking77_few", "train_10"), "good", floor=83.5),
]


def accuracy(guard: Guard) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.textcnn")
        train = [TEXTCNN, "train", guard.data.path("train"), "-o", model]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        done = subprocess.run(
            [*train, "--quality", guard.quality], env=one_thread, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(f"{guard}: training failed\n{done.stderr}")
        evaluate = [TEXTCNN, "evaluate", guard.data.path("test"), "-m", model, "--json"]
        figures = json.loads(subprocess.check_output(evaluate, stderr=subprocess.DEVNULL))
    return 100 * figures["accuracy"]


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
