"""Raw texts in, probabilities out, one thread, every contender in the same run.

    python benchmarks/speed.py [imdb banking77 waimai one_text start_up length memory]

It uses the `good` models that accuracy.py trained, and that run's figures for the peers' accuracy.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import onnxruntime
from accuracy import finished
from data import SETS
from measuring import TEXTCNN, process, run_parts, trained

import textcnn
from textcnn.engine import Engine, load_engine
from textcnn.tokenizing.encoders import PythonEncoder

ROUNDS = 7
MINILM_SAMPLE = 100
SMALL_CALL = 100


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def in_small_calls(predict: Callable[[list[str]], Any], texts: list[str]) -> None:
    for start in range(0, len(texts), SMALL_CALL):
        predict(texts[start : start + SMALL_CALL])


def minilm() -> Callable[[list[str]], Any]:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    from textcnn.backends.session import open_session

    tokenizer = Tokenizer.from_file(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)  # the model's own limit, which is in its favour here
    with open(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), "rb") as graph:
        session = open_session(graph.read(), "MiniLM")

    def embed(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, feed)[0].mean(axis=1)

    return lambda texts: list(map(embed, texts))


def unfolded(name: str) -> textcnn.Model:
    path = trained(name, "good-unfolded")
    export = [
        TEXTCNN,
        "export",
        trained(name).with_suffix(".pt"),
        "-o",
        path,
        "--no-fold",
        "--force",
    ]
    subprocess.run(export, check=True, stdout=subprocess.DEVNULL)
    return textcnn.load(path)


class TimedSession:
    def __init__(self, session: Any) -> None:
        self.session, self.seconds = session, 0.0

    def run(self, *arguments: Any) -> Any:
        started = time.perf_counter()
        outputs = self.session.run(*arguments)
        self.seconds += time.perf_counter() - started
        return outputs


def breakdown(name: str, train: list[str], test: list[str]) -> dict[str, float]:
    engine, other = load_engine(trained(name)), load_engine(trained(name))
    for each in (engine, other):
        each.tokenizer.encode_batch(train)
    engine.graph.session = session = TimedSession(engine.graph.session)
    total, tokenizing = seconds(engine.score, test), seconds(other.tokenizer.encode_batch, test)
    shares = {
        "tokenizing": tokenizing,
        "batching": total - tokenizing - session.seconds,
        "graph": session.seconds,
    }
    return {part: round(share / total, 2) for part, share in shares.items()}


def contest(name: str) -> dict[str, Any]:
    import peers
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    train, (test, labels) = SETS[name].read("train"), SETS[name].read("test")
    cells = {
        cell["contender"]: cell for cell in finished() if (cell["set"], cell["seed"]) == (name, 0)
    }
    # One epoch makes a model of the tuned one's size and speed.
    fasttext = peers.train_fasttext(train, epochs=1, rate=0.5)
    svm = make_pipeline(peers.tfidf(characters=name != "imdb"), LinearSVC(tol=0.1)).fit(*train)
    split = peers.prepared(test)

    def warmed(model: textcnn.Model) -> Callable[[list[str]], Any]:
        model._engine.tokenizer.encode_batch(train[0])
        model.predict_proba(train[0][:200])
        return model.predict_proba

    fasttext.predict(peers.prepared(train[0][:200]))
    spent = defaultdict(list)
    for _ in range(ROUNDS):  # in turns, and with new models, so that none sees a test text twice
        ours, other, cold = (textcnn.load(trained(name)) for _ in range(3))
        spent["textcnn"].append(seconds(warmed(ours), test))
        spent["fastText"].append(seconds(fasttext.predict, split))
        spent["textcnn, cold"].append(seconds(cold.predict_proba, test))
        spent["textcnn, small calls"].append(seconds(in_small_calls, warmed(other), test))
        spent["fastText, small calls"].append(seconds(in_small_calls, fasttext.predict, split))
    in_python = textcnn.load(trained(name))
    in_python._engine.tokenizer.encoder = PythonEncoder(in_python._engine.tokenizer.vocabulary)
    slower = {
        "textcnn, Python tokenizer": warmed(in_python),
        "textcnn, unfolded": warmed(unfolded(name)),
        "fastText with splitting": lambda texts: fasttext.predict(peers.prepared(texts)),
        "TF-IDF + SVM": svm.decision_function,
    }
    for contender, predict in slower.items():
        spent[contender].append(seconds(predict, test))
    sample = test[:: len(test) // MINILM_SAMPLE]
    spent["MiniLM"].append(seconds(minilm(), sample) * len(test) / len(sample))
    return {
        "texts_a_second": {
            contender: round(len(test) / median(times), 1) for contender, times in spent.items()
        },
        "accuracy": {
            "textcnn": round(float(np.mean(ours.predict(test) == np.array(labels))), 4),
            "fastText": cells["fasttext"]["score"],
            "TF-IDF + SVM": cells["svm"]["score"],
        },
        "our_time": breakdown(name, train[0], test),
    }


def one_text() -> dict[str, Any]:
    model, texts = textcnn.load(trained("banking77")), SETS["banking77"].read("test")[0]
    model.predict(SETS["banking77"].read("train")[0])
    other: Engine = load_engine(trained("banking77"))
    session: onnxruntime.InferenceSession = other.graph.session
    ours, bare = [], []
    for text in texts:
        ids = other.tokenizer.encode(text).astype(np.int64)[None]
        feed = {"input_ids": ids, "padding_mask": np.ones_like(ids)}
        ours.append(seconds(model.classify, text))
        bare.append(seconds(session.run, ["probabilities"], feed))
    return {
        "classify_us": round(median(ours) * 1e6),
        "ratio": round(median(ours) / median(bare), 2),
    }


def start_up() -> dict[str, Any]:
    runs = [
        (
            process(TEXTCNN, "predict", "Not bad at all."),
            process(sys.executable, "-c", "import onnxruntime"),
        )
        for _ in range(15)
    ]
    ours, bare = (median(run[side][0] for run in runs) for side in (0, 1))
    return {"seconds": round(ours, 2), "ratio": round(ours / bare, 2), "peak_mb": runs[0][0][1]}


def length() -> dict[str, Any]:
    model = textcnn.load(trained("imdb"))
    encode = model._engine.tokenizer.encode
    words = " ".join(SETS["imdb"].read("test")[0][:4000]).split()[:770_000]
    short, long = (
        [" ".join(words[at : at + 770]) for at in range(0, len(words), 770)],
        " ".join(words),
    )
    tokens = len(encode(long))
    times = [
        (seconds(lambda: list(map(model.classify, short))), seconds(model.classify, long))
        for _ in range(5)
    ]
    each = [round(median(pair[side] for pair in times) / tokens * 1e9) for side in (0, 1)]
    return {"tokens": tokens, "ns_a_token_short": each[0], "ns_a_token_long": each[1]}


def memory() -> dict[str, int]:
    cases = {
        "ten million distinct words": (
            "for n in range(0, 10**7, 10**4): model.predict_proba([' '.join(f'w{i:x}' for i in "
            "range(j, j + 100)) for j in range(n, n + 10**4, 100)])"
        ),
        "16 MiB with spaces": "model.classify('a good film ' * (2**24 // 12))",
        "16 MiB without spaces": "model.classify('x7qz' * (2**22 - 1))",
        "16 MiB of Chinese": "model.classify('很好吃，' * (2**24 // 12))",
    }
    load = "import textcnn; model = textcnn.load()\n"
    return {name: process(sys.executable, "-c", load + code)[1] for name, code in cases.items()}


if __name__ == "__main__":
    contests = {name: partial(contest, name) for name in ("imdb", "banking77", "waimai")}
    run_parts(
        "speed", contests | {part.__name__: part for part in (one_text, start_up, length, memory)}
    )
