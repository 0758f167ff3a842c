"""Test accuracy of every quality, recipe and peer, one resumable cell at a time.

    python benchmarks accuracy run --sets trec mr --contenders fast good fasttext svm
    python benchmarks accuracy table

Each cell is a line of results/accuracy.jsonl; delete the line to measure it again.
"""

import argparse
import json
import math
import subprocess
from collections import defaultdict
from statistics import mean
from typing import Any

from support.data import SETS, DataSet
from support.measuring import MODELS, RESULTS, TEXTCNN, commit, trained
from support.training import measured_training

CELLS = RESULTS / "accuracy.jsonl"
QUALITIES = ["fast", "good", "best"]
PEERS = ["fasttext", "fasttext-usual", "svm"]


def finished() -> list[dict[str, Any]]:
    lines = CELLS.read_text().splitlines() if CELLS.exists() else []
    return [json.loads(line) for line in lines]


def our_cell(name: str, data: DataSet, recipe: str, seed: int, vectors: str) -> dict[str, Any]:
    MODELS.mkdir(parents=True, exist_ok=True)
    model = trained(name, recipe, seed)
    train = [str(data.path("train")), "--seed", str(seed)]
    train += ["--quality" if recipe in QUALITIES else "--recipe", recipe, "--resume"]
    if data.path("dev").exists():
        train += ["--valid", str(data.path("dev"))]
    if recipe.startswith("kim-") and recipe != "kim-rand":
        train += ["--vectors", vectors]
    cost = measured_training(train, model, data.read("test"))
    evaluate = [TEXTCNN, "evaluate", str(data.path("test")), "-m", str(model), "--json"]
    if recipe == "zero-to-hero":
        evaluate += ["--max-tokens", "128"]
    figures = json.loads(subprocess.check_output(evaluate))
    return {"score": figures[data.figure], "calibration_error": figures["calibration_error"]} | cost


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
    print(f"| trained on | {' | '.join(columns)} | `good`'s teachers | standard error |")
    print("|---" * 9 + "|")
    for name in SETS:
        row = [cells[name, contender] for contender in PEERS + QUALITIES]
        if not any(row):
            continue
        means = [f"{100 * mean(c['score'] for c in each):.1f}" if each else "" for each in row]
        last = next(each for each in reversed(row) if each)[0]
        error = 100 * math.sqrt(last["score"] * (1 - last["score"]) / last["test_rows"])
        spread = f"{error:.1f}" if SETS[name].figure == "accuracy" else ""
        taught = [cell["teacher"] for cell in cells[name, "good"] if cell.get("teacher")]
        teachers = f"{100 * mean(taught):.1f}" if taught else ""
        print(f"| `{name}` | {' | '.join(means)} | {teachers} | {spread} |")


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
