"""Where models and results are, and timing a whole process."""

import json
import os
import resource
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from support.data import DataSet

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "benchmarks" / "results"
MODELS = Path(os.environ.get("TEXTCNN_MODELS", ROOT / "build" / "models"))
TEXTCNN = str(Path(sys.executable).with_name("textcnn"))


def commit() -> str:
    """Return the commit that is measured, with a + if the product's files differ from it."""
    git = ["git", "-C", str(ROOT)]
    head = subprocess.check_output([*git, "rev-parse", "--short=7", "HEAD"], text=True).strip()
    product = ["runtime", "training", "export", "labelling"]
    return head + "+" * subprocess.run([*git, "diff", "--quiet", "HEAD", "--", *product]).returncode


def trained(name: str, recipe: str = "good", seed: int = 0) -> Path:
    """Return where accuracy.py leaves a model."""
    return MODELS / f"{name}-{recipe}-{seed}.textcnn"


def ensure_trained(name: str, data: DataSet) -> Path:
    """Return a set's `good` model, and train it first if no seed's is there."""
    path = min(MODELS.glob(f"{name}-good-*.textcnn"), default=trained(name))
    if not path.exists():
        MODELS.mkdir(parents=True, exist_ok=True)
        subprocess.run([TEXTCNN, "train", data.path("train"), "-o", path, "--force"], check=True)
    return path


def forked(arguments: list[str]) -> int:
    """Run a command in a child of this process, so that the libraries are imported only once."""
    import onnxscript.optimizer  # noqa: F401
    import torch._dynamo  # noqa: F401
    from transformers import BertModel  # noqa: F401

    import textcnn_export.estimator  # noqa: F401
    from textcnn.cli.main import main

    if pid := os.fork():
        return pid
    try:
        main(arguments)
    except SystemExit as stop:
        sys.stdout.flush()
        os._exit(int(stop.code or 0))
    finally:
        traceback.print_exc()
        os._exit(1)


def process(*command: object) -> tuple[float, int]:
    """Run a command; return its seconds, and the peak memory in MB of its largest process."""
    started = time.perf_counter()
    # Through GNU time, because a child forked from here would inherit this process's peak.
    timed = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - started, round(int(done.stderr.split()[-1]) * 1024 / 1e6)


def cpu_seconds(*command: object) -> float:
    """Run a command; return its processor time, which other work on the machine disturbs less."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_rows(path: Path, rows: list[dict[str, Any]]) -> str:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def run_parts(name: str, parts: dict[str, Any]) -> None:
    """Run the parts named on the command line, or all, and keep each one's figures."""
    path = RESULTS / f"{name}.json"
    for part in sys.argv[1:] or parts:
        figures = {"commit": commit()} | parts[part]()
        print(part, json.dumps(figures), flush=True)
        kept = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(kept | {part: figures}, indent=1) + "\n")
