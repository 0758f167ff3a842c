"""What training costs as a whole process, how that grows, and what its models take to load.

python benchmarks/training_cost.py [fast_imdb tenfold loading]
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from data import SETS
from measuring import MODELS, TEXTCNN, process, run_parts


def fast_imdb() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        model, imdb = Path(folder, "imdb.textcnn"), SETS["imdb"]
        seconds, peak = process(
            TEXTCNN, "train", imdb.path("train"), "-o", model, "--quality", "fast"
        )
        figures = subprocess.check_output(
            [TEXTCNN, "evaluate", imdb.path("test"), "-m", model, "--json"]
        )
    return {"seconds": round(seconds), "peak_mb": peak, "accuracy": json.loads(figures)["accuracy"]}


def tenfold() -> dict[str, Any]:
    """One epoch of `fast` on IMDB, and on ten copies, each with its sentences in another order."""
    chance, figures = random.Random(0), {}
    reviews = list(zip(*SETS["imdb"].read("train"), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        rows, recipe = Path(folder, "rows.jsonl"), Path(folder, "recipe.toml")
        fast = subprocess.check_output([TEXTCNN, "recipe", "fast"], text=True)
        recipe.write_text(re.sub(r"(?m)^epochs = \d+", "epochs = 1", fast))
        for copies in (1, 10):
            with rows.open("w") as file:
                for text, label in reviews * copies:
                    sentences = text.split(". ")
                    chance.shuffle(sentences)
                    print(json.dumps({"text": ". ".join(sentences), "label": label}), file=file)
            output = Path(folder, f"{copies}.textcnn")
            seconds, peak = process(TEXTCNN, "train", rows, "-o", output, "--recipe", recipe)
            figures[f"{copies * len(reviews):,} rows"] = {
                "seconds": round(seconds),
                "peak_mb": peak,
            }
    return figures


def memory_to_load(path: Path) -> tuple[int, int]:
    """Load a model and score a text in a new process; return its peak and resident MB."""
    code = (
        "import sys, textcnn; model = textcnn.load(sys.argv[1]); model.classify('a text');"
        "print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    kib = dict(re.findall(r"(Vm\w+):\s+(\d+)", status))
    return round(int(kib["VmHWM"]) * 1024 / 1e6), round(int(kib["VmRSS"]) * 1024 / 1e6)


def loading() -> dict[str, Any]:
    """The largest file and process, for each quality, among the models that accuracy.py left."""
    figures = {}
    for quality in ("fast", "good", "best"):
        paths = list(MODELS.glob(f"*-{quality}-*.textcnn"))
        peaks, residents = zip(*map(memory_to_load, paths), strict=True)
        figures[quality] = {
            "models": len(paths),
            "file_mb": round(max(path.stat().st_size for path in paths) / 1e6, 1),
            "peak_mb": max(peaks),
            "resident_mb": max(residents),
        }
    return figures


if __name__ == "__main__":
    run_parts("training_cost", {part.__name__: part for part in (fast_imdb, tenfold, loading)})
