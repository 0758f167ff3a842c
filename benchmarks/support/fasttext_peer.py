"""fastText, with the settings that its own autotune finds, or with usual ones."""

import math
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import fasttext
import numpy as np

from support.data import DataSet, Rows
from support.peers import f1_at_best_cuts, prepared, tuning_split

_SEARCHED = ("epoch", "lr", "dim", "wordNgrams", "minn", "maxn", "bucket")
_MOST_BYTES = 10 << 30  # autotune skips a trial that cannot get its memory
_BUSY_MACHINE = 1.2  # its budget is by the clock


def _tag(label: str) -> str:
    return "__label__" + label.replace(" ", "_")


def _written(rows: Rows, path: Path) -> str:
    tags = [" ".join(map(_tag, own if isinstance(own, list) else [own])) for own in rows[1]]
    lines = zip(tags, prepared(rows[0]), strict=True)
    path.write_text("".join(f"{tag} {text}\n" for tag, text in lines))
    return str(path)


def train(rows: Rows, *, valid: Rows | None = None, **settings: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        if valid:
            settings["autotuneValidationFile"] = _written(valid, Path(folder, "valid.txt"))
        path = _written(rows, Path(folder, "train.txt"))
        # In 0.9.3, fewer than 11 threads leave some weights uninitialised.
        return fasttext.train_supervised(path, thread=12, verbose=0, **settings)


def train_usual(rows: Rows, *, epochs: int, rate: float = 0.5) -> Any:
    """Word pairs and 100 dimensions, with no subwords: the settings that speed is judged on."""
    return train(rows, wordNgrams=2, dim=100, epoch=epochs, lr=rate)


def accuracy(model: Any, rows: Rows) -> float:
    predicted, _ = model.predict(prepared(rows[0]))
    return float(np.mean([p[:1] == [_tag(y)] for p, y in zip(predicted, rows[1], strict=True)]))


def _scores_and_truth(model: Any, rows: Rows) -> list[Any]:
    column = {tag: at for at, tag in enumerate(model.labels)}
    scores, truth = np.zeros((2, len(column), len(rows[0])))
    for row, (tags, own) in enumerate(zip(*model.predict(prepared(rows[0]), k=-1), strict=True)):
        scores[[column[tag] for tag in tags], row] = own
        truth[[column[tag] for tag in map(_tag, rows[1][row]) if tag in column], row] = 1
    return [scores, truth]


def usual_cell(data: DataSet) -> dict[str, Any]:
    """A short search can end below the usual settings. Validation rows choose epochs and rate."""
    rows, valid = tuning_split(data)
    is_small = sum(map(len, rows[0])) < 10_000_000
    grid = [(5, 0.5), (25, 0.5), (50, 1.0)] if is_small else [(5, 0.5), (10, 0.5)]
    epochs, rate = max(
        grid, key=lambda at: accuracy(train_usual(rows, epochs=at[0], rate=at[1]), valid)
    )
    model = train_usual(data.read("train"), epochs=epochs, rate=rate)
    return {"score": accuracy(model, data.read("test")), "epochs_and_rate": [epochs, rate]}


def autotuned_cell(data: DataSet, *, cpu_seconds: float) -> dict[str, Any]:
    with ProcessPoolExecutor(1, get_context("fork")) as process:  # which takes its limits with it
        return process.submit(_tuned_and_tested, data, cpu_seconds).result()


def _tuned_and_tested(data: DataSet, cpu_seconds: float) -> dict[str, Any]:
    """On one core, so that seconds by the clock are CPU seconds."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    rows, valid = tuning_split(data)
    fixed = {} if data.figure == "accuracy" else {"loss": "ova"}
    started, seconds = time.process_time(), math.ceil(cpu_seconds * _BUSY_MACHINE)
    model = train(rows, valid=valid, autotuneDuration=seconds, **fixed)
    spent = round(time.process_time() - started)
    settings = {name: getattr(model.f.getArgs(), name) for name in _SEARCHED}
    if fixed:
        tables = _scores_and_truth(model, valid) + _scores_and_truth(model, data.read("test"))
        cuts = np.geomspace(0.002, 0.9, 31)
        score = f1_at_best_cuts(tables, cuts, is_micro=data.figure == "micro_f1")
    else:
        if not data.path("dev").exists():  # the validation rows join the others
            del model
            model = train(data.read("train"), **settings)
        score = accuracy(model, data.read("test"))
    return {"score": score, "settings": settings, "cpu_seconds": spent}
