"""Whether stored thresholds keep their promises on new rows."""

import gzip
import json
import random
from statistics import mean

import numpy as np
from support.data import DataSet
from support.measuring import run_parts

from textcnn.data.examples import Examples
from textcnn.tokenizing.native import fastest_tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.corpus.sources import Sources
from textcnn_training.fit import fit
from textcnn_training.network.reference import network_logits
from textcnn_training.options import TrainingOptions
from textcnn_training.recipe import load_recipe
from textcnn_training.run import TrainingRun

TARGET, SPLITS = 0.95, 20
SPLITS_AFRESH = 5  # each takes four times as long


def llm_rows(folder: str, split: str) -> list[dict]:
    with gzip.open(DataSet(folder).path(split)) as lines:
        return list(map(json.loads, lines))


def trained_on(rows: list[dict], seed: int, **options: object) -> Checkpoint:
    examples = Examples([row["text"] for row in rows], [(row["llm"],) for row in rows])
    settings = TrainingOptions(load_recipe("fast"), **options)
    return fit(Sources(examples), settings, TrainingRun(seed)).checkpoint


def outcome(checkpoint: Checkpoint, rows: list[dict]) -> dict[str, float]:
    tokenizer = fastest_tokenizer(Vocabulary.from_json(checkpoint.tokenizer_json))
    sequences = tokenizer.encode_batch([row["text"] for row in rows])
    scores, best = network_logits(checkpoint.network, sequences).softmax(dim=1).max(dim=1)
    is_right = np.array(checkpoint.manifest.labels)[best] == [row["llm"] for row in rows]
    is_answered = scores.numpy() >= checkpoint.manifest.thresholds[0]
    return {"precision": float(is_right[is_answered].mean()), "answered": float(is_answered.mean())}


def continued() -> dict[str, dict[str, float]]:
    """Train on 1,500 rows, go on with those and 1,000 more, and judge on the other 1,581."""
    rows = llm_rows("banking77_llm", "train") + llm_rows("banking77_llm", "test")
    outcomes = {"continued": [], "fresh": []}
    for seed in range(SPLITS):
        random.Random(seed).shuffle(rows)
        old = trained_on(rows[:1500], seed)
        for name, start in [("continued", old), ("fresh", None)][: 1 + (seed < SPLITS_AFRESH)]:
            new = trained_on(rows[:2500], seed, start_from=start, target_precision=TARGET)
            outcomes[name].append(outcome(new, rows[2500:]))
        print(seed, {name: each[-1] for name, each in outcomes.items()}, flush=True)
    return {
        name: {figure: round(mean(run[figure] for run in runs), 4) for figure in runs[0]}
        for name, runs in outcomes.items()
    }


if __name__ == "__main__":
    run_parts("promises", {"continued": continued})
