"""What the JavaScript runtime costs, with the shipped model: download, load time and memory.

python benchmarks/javascript.py [browser in_node]
"""

import gzip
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

from data import SETS
from measuring import run_parts

import textcnn

ROOT = Path(__file__).parents[1]
IN_NODE = """
const [before, started] = [process.memoryUsage().rss, performance.now()];
const model = await load(readFileSync(input.model));
const [after, loaded] = [process.memoryUsage().rss, performance.now()];
await model.classify(input.texts);
print([before, after, (loaded - started) / 1000, (performance.now() - loaded) / 1000]);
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


def visit(playwright: Any, address: str) -> tuple[float, int, int]:
    """Open the page in a new browser; return its seconds to be ready, and MB before and after."""
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = chromium.new_page()
    blank, started = renderer_mb(chromium), time.perf_counter()
    page.goto(address)
    page.wait_for_function("!document.getElementById('text').disabled")
    figures = time.perf_counter() - started, blank, renderer_mb(chromium)
    chromium.close()
    return figures


def browser() -> dict[str, Any]:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as site, sync_playwright() as playwright:
        subprocess.run([ROOT / "examples/browser/build.sh", site], check=True)
        code = [
            path.read_bytes()
            for path in Path(site).rglob("*")
            if path.is_file() and path.suffix != ".textcnn"
        ]
        handler = partial(SimpleHTTPRequestHandler, directory=site)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            visits = [visit(playwright, f"http://127.0.0.1:{server.server_port}") for _ in range(3)]
            server.shutdown()
    seconds, blank, loaded = map(median, zip(*visits, strict=True))
    return {
        "code_mb": round(sum(map(len, code)) / 1e6, 1),
        "code_gzipped_mb": round(sum(len(gzip.compress(each)) for each in code) / 1e6, 1),
        "load_seconds": round(seconds, 1),
        "blank_tab_mb": blank,
        "tab_mb": loaded,
    }


def in_node() -> dict[str, Any]:
    sys.path.insert(0, str(ROOT / "tests"))
    from node_package import install_tarball, node

    texts = SETS["imdb"].read("test")[0][:2000]
    with tempfile.TemporaryDirectory() as folder:
        install_tarball(Path(folder))
        before, after, loading, scoring = node(
            Path(folder), IN_NODE, model=ROOT / "artifacts/sentiment.textcnn", texts=texts
        )
    model, started = textcnn.load(backend="onnx"), time.perf_counter()
    model.predict_proba(texts)
    return {
        "load_seconds": round(loading, 1),
        "mb_before": round(before / 1e6),
        "mb_after": round(after / 1e6),
        "speed_against_python": round((time.perf_counter() - started) / scoring, 2),
    }


if __name__ == "__main__":
    run_parts("javascript", {part.__name__: part for part in (browser, in_node)})
