"""Standing in for a chat model, whose recorded answers a server on loopback replays.

python benchmarks chat_models [banking77 imdb asking kills]
"""

import json
import random
import subprocess
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from promises import llm_rows
from support.measuring import MODELS, TEXTCNN, run_parts, write_rows

import textcnn
from textcnn.evaluating.guarantee import Outcomes, lowest_threshold

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from chat_server import answering, chat_server, completion, failure

AGREEMENT, DRAWS, ROWS_A_DRAW, CALLS, KILLS = 0.95, 300, 750, 1000, 20
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def run(*arguments: object) -> None:
    subprocess.run([TEXTCNN, *map(str, arguments)], check=True, cwd=FOLDER, stdout=sys.stderr)


def saved(name: str, rows: list[dict], *columns: str) -> str:
    return write_rows(
        FOLDER / name, [{key: row[key] for key in ("text", *columns)} for row in rows]
    )


def trained_on(name: str) -> Path:
    if not (model := MODELS / f"{name}.textcnn").exists():
        run(
            "train",
            saved("logs.jsonl", llm_rows(name, "train"), "llm"),
            "--label-column",
            "llm",
            "-o",
            model,
        )
    return model


def handed_off(model: Path, test: list[dict]) -> dict[str, float]:
    """Run `score --ask` on the test texts."""
    with chat_server(answering({row["text"]: row["llm"] for row in test})) as server:
        run(
            "score",
            saved("test.jsonl", test),
            "-m",
            model,
            *server.flags,
            "-o",
            "out.jsonl",
            "--force",
        )
    scored = list(map(json.loads, (FOLDER / "out.jsonl").read_text().splitlines()))
    pairs = list(zip(scored, test, strict=True))
    shares = {
        "answered": mean("model-labelled" not in (ours["answered_by"] or "") for ours in scored),
        "agreement": mean(ours["predicted_label"] == row["llm"] for ours, row in pairs),
        "accuracy": mean(ours["predicted_label"] == row["label"] for ours, row in pairs),
        "the_chat_models_accuracy": mean(row["llm"] == row["label"] for row in test),
    }
    return {name: round(100 * share, 1) for name, share in shares.items()}


def guarantee(name: str) -> dict[str, Any]:
    """Each draw's threshold is judged on all test rows. One more goes through the commands."""
    model, test = trained_on(name), llm_rows(name, "test")
    labels, scores = (
        each[:, 0] for each in textcnn.load(model).top_k([row["text"] for row in test], 1)
    )
    is_right, chance, cuts = labels == [row["llm"] for row in test], np.random.default_rng(0), []
    for _ in range(DRAWS):
        drawn = chance.integers(len(test), size=ROWS_A_DRAW)
        right = np.sort(scores[drawn][is_right[drawn]])
        outcomes = Outcomes(np.sort(scores[drawn]), right, np.full_like(right, -1))
        cuts.append(lowest_threshold(outcomes, "agreement", AGREEMENT)[0])
    is_answered = scores >= np.array(cuts)[:, None]
    sample = saved("sample.jsonl", [test[at] for at in drawn], "llm")
    run(
        "threshold",
        sample,
        "-m",
        model,
        "--agreement",
        AGREEMENT,
        "-o",
        "guarded.textcnn",
        "--force",
    )
    return {
        "answered": round(100 * is_answered.mean(), 1),
        "promises_broken": round(
            100 * ((is_answered & ~is_right).mean(axis=1) > 1 - AGREEMENT).mean(), 1
        ),
        "hand_off": handed_off(FOLDER / "guarded.textcnn", test),
    }


def asking() -> dict[str, Any]:
    """From the texts, the labels' names and so many calls to a guarded model."""
    rows, test = (llm_rows("banking77_llm", split) for split in ("train", "test"))
    (FOLDER / "labels.txt").write_text("\n".join(sorted({row["llm"] for row in rows + test})))
    texts, labels = saved("texts.jsonl", rows), ("--labels", "labels.txt")
    with chat_server(answering({row["text"]: row["llm"] for row in rows})) as server:
        run("label", texts, *labels, *server.flags, "--pick", CALLS, "-o", "asked.jsonl")
    run(
        "train",
        "asked.jsonl",
        "--unlabeled",
        texts,
        *labels,
        "-o",
        MODELS / "asked.textcnn",
        "--force",
    )
    run(
        "threshold",
        "asked-random.jsonl",
        "-m",
        MODELS / "asked.textcnn",
        "--agreement",
        AGREEMENT,
        "-o",
        "sure.textcnn",
    )
    return {"calls": len(server.paid)} | handed_off(FOLDER / "sure.textcnn", test)


def kills() -> dict[str, Any]:
    """Each command is killed again and again, among 429s, 500s, refusals and junk."""
    rows, chance, is_due = llm_rows("banking77_llm", "train"), random.Random(0), threading.Event()
    truth, texts = {row["text"]: row["llm"] for row in rows}, saved("texts.jsonl", rows)
    (FOLDER / "labels.txt").write_text("\n".join(sorted(set(truth.values()))))
    unusable = {
        text: chance.choice([completion("Hm."), completion(None, refusal="No.")])
        for text in list(truth)[::10]
    }

    def reply(text: str, request: dict) -> tuple[int, dict]:
        if chance.random() < 1 / 40:
            is_due.set()
        if chance.random() < 0.1:
            return failure(chance.choice([429, 500]))
        return unusable.get(text) or answering(truth)(text, request)

    commands = {
        "score": (
            ["-m", trained_on("banking77_llm"), "--min-score", "0.9", "--resume"],
            "chat_label",
        ),
        "label": (["--labels", "labels.txt", "--pick", "1000"], "label"),
    }
    figures = {}
    for name, (flags, column) in commands.items():
        with chat_server(reply) as server:
            command = [name, texts, *flags, *server.flags, "-o", f"killed-{name}.jsonl"]
            for _ in range(KILLS // 2):
                with subprocess.Popen([TEXTCNN, *command], cwd=FOLDER) as process:
                    is_due.clear()
                    is_due.wait()
                    process.kill()
            run(*command)
        outputs = FOLDER.glob(f"killed-{name}*.jsonl")
        written = (json.loads(line) for path in outputs for line in path.read_text().splitlines())
        kept = {row["text"] for row in written if row[column] == truth[row["text"]]}
        figures[name] = {
            "kills": KILLS // 2,
            "paid": len(server.paid),
            "paid_twice": len(server.paid) - len(set(server.paid)),
            "lost": len(set(server.paid) - unusable.keys() - kept),
        }
    return figures


if __name__ == "__main__":
    parts = {name: partial(guarantee, f"{name}_llm") for name in ("banking77", "imdb")}
    run_parts("chat_models", parts | {"asking": asking, "kills": kills})
