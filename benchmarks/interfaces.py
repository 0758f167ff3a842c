"""Every feature through every interface, in multiples of `predict_proba` on the same texts.

    python benchmarks interfaces [python commands server table]
    python benchmarks interfaces show

All are CPU times with the shipped model. Short texts are `clinc150`'s, and long ones `ohsumed`'s.
A command's start-up counts.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pandas
from support.data import SETS
from support.measuring import RESULTS, TEXTCNN, cpu_seconds, run_parts

import textcnn
import textcnn.fasttext

SCRATCH = tempfile.TemporaryDirectory()
FOLDER, MODEL, ROUNDS = Path(SCRATCH.name), textcnn.load(), 3
TEXTS = {"short": SETS["clinc150"].read("train")[0], "long": SETS["ohsumed"].read("test")[0]}
ROWS = {"short": 1_000_000, "long": 75_000}


def least_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(ROUNDS))


def in_calls(method: Callable[[list[str]], object], texts: list[str], size: int) -> float:
    """Return the seconds a text."""
    calls = [texts[start : start + size] for start in range(0, len(texts), size)]
    return least_seconds(lambda: list(map(method, calls))) / len(texts)


def baseline(length: str) -> float:
    return in_calls(MODEL.predict_proba, TEXTS[length], 1000)


def python() -> dict[str, Any]:
    methods = {
        "predict_proba": MODEL.predict_proba,
        "predict": MODEL.predict,
        "classify": MODEL.classify,
        "top_k": lambda texts: MODEL.top_k(texts, 1),
        "fastText's predict": textcnn.fasttext.load_model("sentiment").predict,
        "explain, with phrases": lambda texts: [each.phrases() for each in MODEL.explain(texts)],
        "explain, with spans": lambda texts: [each.spans for each in MODEL.explain(texts)],
        "evaluate": lambda texts: MODEL.evaluate(texts, ["positive"] * len(texts)),
    }
    figures = {}
    for name, method in methods.items():
        is_slow = name.startswith(("explain", "evaluate"))
        for size, calls in ((1000, "1,000 a call"), (1, "one a call")):
            figures[f"{name}, {calls}"] = {
                length: round(
                    in_calls(method, texts[: 1000 if is_slow else None], size) / baseline(length), 1
                )
                for length, texts in TEXTS.items()
            }
    return figures


def written(length: str, rows: int, format: str, *, labelled: bool = True) -> Path:
    path = FOLDER / f"{length}-{rows}-{labelled}.{format}"
    if not path.exists():
        # Each text is different, as Parquet would otherwise store it once.
        texts = [f"{text} {at}" for at, text in enumerate(islice(cycle(TEXTS[length]), rows))]
        frame = pandas.DataFrame(
            {"id": range(rows), "text": texts}
            | ({"label": MODEL.predict(texts)} if labelled else {})
        )
        writers = {
            "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
            "csv": lambda: frame.to_csv(path, index=False),
            "parquet": lambda: frame.to_parquet(path),
        }
        writers[format]()
    return path


def commands() -> dict[str, Any]:
    def score(format: str, *flags: object) -> list[object]:
        return ["score", "-o", FOLDER / f"out.{format}", "--force", "--workers", 1, *flags]

    cases = {
        "score, JSON Lines": ("jsonl", score("jsonl")),
        "score, CSV": ("csv", score("csv")),
        "score, Parquet": ("parquet", score("parquet")),
        "score --keep-unsure": ("jsonl", score("jsonl", "--keep-unsure", "--min-score", 0.8)),
        "score --explain": ("jsonl", score("jsonl", "--explain")),
        "evaluate": ("jsonl", ["evaluate"]),
        "threshold --agreement": (
            "jsonl",
            ["threshold", "--agreement", 0.95, "-o", FOLDER / "m.textcnn", "--force"],
        ),
        "evaluate --against, without labels": ("jsonl", ["evaluate", "--against", "sentiment"]),
    }
    figures = {name: {} for name in cases}
    for length, rows in ROWS.items():
        texts = pandas.read_parquet(written(length, rows, "parquet"))["text"].tolist()
        for name, (format, arguments) in cases.items():
            source = written(length, rows, format, labelled="without labels" not in name)
            seconds = cpu_seconds(TEXTCNN, *arguments, source)
            figures[name][length] = round(
                seconds / rows / in_calls(MODEL.predict_proba, texts[: rows // 5], 1000), 1
            )
    for name, (format, arguments) in cases.items():
        source = written("short", 100, format, labelled="without labels" not in name)
        figures[name]["100 rows, seconds"] = round(cpu_seconds(TEXTCNN, *arguments, source), 2)
    return figures


def server() -> dict[str, Any]:
    """The server's own CPU time."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from http_server import serving

    cases = {
        "one text a request": (1, 2000, {}),
        "100 a request": (100, 12_000, {}),
        "100 a request, with explain": (100, 2000, {"explain": True}),
    }
    figures = {name: {} for name in cases}
    with serving("sentiment") as process:

        def spent() -> float:
            threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
            return sum(int(each.read_text().split()[0]) for each in threads) / 1e9

        for name, (size, count, parameters) in cases.items():
            for length, texts in TEXTS.items():
                texts, started = texts[:count], spent()
                for at in range(0, len(texts), size):
                    body = {"inputs": texts[at : at + size], "parameters": parameters}
                    process.client.post("/", json=body).raise_for_status()
                figures[name][length] = round(
                    (spent() - started) / len(texts) / baseline(length), 1
                )
    return figures


def table() -> dict[str, Any]:
    """A DataFrame of two columns, against the column that joins them."""
    figures = {}
    for length, rows in ROWS.items():
        frame = pandas.DataFrame({"body": list(islice(cycle(TEXTS[length]), rows))})
        frame["subject"] = frame["body"].str[:20].where(frame.index % 10 > 0)
        engine = MODEL._engine
        model = textcnn.load(
            engine.file.written(replace(engine.manifest, text_columns=("subject", "body")))
        )
        joined = (frame["subject"] + "\n" + frame["body"]).fillna(frame["body"])
        seconds = [least_seconds(partial(model.predict_proba, each)) for each in (frame, joined)]
        figures[length] = round(seconds[0] / seconds[1], 2)
    return {"two columns, against their joined column": figures}


def show() -> None:
    print("| interface | feature | short texts | long texts | 100 rows, s |\n" + "|---" * 5 + "|")
    for interface, features in json.loads((RESULTS / "interfaces.json").read_text()).items():
        for feature, figures in list(features.items())[1:]:
            cells = [
                f"{figures[key]:g}" if key in figures else ""
                for key in (*TEXTS, "100 rows, seconds")
            ]
            print(f"| {interface} | {feature} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (python, table, commands, server)}
    show() if sys.argv[1:] == ["show"] else run_parts("interfaces", parts)
