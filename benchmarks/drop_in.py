"""fastText's calls against fastText, and `textcnn serve` against an empty route.

python benchmarks drop_in [fasttext_calls serve swaps]     # the second needs wrk
"""

import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from speed import ALL_SETS
from support.data import SETS
from support.measuring import ensure_trained, run_parts

import textcnn.fasttext

ROUNDS = 6
SWAPS = 50
SECONDS_A_ROUND = 10
# The command's own application and server, with one more route.
SERVER = """
from fastapi import Response
from textcnn.inference.engine import load_engine
from textcnn.serving.app import make_app
from textcnn.serving.metrics import Metrics
from textcnn.serving.models import Served
from textcnn.serving.server import address_of, listen, run_server

served = {"sentiment": Served(load_engine())}
app, listener = make_app(served, Metrics(served)), listen("127.0.0.1", 0)

@app.post("/empty")
async def empty():
    return Response()

app.router.routes.insert(0, app.router.routes.pop())  # matched first, which is in its favour
print(address_of(listener), flush=True)
run_server(app, listener)
"""
REQUEST = """
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = '{"inputs": "I was charged twice for the same order, can you refund one?"}'
"""


def fasttext_calls() -> dict[str, Any]:
    """One web page a call. fastText gets it split beforehand, in a list, which NumPy 2 needs."""
    from support import fasttext_peer, peers

    path = ensure_trained("imdb", SETS["imdb"])
    theirs = fasttext_peer.train_usual(SETS["imdb"].read("train"), epochs=1)
    warm, pages = (ALL_SETS["edu"].read(split)[0] for split in ("train", "test"))
    lines = [[line] for line in peers.prepared(pages)]

    def seconds(model: Any, calls: list[Any]) -> float:
        started = time.perf_counter()
        for call in calls:
            model.predict(call, k=-1)
        return time.perf_counter() - started

    ratios = []
    for _ in range(ROUNDS):
        ours = textcnn.fasttext.load_model(path)
        ours.predict(warm)
        theirs.predict(peers.prepared(warm[:300]))
        ratios.append(seconds(theirs, lines) / seconds(ours, pages))
    return {"times_fasttext": round(median(ratios), 1)}


def load_with_wrk(url: str, script: Path) -> tuple[float, int]:
    """Return the requests a second, and how many failed."""
    command = ["wrk", "-t1", "-c16", f"-d{SECONDS_A_ROUND}", "-s", script, url]
    report = subprocess.check_output(command, text=True)
    trouble = "".join(re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):(.*)", report))
    [rate] = re.findall(r"Requests/sec:\s*(\S+)", report)
    return float(rate), sum(map(int, re.findall(r"\d+", trouble)))


def resident_mb(pid: int) -> int:
    [kilobytes] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return round(int(kilobytes) * 1024 / 1e6)


def serve() -> dict[str, Any]:
    rates, ratios, failures, memory = [], [], 0, []
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-c", SERVER], stdout=subprocess.PIPE, text=True
        ) as server,
    ):
        url = server.stdout.readline().strip()
        (script := Path(folder, "request.lua")).write_text(REQUEST)
        try:
            for _ in range(ROUNDS):
                empty_rate, _ = load_with_wrk(f"{url}/empty", script)
                rate, failed = load_with_wrk(f"{url}/", script)
                rates.append(rate)
                ratios.append(rate / empty_rate)
                failures += failed
                memory.append(resident_mb(server.pid))
        finally:
            server.terminate()
    return {
        "requests_a_second": round(median(rates)),
        "against_an_empty_route": round(median(ratios), 2),
        "failures": failures,
        "mb_after_each_round": memory,
    }


def swaps() -> dict[str, Any]:
    """Two models take turns under `--reload` and four clients. Every fifth file is cut short."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from http_server import serving
    from project import SHIPPED, TICKETS

    versions, texts = [SHIPPED.read_bytes(), TICKETS.read_bytes()], ["Superb.", "A refund, please."]
    answers, memory, has_ended = Counter(), [], threading.Event()

    def ask(client: Any) -> None:
        while not has_ended.is_set():
            reply = client.post("/", json={"inputs": texts})
            answers[reply.status_code, reply.headers.get("x-model-digest"), reply.text] += 1

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.textcnn")).write_bytes(versions[0])
        with serving(path, "--reload") as server, ThreadPoolExecutor() as pool:
            clients = [pool.submit(ask, server.client) for _ in range(4)]
            for swap in range(1, SWAPS + 1):
                version = versions[swap % 2]
                path.write_bytes(version if swap % 5 else version[: len(version) // 2])
                while b"serving" not in server.stdout.readline():
                    pass
                memory.append(resident_mb(server.pid))
            has_ended.set()
            for client in clients:
                client.result()
    return {
        "requests": answers.total(),
        "failures": sum(count for (status, *_), count in answers.items() if status != 200),
        "digests": len({digest for _, digest, _ in answers}),
        "different_answers": len(answers),
        "most_mb_of_each_ten_swaps": [max(memory[at : at + 10]) for at in range(0, SWAPS, 10)],
    }


if __name__ == "__main__":
    run_parts("drop_in", {part.__name__: part for part in (fasttext_calls, serve, swaps)})
