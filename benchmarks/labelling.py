"""`textcnn label`, with a script that plays the person through the page's own routes.

    python benchmarks labelling [PART...]

The pile is 5,000 training texts of a set, and the script answers with their true labels. SEEDS
says how many piles to try; the default is 3.
"""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import httpx
import numpy as np
from support.data import SETS, DataSet
from support.measuring import MODELS, TEXTCNN, run_parts, write_rows

import textcnn
from textcnn_labelling.answer_log import AnswerLog

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from labelling_page import Page, running

SEEDS = range(int(os.environ.get("SEEDS", "3")))
PILE_ROWS, MEASURING_ROWS = 5000, 100
SCRATCH = tempfile.TemporaryDirectory()


def pile_of(name: str, seed: int) -> dict[str, str]:
    """The page has no seed, so after the first 5,000 texts come random samples of as many."""
    rows = list(dict(zip(*SETS[name].read("train"), strict=True)).items())
    return dict(random.Random(seed).sample(rows, PILE_ROWS) if seed else rows[:PILE_ROWS])


@contextmanager
def page_for(texts: list[str], folder: Path) -> Iterator[tuple[subprocess.Popen[str], Page]]:
    write_rows(folder / "pile.jsonl", [{"text": text} for text in texts])
    arguments = ("pile.jsonl", "-o", "labelled.jsonl")
    with running(*arguments, cwd=folder, stderr=subprocess.DEVNULL) as (process, _, page):
        yield process, page


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def answer(page: Page, truth: dict[str, str], count: int, *, blind: bool = False) -> list[int]:
    """A person takes longer over a row than the suggestions take to learn."""
    changes = []
    for _ in range(count):
        row = page.call(f"next?blind={blind}")
        changes.append(page.answer([row], truth[row["text"]], blind=blind)["change"])
        if not blind:
            page.settled()
    return changes


def accuracy_of(model: Path, name: str) -> float:
    texts, truth = SETS[name].read("test")
    return round(100 * float(np.mean(textcnn.load(model).predict(texts) == truth)), 1)


def trained_on_the_page(page: Page, folder: Path) -> Path:
    return folder / page.trained()["path"]


def on_random_rows(truth: dict[str, str], count: int) -> Path:
    rows = [
        {"text": text, "label": truth[text] if at < count else None}
        for at, text in enumerate(truth)
    ]
    model = new_folder() / "random.textcnn"
    train = [TEXTCNN, "train", write_rows(model.with_suffix(".jsonl"), rows), "-o", model]
    subprocess.run(train, check=True, capture_output=True)
    return model


def chosen_rows(name: str, counts: tuple[int, ...]) -> dict[str, Any]:
    found: dict[str, list[float]] = {}
    for seed in SEEDS:
        truth, folder = pile_of(name, seed), new_folder()
        with page_for(list(truth), folder) as (_, page):
            for count in counts:
                answer(page, truth, count - page.settled()["answered"])
                model = trained_on_the_page(page, folder)
                found.setdefault(f"{count} chosen", []).append(accuracy_of(model, name))
        model = on_random_rows(truth, counts[0])
        found.setdefault(f"{counts[0]} random", []).append(accuracy_of(model, name))
    return {case: round(mean(each), 1) for case, each in found.items()} | {"seeds": len(SEEDS)}


def interval() -> dict[str, Any]:
    """One model learns 200 chosen rows. Twenty different draws of rows then measure it.

    Skipping a draw's rows gives the next.
    """
    truth, folder, shown = pile_of("banking77", 0), new_folder(), []
    with page_for(list(truth), folder) as (_, page):
        answer(page, truth, 200 - page.settled()["answered"])
        model = trained_on_the_page(page, folder)
        learned = {
            row["text"]
            for at in page.label_numbers().values()
            for row in page.rows(f"labels/{at}/rows")
        }
        left = [text for text in truth if text not in learned]
        true = round(
            100 * float(np.mean(textcnn.load(model).predict(left) == list(map(truth.get, left)))), 1
        )
        for _ in range(20):
            changes = answer(page, truth, MEASURING_ROWS, blind=True)
            shown.append(page.call("accuracy")["accuracy"])
            for change in reversed(changes):
                page.call("undo", "POST", change=change)
            for _ in range(MEASURING_ROWS):
                page.call("skips", "POST", key=page.call("next?blind=true")["key"])
    return {
        "true": true,
        "on_the_test_rows": accuracy_of(model, "banking77"),
        "shown": round(100 * mean(each["share"] for each in shown), 1),
        "held_of_20": sum(
            each["interval"][0] <= true / 100 <= each["interval"][1] for each in shown
        ),
        "widest": round(50 * max(np.ptp(each["interval"]) for each in shown), 1),
    }


def large_pile() -> dict[str, float]:
    """100,000 titles of `catalogue`. The answers come while the encoder is still reading."""
    texts, waits = list(dict.fromkeys(DataSet("catalogue").read("train")[0]))[:100_000], []
    started = time.perf_counter()
    with page_for(texts, new_folder()) as (_, page):
        page.until(lambda state: state["grouped"])
        first_groups, row = time.perf_counter() - started, page.call("next")
        for at in range(60):
            started = time.perf_counter()
            page.answer([row], f"label {at % 12}")
            row = page.call("next")
            waits.append(time.perf_counter() - started)
            time.sleep(0.3)
    return {
        "first_groups_seconds": round(first_groups),
        "median_seconds_to_the_next_row": round(median(waits), 3),
        "most": round(max(waits), 3),
    }


def kills() -> dict[str, int]:
    truth, folder, saved = dict(list(pile_of("banking77", 0).items())[:1500]), new_folder(), set()
    chance = random.Random(0)
    for _ in range(20):
        with page_for(list(truth), folder) as (process, page), suppress(httpx.TransportError):
            page.call("state")
            threading.Timer(chance.uniform(0.1, 0.6), process.kill).start()
            while row := page.call("next"):
                page.answer([row], truth[row["text"]])
                saved.add(row["key"])
    kept = AnswerLog(folder / "labelled.jsonl.labelling" / "answers.jsonl").answers.entries
    return {"kills": 20, "saved": len(saved), "lost": len(saved - kept.keys())}


def staleness() -> dict[str, int]:
    """In how many of 20 samples of 1,000 test rows `score` says so, with a `fast` model."""
    data, model = SETS["clinc150"], MODELS / "clinc150-stale.textcnn"
    if not model.exists():
        subprocess.run(
            [TEXTCNN, "train", data.path("train"), "--quality", "fast", "-o", model], check=True
        )
    usual, off_topic, said = data.read("test")[0], data.read("out_of_scope_test")[0], {}
    for case, strays in (("30% off topic", 300), ("none", 0)):
        for chance in map(random.Random, range(20)):
            texts = chance.sample(usual, 1000 - strays) + chance.sample(off_topic, strays)
            rows = write_rows(new_folder() / "rows.jsonl", [{"text": text} for text in texts])
            told = subprocess.run(
                [TEXTCNN, "score", rows, "-m", model], capture_output=True, check=True
            )
            said[case] = said.get(case, 0) + (b"textcnn label" in told.stderr)
    return said


if __name__ == "__main__":
    parts = {
        "banking77": partial(chosen_rows, "banking77", (200, 400)),
        "clinc150": partial(chosen_rows, "clinc150", (200,)),
    }
    run_parts(
        "labelling", parts | {it.__name__: it for it in (interval, large_pile, kills, staleness)}
    )
