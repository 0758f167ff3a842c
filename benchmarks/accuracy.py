"""Test accuracy of every quality, recipe and peer, one resumable cell at a time.

    python benchmarks accuracy run --sets trec mr --contenders fast good fasttext svm
    python benchmarks accuracy table

Each cell is a line of results/accuracy.jsonl; delete the line to measure it again.
"""

import argparse
import json
import math
import operator
import os
import subprocess
import time
from collections import defaultdict
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import mean
from typing import Any
from unittest import mock

from support.data import SETS, DataSet
from support.measuring import MODELS, RESULTS, TEXTCNN, commit, forked, trained

CELLS = RESULTS / "accuracy.jsonl"
QUALITIES = ["fast", "good", "best"]
PEERS = ["fasttext", "fasttext-usual", "svm"]


def finished() -> list[dict[str, Any]]:
    lines = CELLS.read_text().splitlines() if CELLS.exists() else []
    return [json.loads(line) for line in lines]


def teacher_judged(data: DataSet, result: Path) -> AbstractContextManager[Any]:
    """Have the fine-tuned teacher of `best` take the test too, and write down its accuracy."""
    from textcnn_training.teachers.roster import Roster

    tuned_vectors, (texts, truth) = Roster.tuned_vectors, data.read("test")

    def judge_too(roster: Any, fold: Any) -> Any:
        vectors, corpus = tuned_vectors(roster, fold), roster.corpus
        if vectors is not None and data.figure == "accuracy":
            [teacher] = [each for each in roster.teachers(fold) if "fine-tuned" in each.name]
            best = teacher.logits(corpus.encode(texts)).argmax(dim=1)
            result.write_text(
                str(mean(map(operator.eq, [corpus.labels[at] for at in best], truth)))
            )
        return vectors

    return mock.patch.object(Roster, "tuned_vectors", judge_too)


def our_cell(name: str, data: DataSet, recipe: str, seed: int, vectors: str) -> dict[str, Any]:
    MODELS.mkdir(parents=True, exist_ok=True)
    model = trained(name, recipe, seed)
    train = ["train", str(data.path("train")), "-o", str(model), "--seed", str(seed)]
    train += ["--quality" if recipe in QUALITIES else "--recipe", recipe, "--force", "--resume"]
    if data.path("dev").exists():
        train += ["--valid", str(data.path("dev"))]
    if recipe.startswith("kim-") and recipe != "kim-rand":
        train += ["--vectors", vectors]
    started, teacher_file = time.perf_counter(), model.with_suffix(".teacher")
    with teacher_judged(data, teacher_file):
        _, status, usage = os.wait4(forked(train), 0)
    seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"training failed: {name}, {recipe}")
    evaluate = [TEXTCNN, "evaluate", str(data.path("test")), "-m", str(model), "--json"]
    if recipe == "zero-to-hero":
        evaluate += ["--max-tokens", "128"]
    figures = json.loads(subprocess.check_output(evaluate))
    return {
        "score": figures[data.figure],
        "teacher": float(teacher_file.read_text()) if teacher_file.exists() else None,
        "calibration_error": figures["calibration_error"],
        "seconds": round(seconds),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime),
        "threads": int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1)),
        "peak_mb": usage.ru_maxrss // 1024,
        "file_mb": round(model.stat().st_size / 1e6, 1),
    }


def peer_cell(name: str, peer: str) -> dict[str, Any]:
    from support import fasttext_peer, peers

    data = SETS[name]
    if peer == "fasttext-usual":
        return fasttext_peer.usual_cell(data)
    if peer == "fasttext":
        ours = [cell for cell in finished() if (cell["set"], cell["contender"]) == (name, "good")]
        if not ours:
            raise SystemExit(f"{name}: measure `good` first, whose CPU time fastText gets.")
        return fasttext_peer.autotuned_cell(
            data, cpu_seconds=mean(cell["cpu_seconds"] for cell in ours)
        )
    return peers.naive_bayes_cell(data) if name == "languages" else peers.svm_cell(data)


def run(sets: list[str], contenders: list[str], most_seeds: int, vectors: str) -> None:
    for name in sets:
        data = SETS[name]
        for contender in contenders:
            if contender == "fasttext-usual" and data.figure != "accuracy":
                continue
            for seed in range(most_seeds if contender in ("fast", "good") else 1):
                key = {"set": name, "contender": contender, "seed": seed}
                if any(key.items() <= cell.items() for cell in finished()):
                    continue
                cell = key | {"commit": commit()}
                if contender in PEERS:
                    cell |= peer_cell(name, contender)
                else:
                    cell |= our_cell(name, data, contender, seed, vectors)
                cell["test_rows"] = len(data.read("test")[0])
                with CELLS.open("a") as results:
                    results.write(json.dumps(cell) + "\n")
                print(cell, flush=True)


def table() -> None:
    cells = defaultdict(list)
    for cell in finished():
        cells[cell["set"], cell["contender"]].append(cell)
    columns = [
        "fastText, autotuned",
        "fastText, usual",
        "TF-IDF + SVM",
        "`fast`",
        "`good`",
        "`best`",
    ]
    print(f"| trained on | {' | '.join(columns)} | standard error |")
    print("|---" * 8 + "|")
    for name in SETS:
        row = [cells[name, contender] for contender in PEERS + QUALITIES]
        if not any(row):
            continue
        means = [f"{100 * mean(c['score'] for c in each):.1f}" if each else "" for each in row]
        last = next(each for each in reversed(row) if each)[0]
        error = 100 * math.sqrt(last["score"] * (1 - last["score"]) / last["test_rows"])
        spread = f"{error:.1f}" if SETS[name].figure == "accuracy" else ""
        print(f"| `{name}` | {' | '.join(means)} | {spread} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "table"])
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--contenders", nargs="+", default=QUALITIES + PEERS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--vectors", default="", help="word vectors for the Kim recipes")
    arguments = parser.parse_args()
    if arguments.action == "run":
        run(arguments.sets, arguments.contenders, arguments.seeds, arguments.vectors)
    else:
        table()
