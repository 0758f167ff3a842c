"""What the JavaScript runtime costs, with the shipped model: download, load time and memory.

python benchmarks javascript [browser in_node]
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from support.data import SETS
from support.measuring import run_parts

import textcnn

ROOT = Path(__file__).parents[1]
ROUNDS = 3
IN_NODE = """
const [before, started] = [process.memoryUsage().rss, performance.now()];
const model = await load(readFileSync(input.model));
const loaded = performance.now();
const answers = await model.classify(input.texts);
const [after, scored] = [process.memoryUsage().rss, performance.now()];
print({
  added_mb: (after - before) / 1e6,
  load_seconds: (loaded - started) / 1000,
  score_seconds: (scored - loaded) / 1000,
  scores: answers.map(({ scores }) => model.labels.map((label) => scores.get(label))),
});
"""
IN_PYTHON = """
import json, sys, time, textcnn
texts, model = json.load(sys.stdin), textcnn.load()
started = time.perf_counter()
model.classify(texts)
print(time.perf_counter() - started)
"""


def renderer_mb(chromium: Any) -> int:
    """Return the resident memory of the largest tab."""
    processes = chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    pages = max(
        int(Path(f"/proc/{each['id']}/statm").read_text().split()[1])
        for each in processes
        if each["type"] == "renderer"
    )
    return round(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)


def visit(playwright: Any, address: str) -> tuple[float, int, int, int]:
    """In a new browser: the seconds until ready, MB before and after, gzipped KB of code."""
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page, responses = chromium.new_page(), []
    page.on("response", lambda response: responses.append(response))
    blank, started = renderer_mb(chromium), time.perf_counter()
    page.goto(address)
    page.wait_for_function("!document.getElementById('text').disabled")
    figures = time.perf_counter() - started, blank, renderer_mb(chromium)
    code = [each.body() for each in responses if not each.url.endswith(".textcnn")]
    chromium.close()
    return *figures, round(sum(len(gzip.compress(each)) for each in code) / 1000)


def browser() -> dict[str, Any]:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as site, sync_playwright() as playwright:
        subprocess.run([ROOT / "examples/browser/build.sh", site], check=True)
        handler = partial(SimpleHTTPRequestHandler, directory=site)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            visits = [visit(playwright, f"http://127.0.0.1:{server.server_port}") for _ in range(3)]
            server.shutdown()
    seconds, blank, loaded, kilobytes = map(median, zip(*visits, strict=True))
    return {
        "code_gzipped_kb": kilobytes,
        "load_seconds": round(seconds, 1),
        "blank_tab_mb": blank,
        "tab_mb": loaded,
    }


def in_node() -> dict[str, Any]:
    sys.path.insert(0, str(ROOT / "tests"))
    from node_package import install_tarball, node

    texts, runs, ratios = SETS["imdb"].read("test")[0][:2000], [], []
    with tempfile.TemporaryDirectory() as name:
        install_tarball(folder := Path(name))
        for _ in range(ROUNDS):
            runs.append(
                node(folder, IN_NODE, model=ROOT / "artifacts/sentiment.textcnn", texts=texts)
            )
            command = [sys.executable, "-c", IN_PYTHON]
            seconds = subprocess.check_output(command, input=json.dumps(texts), text=True)
            ratios.append(float(seconds) / runs[-1]["score_seconds"])
    return {
        "load_seconds": round(median(run["load_seconds"] for run in runs), 2),
        "added_mb": round(median(run["added_mb"] for run in runs)),
        "against_python": round(median(ratios), 1),
        "max_difference": float(
            np.abs(runs[0]["scores"] - textcnn.load().predict_proba(texts)).max()
        ),
    }


if __name__ == "__main__":
    run_parts("javascript", {part.__name__: part for part in (browser, in_node)})
