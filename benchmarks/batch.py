"""`textcnn score` at size: its rate, its workers, its memory, and being killed.

    python benchmarks batch [rate remote growth workers memory kills engines]

Run it on an otherwise idle machine. It uses the shipped model. `remote` writes under the
S3 folder in TEXTCNN_BUCKET.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import pandas
from support.data import SETS
from support.measuring import TEXTCNN, process, run_parts

from textcnn.formats.opening.compression import compress, compression_by_name

SCRATCH = Path(tempfile.mkdtemp())
SHORT, LONG = (SETS[name].read("test")[0] for name in ("banking77", "imdb"))


def written(name: str, texts: list[str], rows: int) -> Path:
    path = SCRATCH / name
    path.parent.mkdir(exist_ok=True)
    lines = [json.dumps({"id": at, "text": text}).encode() + b"\n" for at, text in enumerate(texts)]
    path.write_bytes(compress(b"".join(islice(cycle(lines), rows)), compression_by_name(path)))
    return path


def score(source: Path, output: str, workers: int) -> list[object]:
    return [TEXTCNN, "score", source, "-o", f"{SCRATCH}/{output}", "--workers", workers, "--force"]


def rate() -> dict[str, Any]:
    """The whole process with one worker, start-up included: medians of three rounds."""
    figures = {}
    for name, texts, rows in (("short", SHORT, 1_000_000), ("long", LONG, 75_000)):
        frame = pandas.read_json(written("rate.jsonl", texts, rows), lines=True)
        frame.to_csv(SCRATCH / "rate.csv", index=False)
        frame.to_parquet(SCRATCH / "rate.parquet")
        for format in ("jsonl", "csv", "parquet"):
            command = score(SCRATCH / f"rate.{format}", f"out.{format}", 1)
            seconds = median(process(*command)[0] for _ in range(3))
            figures[f"{name} {format}"] = {"rows_a_second": round(rows / seconds)}
    return figures


def remote() -> dict[str, Any]:
    """Six shards of long rows, in and out, with one worker: three alternating rounds."""
    import fsspec

    store, bucket = fsspec.filesystem("s3"), os.environ["TEXTCNN_BUCKET"]
    shard = written("in/0.jsonl.zst", LONG, 100_000)
    for number in range(1, 6):
        shutil.copy(shard, shard.with_name(f"{number}.jsonl.zst"))
    store.put(f"{SCRATCH}/in/", f"{bucket}/in/", recursive=True)

    def run(top: object, source: str, output: str) -> tuple[float, int]:
        flags = ["-o", f"{top}/{output}", "--workers", 1, "--force"]
        return process(TEXTCNN, "score", f"{top}/{source}", *flags)

    rounds = [[run(top, "in", "out/") for top in (SCRATCH, bucket)] for _ in range(3)]
    outputs = {each.name: each.read_bytes() for each in (SCRATCH / "out").iterdir()}
    store.pipe_file(f"{bucket}/one.jsonl.zst", shard.read_bytes() * 10)
    return {
        "times_local": round(median(here[0] / there[0] for here, there in rounds), 2),
        "same_bytes": all(
            store.cat_file(f"{bucket}/out/{name}") == outputs[name] for name in outputs
        ),
        "shard_mb": round(shard.stat().st_size / 1e6),
        "peak_mb": max(there[1] for _, there in rounds),
        "peak_mb with ten shards in one file": run(bucket, "one.jsonl.zst", "out.jsonl.zst")[1],
    }


def growth() -> dict[str, float]:
    """How much longer ten times as much takes, at sizes where start-up no longer hides it."""

    def wide(columns: int) -> str:
        header = ",".join(["text", *(f"c{at}" for at in range(columns))])
        return header + ("\nfine" + ",1" * columns) * 20 + "\n"

    def quoted(lines: int) -> str:
        return "text\tnote\n" + 'a"\t"b\n' * lines

    figures = {}
    for name, make, size in (("columns.csv", wide, 10_000), ("quotes.tsv", quoted, 100_000)):
        times = []
        for content in (make(size), make(10 * size)):
            (SCRATCH / name).write_text(content)
            times.append(process(*score(SCRATCH / name, "out.jsonl", 1))[0])
        figures[name] = round(times[1] / times[0], 1)
    return figures


def workers() -> dict[str, Any]:
    """Two independent one-worker runs at once show what this machine's two cores can give."""
    for shard in range(6):
        written(f"shards/{shard}.jsonl.zst", LONG, 25_000)
    shards = SCRATCH / "shards"
    one, two = (process(*score(shards, "out/", count))[0] for count in (1, 2))
    started = time.perf_counter()
    pair = [
        subprocess.Popen(list(map(str, score(shards, f"{name}/", 1))), stderr=subprocess.DEVNULL)
        for name in "ab"
    ]
    assert not any(each.wait() for each in pair)
    ceiling = 2 * one / (time.perf_counter() - started)
    return {
        "one_worker_rows_a_second": round(150_000 / one),
        "ratio": round(one / two, 2),
        "two_separate_runs": round(ceiling, 2),
    }


def memory() -> dict[str, int]:
    return {
        f"{rows:,} rows": process(*score(written("many.jsonl", SHORT, rows), "out.jsonl", 2))[1]
        for rows in (10**6, 10**7)
    }


def kills() -> dict[str, Any]:
    """Kill each job at 20 random moments, resuming in between, and compare what it finishes."""
    source, chance, figures = written("kills.jsonl", SHORT, 300_000), random.Random(0), {}
    for shard in range(6):
        written(f"small/{shard}.jsonl.zst", SHORT, 50_000)
    for name in ("in.csv.gz", "in.parquet"):
        process(*score(source, name, 2), "--prefix", "old_")
    for given, output in [
        ("kills.jsonl", "o.jsonl"),
        ("in.csv.gz", "o.csv.gz"),
        ("in.parquet", "o.parquet"),
        ("small", "o/"),
    ]:
        folder = SCRATCH / "killed"
        command = [*map(str, score(SCRATCH / given, f"killed/{output}", 2)[:-1]), "--resume"]

        def take(folder: Path = folder) -> dict[Path, bytes]:
            files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
            shutil.rmtree(folder)
            folder.mkdir()
            return files

        folder.mkdir(exist_ok=True)
        unbroken, expected = process(*command)[0], take()
        killed, same = 0, []
        while True:
            try:
                subprocess.run(
                    command,
                    check=True,
                    stderr=subprocess.DEVNULL,
                    timeout=chance.uniform(0.1, 0.7) * unbroken if killed < 20 else None,
                )
            except subprocess.TimeoutExpired:
                killed += 1
                continue
            same.append(take() == expected)
            if killed == 20:
                break
        figures[output] = {"kills": killed, "finished": len(same), "same_bytes": sum(same)}
    return figures


def engines() -> dict[str, Any]:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from clusters import local_ray, local_spark

    from textcnn import spark
    from textcnn.ray import Scorer

    source = written("imdb.jsonl", LONG, len(LONG))
    process(*score(source, "out.jsonl", 2))
    expected = [json.loads(line)["predicted_label"] for line in (SCRATCH / "out.jsonl").open()]
    with local_ray() as ray:
        rows = {
            "Ray": ray.data.read_json(str(source), lines=True)
            .map_batches(Scorer(), batch_format="pyarrow")
            .take_all()
        }
    with local_spark() as session:
        rows["Spark"] = spark.score(session.read.json(str(source))).drop("text").collect()
    return {
        name: {
            "rows": len(each),
            "same_label": sum(expected[row["id"]] == row["predicted_label"] for row in each),
        }
        for name, each in rows.items()
    }


if __name__ == "__main__":
    try:
        run_parts(
            "batch",
            {
                part.__name__: part
                for part in (rate, remote, growth, workers, memory, kills, engines)
            },
        )
    finally:
        shutil.rmtree(SCRATCH)
