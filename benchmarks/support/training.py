"""Running `textcnn train`, and having its teachers take the test too."""

import json
import os
import random
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from support.data import Rows
from support.measuring import forked

_MOST_CHARACTERS = 400_000  # of test texts, for the teachers


def measured_training(arguments: list[str], model: Path, test: Rows) -> dict[str, Any]:
    """The teachers' figure is that of their last blend. The time that it takes does not count."""
    from scipy.stats import spearmanr

    from textcnn_training.teachers.teaching import Teaching

    rows = random.Random(0).sample(list(zip(*test, strict=True)), len(test[0]))
    count = np.searchsorted(np.cumsum([len(text) for text, _ in rows]), _MOST_CHARACTERS)
    texts, truth = map(list, zip(*rows[:count], strict=True))
    transfer_rows, note = Teaching._transfer_rows, model.with_suffix(".teacher")
    note.write_text(json.dumps({"teacher": None, "seconds": 0}))

    def judging_too(teaching: Any, fold: Any, teachers: Any, blend: Any) -> Any:
        corpus, started = teaching._corpus, time.process_time()
        if not isinstance(truth[0], list):
            logits = blend.logits(teachers, corpus.encode(texts)).numpy()
            figure = np.mean(np.array(corpus.labels, object)[logits.argmax(axis=1)] == truth)
            if corpus.objective.task.name == "numeric":
                figure = spearmanr(logits[:, 0], truth).statistic
            seconds = json.loads(note.read_text())["seconds"] + time.process_time() - started
            note.write_text(json.dumps({"teacher": float(figure), "seconds": seconds}))
        return transfer_rows(teaching, fold, teachers, blend)

    with mock.patch.object(Teaching, "_transfer_rows", judging_too):
        _, status, usage = os.wait4(forked(["train", *arguments, "-o", str(model), "--force"]), 0)
    if status:
        raise SystemExit(f"training failed: {model.stem}")
    noted = json.loads(note.read_text())
    return {
        "teacher": noted["teacher"],
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime - noted["seconds"]),
        "threads": int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1)),
        "peak_mb": usage.ru_maxrss // 1024,
        "file_mb": round(model.stat().st_size / 1e6, 1),
    }
