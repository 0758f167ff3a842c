"""The C library and the languages on top of it, against Python.

    python benchmarks library [agreement start_up sizes speed]

It needs what the integration tests need, and uses the
`good` models that accuracy.py leaves.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from support.data import SETS
from support.measuring import MODELS, TEXTCNN, ensure_trained, process, run_parts

import textcnn

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
import languages  # noqa: E402
from node_package import compare_with_python, install_tarball  # noqa: E402
from project import SHIPPED, upgraded  # noqa: E402

SCRATCH = tempfile.TemporaryDirectory()
ROUNDS = 7


def folder(name: str) -> Path:
    (path := Path(SCRATCH.name, name)).mkdir(exist_ok=True)
    return path


@cache
def library() -> Path:
    return languages.make_library(folder("library"))


@cache
def drivers() -> dict[str, languages.Driver]:
    return {
        "C": languages.c_driver(folder("c"), library()),
        "Go": languages.go_driver(folder("go")),
        "Java": languages.java_driver(folder("java")),
    }


def in_format_3(path: Path) -> Path:
    (copy := folder("models") / path.name).write_bytes(upgraded(path))
    return copy


def in_sqlite(texts: list[str], statements: list[str]) -> list[str]:
    """Run statements on a table `rows` of the texts, in SQLite's shell; return what it prints."""
    (path := folder("sqlite") / "rows.db").unlink(missing_ok=True)
    with sqlite3.connect(path) as database:
        database.execute("CREATE TABLE rows(text)")
        database.executemany("INSERT INTO rows VALUES (?)", zip(texts))
    script = "\n".join([f".load {library()}/lib/textcnn_sqlite", *statements])
    return subprocess.check_output(["sqlite3", "-bail", path], input=script, text=True).splitlines()


def sqlite_agreement(path: Path, texts: list[str]) -> tuple[int, float]:
    """It gives one label's score a call, so the first label's is compared."""
    model = textcnn.load(path)
    calls = f"textcnn_label('{path}', text), textcnn_score('{path}', text, '{model.classes_[0]}')"
    rows = map(json.loads, in_sqlite(texts, [f"SELECT json_array({calls}) FROM rows;"]))
    labels, scores = zip(*rows, strict=True)
    expected = [each.label for each in model.classify(texts)]
    if model._engine.manifest.task.name == "multi-label":
        labels, expected = map(json.loads, labels), [each.labels for each in model.classify(texts)]
    other_labels = sum(ours != theirs for ours, theirs in zip(labels, expected, strict=True))
    return other_labels, float(np.abs(scores - model.predict_proba(texts)[:, 0]).max())


def agreement() -> dict[str, Any]:
    """Each set's test texts go through its own model or, where there is none, the shipped one."""
    install_tarball(folder("node"))
    found, count, own_models = defaultdict(list), 0, 0
    for name, data in SETS.items():
        own = sorted(MODELS.glob(f"{name}-[fg]*-0.textcnn"))
        path, texts = in_format_3(own[-1]) if own else SHIPPED, data.read("test")[0]
        model, count, own_models = textcnn.load(path), count + len(texts), own_models + bool(own)
        position = {label: at for at, label in enumerate(model.classes_.tolist())}
        labels = [list(map(position.get, each.labels)) for each in model.classify(texts)]
        for language, driver in drivers().items():
            rows = driver.answers(path, texts, "score")
            other = sum(row["labels"] != ours for row, ours in zip(rows, labels, strict=True))
            scores = np.array([row["scores"] for row in rows], np.float32)
            found[language].append(
                (other, float(np.abs(scores - model.predict_proba(texts)).max()))
            )
        found["SQLite"].append(sqlite_agreement(path, texts))
        in_node = compare_with_python(folder("node"), path, texts)
        found["JavaScript"].append((in_node["other_labels"], in_node["max_difference"]))
    return {"texts": count, "sets": len(SETS), "own_models": own_models} | {
        language: {
            "other_labels": sum(n for n, _ in pairs),
            "max_difference": max(d for _, d in pairs),
        }
        for language, pairs in found.items()
    }


def start_up() -> dict[str, Any]:
    program, text = folder("example") / "classify", "Not bad at all."
    source = [ROOT / "examples/classify.c", f"-I{library()}/include"]
    subprocess.run(["cc", *source, library() / "lib/libtextcnn.a", "-o", program], check=True)
    runs = [
        (process(program, SHIPPED, text), process(TEXTCNN, "predict", text))
        for _ in range(3 * ROUNDS)
    ]
    ours, in_python = (median(run[side][0] for run in runs) for side in (0, 1))
    return {
        "seconds": round(ours, 3),
        "ratio": round(ours / in_python, 3),
        "peak_mb": runs[0][0][1],
    }


def sizes() -> dict[str, Any]:
    stripped = folder("example") / "stripped.so"
    subprocess.run(["strip", library() / "lib/libtextcnn.so", "-o", stripped], check=True)
    subprocess.run([ROOT / "runtime/java/build-jar", folder("jar")], check=True)
    files = {"library": stripped, "jar": folder("jar") / "textcnn.jar", "model": SHIPPED}
    return {f"{name}_kb": round(path.stat().st_size / 1000) for name, path in files.items()}


def speed() -> dict[str, float]:
    """Each warms up on `imdb`'s 25,000 training texts, and is timed on as many test texts."""
    path = in_format_3(ensure_trained("imdb", SETS["imdb"]))
    texts = SETS["imdb"].read("train")[0] + SETS["imdb"].read("test")[0]
    half = len(texts) // 2

    def in_python() -> float:
        predict = textcnn.load(path).predict_proba
        predict(texts[:half])
        started = time.perf_counter()
        for start in range(half, len(texts), 1000):
            predict(texts[start : start + 1000])
        return time.perf_counter() - started

    query = f"SELECT count(textcnn_label('{path}', text)) FROM rows WHERE rowid"
    spent = defaultdict(list)
    for _ in range(ROUNDS):
        spent["Python"].append(in_python())
        for language in ("Go", "Java"):
            spent[language].append(float(drivers()[language].run(path, texts, "time").stdout))
        *_, timing = in_sqlite(texts, [f"{query} <= {half};", ".timer on", f"{query} > {half};"])
        spent["SQLite"].append(float(timing.split()[3]))
    python = median(spent.pop("Python"))
    return {language: round(python / median(times), 2) for language, times in spent.items()}


if __name__ == "__main__":
    run_parts("library", {part.__name__: part for part in (agreement, start_up, sizes, speed)})
