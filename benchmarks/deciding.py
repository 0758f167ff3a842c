"""One label's threshold, the audit, choosing rows to label, the top tenth, and several models.

python benchmarks deciding [threshold audit least_sure keep_top three_models]
"""

import json
import random
import subprocess
import tempfile
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from support.data import DataSet
from support.measuring import (
    MODELS,
    TEXTCNN,
    cpu_seconds,
    ensure_trained,
    process,
    run_parts,
    write_rows,
)

import textcnn
from textcnn.cli.main import main


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def rows_of(data: DataSet, split: str) -> list[dict[str, Any]]:
    return [{"text": text, "label": label} for text, label in zip(*data.read(split), strict=True)]


def trained_once(name: str, *arguments: object) -> Path:
    if not (path := MODELS / f"{name}.textcnn").exists():
        MODELS.mkdir(parents=True, exist_ok=True)
        process(TEXTCNN, "train", *arguments, "-o", path, "--force")
    return path


def threshold() -> dict[str, Any]:
    data = DataSet("wisesight")
    model = trained_once("wisesight-fast-0", data.path("train"), "--quality", "fast")
    rows, recalls = rows_of(data, "test"), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(20):
            random.Random(seed).shuffle(rows)
            half, tuned = (
                write_rows(Path(folder, "half.jsonl"), rows[::2]),
                f"{folder}/{seed}.textcnn",
            )
            flags = ["-m", str(model), "--label", "positive", "--recall", "0.85", "-o", tuned]
            main(["threshold", half, *flags], standalone_mode=False)
            positives = [row["text"] for row in rows[1::2] if row["label"] == "positive"]
            recalls.append(float(np.mean(textcnn.load(tuned).predict(positives) == "positive")))
    return {"mean_recall": mean(recalls), "lowest": min(recalls), "highest": max(recalls)}


def audit_of(name: str) -> dict[str, Any]:
    rows, chance = rows_of(DataSet(name), "train"), random.Random(0)
    labels = sorted({row["label"] for row in rows})
    changed = chance.sample(range(len(rows)), len(rows) // 20)
    for at in changed:
        rows[at]["label"] = chance.choice([each for each in labels if each != rows[at]["label"]])
    with tempfile.TemporaryDirectory() as folder:
        noisy, output = write_rows(Path(folder, "noisy.jsonl"), rows), Path(folder, "out.jsonl")
        auditing = cpu_seconds(TEXTCNN, "audit", noisy, "-o", output)
        training = cpu_seconds(
            TEXTCNN, "train", noisy, "--quality", "fast", "-o", f"{folder}/m.textcnn"
        )
        suspects = [row["line"] - 1 for row in read_rows(output)]
    found = len(set(suspects[: len(changed)]) & set(changed)) / len(changed)
    return {"found": found, "suspects": len(suspects), "time_against_fast": auditing / training}


def audit() -> dict[str, Any]:
    return {name: audit_of(name) for name in ("banking77", "imdb")}


def least_sure() -> dict[str, Any]:
    few = DataSet("banking77_few", "train_5")
    first = trained_once("banking77_few-5-0", few.path("train"))
    known = set(few.read("train")[0])
    pool = [row for row in rows_of(DataSet("banking77"), "train") if row["text"] not in known]
    accuracies = {}
    with tempfile.TemporaryDirectory() as folder:
        chosen, pool_file = (
            Path(folder, "chosen.jsonl"),
            write_rows(Path(folder, "pool.jsonl"), pool),
        )
        process(TEXTCNN, "score", pool_file, "-m", first, "--least-sure", 385, "-o", chosen)
        drawn = write_rows(Path(folder, "drawn.jsonl"), random.Random(0).sample(pool, 385))
        for way, more in {"least_sure": chosen, "random": drawn}.items():
            model = f"{folder}/{way}.textcnn"
            process(TEXTCNN, "train", few.path("train"), more, "-o", model)
            evaluate = [TEXTCNN, "evaluate", few.path("test"), "-m", model, "--json"]
            accuracies[way] = json.loads(subprocess.check_output(evaluate))["accuracy"]
    return accuracies


def write_shards(folder: Path, rows: int) -> list[str]:
    """Return the texts: pairs of short ones, so that few are equal."""
    short, chance = DataSet("sst2", "train_phrases").read("train")[0], random.Random(0)
    texts = [" ".join(chance.sample(short, 2)) for _ in range(rows)]
    folder.mkdir()
    for start in range(0, rows, rows // 10):
        part = [{"id": at, "text": texts[at]} for at in range(start, start + rows // 10)]
        write_rows(folder / f"{start:08}.jsonl", part)
    return texts


def keep_top() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        texts = write_shards(folder / "in", 1_000_000)
        plain = [TEXTCNN, "score", folder / "in", "--workers", 1, "--force", "-o"]
        top = [*plain, f"{folder}/top/", "--keep", "positive", "--keep-top", "10%"]
        ratios = [cpu_seconds(*top) / cpu_seconds(*plain, f"{folder}/all/") for _ in range(3)]
        kept = [row["id"] for shard in sorted(folder.glob("top/*")) for row in read_rows(shard)]
        _, peak = process(*top)
    scores = textcnn.load().predict_proba(texts)[:, 1]
    by_sorting = np.sort(np.argsort(-scores, kind="stable")[: len(texts) // 10]).tolist()
    return {"same_rows": kept == by_sorting, "time_against_plain": median(ratios), "peak_mb": peak}


def three_models() -> dict[str, Any]:
    models = [ensure_trained(name, DataSet(name)) for name in ("imdb", "banking77", "waimai")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_shards(folder / "in", 200_000)
        score = [TEXTCNN, "score", folder / "in", "--workers", 1, "-o"]
        flags = [part for model in models for part in ("-m", model)]
        together, apart = cpu_seconds(*score, folder / "all.jsonl", *flags), 0.0
        merged: list[dict[str, Any]] = [{} for _ in range(200_000)]
        for model in models:
            output = folder / f"{model.stem}.jsonl"
            apart += cpu_seconds(*score, output, "-m", model, "--prefix", f"{model.stem}_")
            merged = [old | new for old, new in zip(merged, read_rows(output), strict=True)]
        same = merged == read_rows(folder / "all.jsonl")
    return {"same_columns": same, "time_against_three_runs": together / apart}


if __name__ == "__main__":
    parts = [threshold, audit, least_sure, keep_top, three_models]
    run_parts("deciding", {part.__name__: part for part in parts})
