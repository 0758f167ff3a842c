"""What training costs as a whole process, and what its models take to load.

python benchmarks/training_cost.py [fast_imdb loading]
"""

import json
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
    run_parts("training_cost", {part.__name__: part for part in (fast_imdb, loading)})
