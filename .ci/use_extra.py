"""Uses one extra, in an environment that holds nothing else: `python use_extra.py EXTRA`."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[1]
TEXTCNN = [sys.executable, "-m", "textcnn"]
PRAISE = "A warm, funny and moving film."


@contextmanager
def served_model() -> Iterator[str]:
    handler = partial(SimpleHTTPRequestHandler, directory=str(ROOT / "artifacts"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/sentiment.textcnn"


def datatrove(folder: Path) -> None:
    os.environ["HF_ASSETS_CACHE"] = str(folder)
    from datatrove.data import Document

    from textcnn.datatrove import TextCNNFilter

    with served_model() as url:
        assert TextCNNFilter(url, keep_labels=("positive", 0.5)).filter(Document(PRAISE, "1"))


def fasttext(folder: Path) -> None:
    """The teacher itself also needs the train extra."""
    import fasttext

    (rows := folder / "rows.txt").write_text("__label__a one\n__label__b two\n" * 20)
    # In 0.9.3, fewer than 11 threads leave some weights uninitialised.
    model = fasttext.train_supervised(str(rows), thread=12, dim=50, lr=0.05, verbose=0)
    assert len(model.predict(["one"], k=-1)[0][0]) == 2


def parquet(folder: Path) -> None:
    import pyarrow.parquet

    output = folder / "scored.parquet"
    subprocess.run([*TEXTCNN, "score", ROOT / "examples/reviews.csv", "-o", output], check=True)
    assert "predicted_label" in pyarrow.parquet.read_table(output).column_names


def ray(folder: Path) -> None:
    import ray

    from textcnn.ray import Scorer

    ray.init(num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    [row] = ray.data.from_items([{"text": PRAISE}]).map_batches(Scorer()).take_all()
    assert row["predicted_label"] == "positive"


def remote(folder: Path) -> None:
    import fsspec

    import textcnn

    assert all(map(fsspec.get_filesystem_class, ("s3", "gs", "az", "hf")))
    with served_model() as url:
        assert textcnn.load(url).classify(PRAISE).label == "positive"


def serve(folder: Path) -> None:
    with subprocess.Popen([*TEXTCNN, "serve", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            url = server.stderr.readline().decode().split()[-1]
            answer = urllib.request.urlopen(url, json.dumps({"inputs": PRAISE}).encode())
            assert json.load(answer)[0][0]["label"] == "positive"
        finally:
            server.terminate()


def spark(folder: Path) -> None:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    from pyspark.sql import SparkSession

    from textcnn.spark import score

    session = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    frame = session.getOrCreate().createDataFrame([(PRAISE,)], ["text"])
    assert score(frame).first().predicted_label == "positive"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        globals()[sys.argv[1]](Path(scratch))
