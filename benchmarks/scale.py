"""Many labels and many rows, beside fastText and Omikuji. Times are CPU seconds.

OMP_NUM_THREADS=1 python benchmarks scale [PART...]
"""

import json
import os
import random
import runpy
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from typing import Any

from support.data import SETS, DataSet
from support.measuring import MODELS, TEXTCNN, process, run_parts, trained

import textcnn

CATALOGUE, LANGID = DataSet("catalogue"), DataSet("langid")
ROUNDS = 5


def costs(*command: object) -> dict[str, int]:
    before = os.times()
    _, peak = process(*command)
    after = os.times()
    return {"cpu_seconds": round(sum(after[2:4]) - sum(before[2:4])), "peak_mb": peak}


def train(data: Path, model: Path, quality: str) -> dict[str, float]:
    MODELS.mkdir(parents=True, exist_ok=True)
    spent = costs(TEXTCNN, "train", data, "--quality", quality, "-o", model, "--force")
    return spent | {"file_mb": round(model.stat().st_size / 1e6, 1)}


def figures_of(model: Path, data: Path) -> dict[str, Any]:
    evaluate = [TEXTCNN, "evaluate", data, "-m", model, "--json"]
    return json.loads(subprocess.check_output(evaluate, stderr=subprocess.DEVNULL))


def precisions(best_five: list[list[str]]) -> dict[str, float]:
    pairs = list(zip(best_five, CATALOGUE.read("test")[1], strict=True))
    return {
        f"precision_at_{k}": round(
            100 * mean(len({*best[:k]} & {*true}) / k for best, true in pairs), 1
        )
        for k in (1, 5)
    }


def catalogue(quality: str) -> dict[str, Any]:
    spent = train(CATALOGUE.path("train"), model := trained("catalogue", quality), quality)
    labels, _ = textcnn.load(model).top_k(CATALOGUE.read("test")[0], 5)
    figures = figures_of(model, CATALOGUE.path("test"))
    return precisions(labels.tolist()) | {"micro_f1": round(100 * figures["micro_f1"], 1)} | spent


def peer(name: str) -> tuple[Any, dict[str, int]]:
    """Return its answers for the test rows, and the costs of its whole process."""
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers.json")
        spent = costs(sys.executable, Path(__file__).parent, "scale", "peer", name, answers)
        return json.loads(answers.read_text()), spent


def catalogue_peer(name: str) -> dict[str, Any]:
    best_five, spent = peer(name)
    return precisions(best_five) | spent


def catalogue_speed() -> dict[str, float]:
    """The best five, as multiples of fastText's speed on texts that were split beforehand."""
    import fasttext
    from support.peers import prepared
    from support.scale_peers import FASTTEXT_HS

    texts = CATALOGUE.read("test")[0]
    contenders = {
        "ours": (partial(textcnn.load(trained("catalogue", "fast")).top_k, k=5), texts),
        "fasttext": (partial(fasttext.load_model(str(FASTTEXT_HS)).predict, k=5), prepared(texts)),
    }
    spent = defaultdict(list)
    for _ in range(ROUNDS):
        for size in (1000, 1):
            for name, (predict, given) in contenders.items():
                started = time.process_time()
                for start in range(0, len(given), size):
                    predict(given[start : start + size])
                spent[name, size].append((time.process_time() - started) / len(given))
    each = {key: median(times) for key, times in spent.items()}
    ratios = {f"{size} a call": each["fasttext", size] / each["ours", size] for size in (1000, 1)}
    microseconds = {f"{name}, {size} a call, µs": 1e6 * each[name, size] for name, size in each}
    return {name: round(value, 2) for name, value in (ratios | microseconds).items()}


def langid() -> dict[str, Any]:
    spent = train(LANGID.path("train"), model := trained("langid", "fast"), "fast")
    splits = ("test", "test_pairs")
    return {
        each: round(100 * figures_of(model, LANGID.path(each))["accuracy"], 1) for each in splits
    } | spent


def langid_fasttext() -> dict[str, Any]:
    answers, spent = peer("fasttext_subwords")
    right = {
        split: [a == b for a, b in zip(given, LANGID.read(split)[1], strict=True)]
        for split, given in answers.items()
    }
    return {split: round(100 * mean(each), 1) for split, each in right.items()} | spent


def ten_million() -> dict[str, Any]:
    """Each row is one of `banking77`'s, less a word, and with a word of another row put in."""
    data, chance, figures = SETS["banking77"], random.Random(0), {}
    rows = [(text.split(), label) for text, label in zip(*data.read("train"), strict=True)]
    for count in (10**6, 10**7):
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "rows.jsonl")).open("w") as file:
                for words, label in islice(cycle(rows), count):
                    varied = words.copy()
                    del varied[chance.randrange(len(varied))]
                    stray = chance.choice(chance.choice(rows)[0])
                    varied.insert(chance.randrange(len(words)), stray)
                    print(json.dumps({"text": " ".join(varied), "label": label}), file=file)
            spent = train(path, model := Path(folder, "model.textcnn"), "fast")
            accuracy = figures_of(model, data.path("test"))["accuracy"]
            evaluating = costs(TEXTCNN, "evaluate", path, "-m", model)
        figures[f"{count:,} rows"] = {
            "accuracy": round(100 * accuracy, 1),
            "evaluate": evaluating,
        } | spent
    return figures


if __name__ == "__main__" and sys.argv[1:2] == ["peer"]:
    del sys.argv[1]
    runpy.run_module("support.scale_peers", run_name="__main__")
elif __name__ == "__main__":
    parts = {f"catalogue_{each}": partial(catalogue, each) for each in ("fast", "good")}
    parts |= {
        f"catalogue_{each}": partial(catalogue_peer, each) for each in ("omikuji", "fasttext_hs")
    }
    others = (catalogue_speed, langid, langid_fasttext, ten_million)
    run_parts("scale", parts | {part.__name__: part for part in others})
