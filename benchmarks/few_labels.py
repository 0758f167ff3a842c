"""Training from few labels, from none, from another model, and for a number.

    python benchmarks few_labels run [CASE...] [--seeds N]
    python benchmarks few_labels table

Each run is a line of results/few_labels.jsonl; delete the line to measure it again. Beside each
stands its peer: a frozen encoder with a regression, the nearest label name, or the teacher.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from support.data import DataSet, Rows
from support.measuring import MODELS, RESULTS, TEXTCNN, commit, write_rows
from support.training import measured_training

RUNS = RESULTS / "few_labels.jsonl"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@dataclass(frozen=True)
class Case:
    data: DataSet
    start: str = "rows"  # or "numbers", "names", "distilbert", "fasttext"
    sample: int | None = None
    pool: str | None = None  # the set whose training texts are --unlabeled
    quality: str = "good"


CASES = {}
for intents in ("banking77_few", "clinc150_few"):
    CASES |= {
        f"{intents}/5": Case(DataSet(intents, "train_5")),
        f"{intents}/10": Case(DataSet(intents, "train_10")),
        f"{intents}/10+pool": Case(DataSet(intents, "train_10"), pool=intents),
        f"{intents}/10+pool/best": Case(DataSet(intents, "train_10"), pool=intents, quality="best"),
        f"{intents}/names": Case(DataSet(intents), start="names"),
    }
CASES |= {
    "sst2/300": Case(DataSet("sst2"), sample=300),
    "trec/300": Case(DataSet("trec"), sample=300),
    "sst2/imdb/best": Case(DataSet("sst2"), pool="imdb", quality="best"),
    "waimai/700": Case(DataSet("waimai"), sample=700),
    "wisesight/700": Case(DataSet("wisesight"), sample=700),
    "edu": Case(DataSet("edu"), start="numbers"),
    "emobank": Case(DataSet("emobank"), start="numbers"),
    "sst2/distilbert": Case(DataSet("sst2"), start="distilbert"),
    "imdb/fasttext": Case(DataSet("imdb"), start="fasttext"),
}


def training_rows(case: Case, seed: int) -> Rows:
    texts, labels = case.data.read("train")
    rows = random.Random(seed).sample(range(len(texts)), case.sample) if case.sample else None
    return ([texts[at] for at in rows], [labels[at] for at in rows]) if rows else (texts, labels)


def label_names(case: Case) -> list[str]:
    return sorted(set(case.data.read("train_5")[1]))


def train_arguments(case: Case, seed: int, folder: Path) -> list[str]:
    """A run that should have no labels gets a file without any."""
    texts, labels = training_rows(case, seed)
    rows = [{"text": text} for text in texts]
    if case.start in ("rows", "numbers"):
        rows = [row | {"label": label} for row, label in zip(rows, labels, strict=True)]
    arguments = [write_rows(folder / "train.jsonl", rows), "--quality", case.quality]
    if case.pool:
        pool = [{"text": text} for text in DataSet(case.pool).read("train")[0]]
        arguments += ["--unlabeled", write_rows(folder / "pool.jsonl", pool)]
    if case.start == "names":
        (folder / "labels.txt").write_text("\n".join(label_names(case)))
        arguments += ["--labels", str(folder / "labels.txt")]
    if case.start == "numbers":
        dev = case.data.path("dev")
        arguments += ["--numeric", *(["--valid", str(dev)] if dev.exists() else [])]
    if case.start == "distilbert":
        arguments += ["--teacher", DISTILBERT]
    if case.start == "fasttext":
        arguments += ["--teacher", str(fasttext_teacher(case)), "--teacher-normalize"]
    return arguments


def fasttext_teacher(case: Case) -> Path:
    from support import fasttext_peer

    if not (path := MODELS / f"{case.data.folder}.bin").exists():
        fasttext_peer.train_usual(case.data.read("train"), epochs=10).save_model(str(path))
    return path


def our_run(name: str, seed: int) -> dict[str, Any]:
    case, model = CASES[name], MODELS / f"{name.replace('/', '-')}-{seed}.textcnn"
    with tempfile.TemporaryDirectory() as folder:
        train = [*train_arguments(case, seed, Path(folder)), "--seed", str(seed)]
        cost = measured_training(train, model, case.data.read("test"))
    test = case.data.path("test")
    figures = json.loads(
        subprocess.check_output([TEXTCNN, "evaluate", test, "-m", model, "--json"])
    )
    return {
        "score": figures["spearman" if case.start == "numbers" else "accuracy"],
        "calibration_error": figures.get("calibration_error"),
    } | cost


@cache
def embedded(encoder_name: str, texts: tuple[str, ...]) -> np.ndarray:
    """Read each text's first 256 tokens, as the encoder's own library does."""
    import torch
    from sklearn.preprocessing import normalize

    from textcnn_training.pretrained.encoder import load_encoder
    from textcnn_training.run import TrainingRun

    encoder = load_encoder(encoder_name, [], TrainingRun())
    rows = encoder.tokenizer(list(texts), truncation=True, max_length=256).input_ids
    with torch.no_grad():
        return normalize(torch.cat([encoder.pooled([row]) for row in rows]).numpy())


def encoder_score(case: Case, seed: int) -> float:
    """The regression's strength is chosen by cross-validation."""
    from scipy.stats import spearmanr
    from sklearn.linear_model import LogisticRegression, RidgeCV
    from sklearn.model_selection import GridSearchCV

    from textcnn_training.pretrained.encoder import ENGLISH, MULTILINGUAL

    encoder = MULTILINGUAL if case.data.folder in ("waimai", "wisesight") else ENGLISH
    test_texts, truth = case.data.read("test")
    test = embedded(encoder, tuple(test_texts))
    if case.start == "names":
        names = label_names(case)
        centres = embedded(encoder, tuple(name.replace("_", " ") for name in names))
        return float(np.mean(np.array(names)[(test @ centres.T).argmax(axis=1)] == truth))
    texts, labels = training_rows(case, seed)
    train = embedded(encoder, tuple(texts))
    if case.start == "numbers":
        return float(spearmanr(RidgeCV().fit(train, labels).predict(test), truth).statistic)
    search = GridSearchCV(LogisticRegression(max_iter=300), {"C": [1, 10, 100]}, cv=3)
    return float(search.fit(train, labels).score(test, truth))


def peer_score(case: Case, seed: int) -> float:
    texts, truth = case.data.read("test")
    if case.start == "fasttext":
        import fasttext
        from support import fasttext_peer

        teacher = fasttext.load_model(str(fasttext_teacher(case)))
        return fasttext_peer.accuracy(teacher, (texts, truth))
    if case.start == "distilbert":
        from transformers import pipeline

        answers = pipeline("text-classification", DISTILBERT)(texts, batch_size=8)
        return float(np.mean(np.array([each["label"].lower() for each in answers]) == truth))
    return encoder_score(case, seed)


def finished() -> list[dict[str, Any]]:
    return [json.loads(line) for line in RUNS.read_text().splitlines()] if RUNS.exists() else []


def run(names: list[str], seeds: int) -> None:
    """Ours go first: a process that has run PyTorch's threads cannot fork safely."""
    MODELS.mkdir(parents=True, exist_ok=True)
    for contender in ("textcnn", "peer"):
        for seed in range(seeds):
            for name in names:
                case, key = CASES[name], {"case": name, "contender": contender, "seed": seed}
                varies = case.quality == "good" if contender == "textcnn" else case.sample
                if (seed and not varies) or any(key.items() <= old.items() for old in finished()):
                    continue
                is_ours = contender == "textcnn"
                result = key | (
                    our_run(name, seed) if is_ours else {"score": peer_score(case, seed)}
                )
                with RUNS.open("a") as results:
                    results.write(json.dumps(result | {"commit": commit()}) + "\n")
                print(result, flush=True)


def table() -> None:
    runs = defaultdict(list)
    for each in finished():
        runs[each["case"], each["contender"]].append(each)
    print("| case | seeds | textcnn | its teachers | peer | calibration error | CPU seconds |")
    print("|---" * 7 + "|")
    for name, case in CASES.items():
        if not (ours := runs[name, "textcnn"]):
            continue
        is_numeric = case.start == "numbers"
        sides = (ours, "score"), (ours, "teacher"), (runs[name, "peer"], "score")
        scores = [[each[key] for each in side if each.get(key)] for side, key in sides]
        spelling = "{:.3f}" if is_numeric else "{:.1%}"
        cells = [spelling.format(mean(each)).rstrip("%") if each else "" for each in scores]
        error = "" if is_numeric else f"{mean(each['calibration_error'] for each in ours):.3f}"
        seconds = mean(each["cpu_seconds"] for each in ours)
        print(f"| {name} | {len(ours)} | {' | '.join(cells)} | {error} | {seconds:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "table"])
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    run(arguments.cases, arguments.seeds) if arguments.action == "run" else table()
