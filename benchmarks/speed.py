"""Raw texts in, probabilities out, one thread, every contender in the same run.

    python benchmarks speed [imdb banking77 waimai edu wisesight]
    python benchmarks speed [accents threads start_up length memory]

It uses the `good` models that accuracy.py leaves, and trains any that are missing. FASTTEXT_TURBO
names a folder for `pip install --no-deps --target FOLDER fasttext-turbo`.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", RAYON_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")

import json
import multiprocessing
import pickle
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from statistics import median
from typing import Any

from support.data import SETS, SPEED_SETS, DataSet
from support.measuring import TEXTCNN, ensure_trained, process, run_parts

import textcnn
from textcnn._kernel import instruction_sets
from textcnn.inference.backends.native import NativeBackend
from textcnn.inference.backends.onnx import OnnxBackend
from textcnn.tokenizing.native import NativeTokenizer
from textcnn.tokenizing.reference import ReferenceTokenizer

ROUNDS = 5
CALL = 1000
SMALL_CALL = 300
MINILM_SAMPLE = 100
ALL_SETS = SETS | SPEED_SETS
# The set whose models score each set's texts.
MODEL_SETS = {name: name for name in ("imdb", "banking77", "waimai", "wisesight")} | {"edu": "imdb"}
Predict = Callable[[list[str]], Any]


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def seconds_in_calls(predict: Predict, texts: list[str], size: int = CALL) -> float:
    calls = [texts[start : start + size] for start in range(0, len(texts), size)]
    started = time.perf_counter()
    for call in calls:
        predict(call)
    return time.perf_counter() - started


def seconds_between_other_work(predict: Predict, texts: list[str]) -> float:
    """Before each small call, a program parses and writes 2 MB of JSON."""
    document = json.dumps([{"id": at, "text": f"row {at} " * 8} for at in range(20_000)])
    spent = 0.0
    for start in range(0, len(texts), SMALL_CALL):
        json.dumps(json.loads(document))
        spent += seconds(predict, texts[start : start + SMALL_CALL])
    return spent


@cache
def fasttext_and_texts(name: str) -> tuple[Any, list[str], list[str]]:
    """Return a model, texts to warm it on, and the test's. One epoch gives its size and speed."""
    from support import fasttext_peer
    from support.peers import prepared

    model = fasttext_peer.train_usual(ALL_SETS[MODEL_SETS[name]].read("train"), epochs=1)
    train, test = (ALL_SETS[name].read(split)[0] for split in ("train", "test"))
    return model, prepared(train[-2000:]), prepared(test)


def fasttext_seconds(name: str, size: int) -> float:
    model, warming, test = fasttext_and_texts(name)
    model.predict(warming)
    return seconds_in_calls(model.predict, test, size)


def prefer_turbo() -> None:
    sys.path.insert(0, os.environ["FASTTEXT_TURBO"])


def on_instruction_set(model: textcnn.Model, name: str) -> textcnn.Model:
    engine = model._engine
    engine.backend = NativeBackend(engine.file, NativeTokenizer(engine.file.index, name))
    return model


def without_kernel(model: textcnn.Model) -> textcnn.Model:
    engine = model._engine
    engine.backend = OnnxBackend(engine.file, ReferenceTokenizer(engine.file.vocabulary))
    return model


def contest(name: str) -> dict[str, Any]:
    from support import peers

    model_set = MODEL_SETS[name]
    path, labelled = (
        ensure_trained(model_set, ALL_SETS[model_set]),
        ALL_SETS[model_set].read("train"),
    )
    train, test = ALL_SETS[name].read("train")[0], ALL_SETS[name].read("test")[0]
    fasttext, _, split_test = fasttext_and_texts(name)
    turbo = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prefer_turbo)

    def warmed(model: textcnn.Model) -> textcnn.Model:
        model.predict_proba(train)
        return model

    spent = defaultdict(list)
    for _ in range(ROUNDS):  # in turns, and with new models, so that none sees a test text twice
        for size, suffix in ((CALL, ""), (1, ", one text")):
            spent["fastText" + suffix].append(fasttext_seconds(name, size))
            spent["turbo" + suffix].append(turbo.submit(fasttext_seconds, name, size).result())
            for method in ("predict_proba", "predict", "classify"):
                predict = getattr(warmed(textcnn.load(path)), method)
                spent[method + suffix].append(seconds_in_calls(predict, test, size))
        spent["freshly loaded"].append(seconds_in_calls(textcnn.load(path).predict_proba, test))
        predictors = {
            "fastText": fasttext.predict,
            "predict_proba": warmed(textcnn.load(path)).predict_proba,
        }
        for (contender, predict), texts in zip(predictors.items(), (split_test, test), strict=True):
            spent[f"{contender}, other work"].append(
                seconds_between_other_work(predict, texts[:3000])
            )
        for slower_set in instruction_sets()[1:]:
            model = warmed(on_instruction_set(textcnn.load(path), slower_set))
            spent[slower_set].append(seconds_in_calls(model.predict_proba, test))

    turbo.shutdown()
    fasttext_and_texts.cache_clear()

    slower = {
        "ONNX Runtime": warmed(textcnn.load(path, backend="onnx")).predict_proba,
        "without the kernel": warmed(without_kernel(textcnn.load(path))).predict_proba,
        "fastText with splitting": lambda texts: fasttext.predict(peers.prepared(texts)),
        "model2vec": peers.model2vec(warm_on=train[:2000]),
        "TF-IDF + SVM": peers.svm(labelled, characters=model_set != "imdb"),
    }
    for contender, predict in slower.items():
        spent[contender].append(seconds_in_calls(predict, test))
    sample = test[:: len(test) // MINILM_SAMPLE]
    spent["MiniLM"].append(seconds(peers.minilm(), sample) * len(test) / len(sample))

    typical = {contender: median(times) for contender, times in spent.items()}
    return {
        "instruction_set": instruction_sets()[0],
        "times_fasttext": {
            contender: float(f"{typical[peer_of(contender)] / own:.3g}")
            for contender, own in typical.items()
        },
        "texts_a_second": round(len(test) / typical["predict_proba"]),
        "mb_a_second": round(len("".join(test).encode()) / typical["predict_proba"] / 1e6),
        "one_text_us": round(1e6 * typical["predict_proba, one text"] / len(test), 1),
    }


def peer_of(contender: str) -> str:
    _, comma, case = contender.partition(",")
    return f"fastText{comma}{case}"


def accents() -> dict[str, float]:
    """`langid`'s German sentences, with `fast` models that tell long ones from short ones."""
    from support import fasttext_peer, peers

    texts = [
        text for text, label in zip(*DataSet("langid").read("train"), strict=True) if label == "de"
    ]
    random.Random(0).shuffle(texts)
    train, test = texts[3000:], texts[:3000]
    labels = ["long" if len(text) > 50 else "short" for text in train]
    classifier = textcnn.TextCNNClassifier(quality="fast").fit(train, labels)
    theirs, split_test = fasttext_peer.train_usual((train, labels), epochs=1), peers.prepared(test)
    ratios = []
    for _ in range(ROUNDS):
        ours = pickle.loads(pickle.dumps(classifier.model_))
        ours.predict_proba(train)
        peer = seconds_between_other_work(theirs.predict, split_test)
        ratios.append(peer / seconds_between_other_work(ours.predict_proba, test))
    return {"times_fasttext": round(median(ratios), 1)}


def threads() -> dict[str, float]:
    """Two processes at once show what this machine's two cores can give in the same minutes."""
    path = ensure_trained("imdb", SETS["imdb"])
    train, test = SETS["imdb"].read("train")[0], SETS["imdb"].read("test")[0]

    def warmed(count: int, size: int) -> Predict:
        predict = textcnn.load(path, threads=count).predict_proba
        seconds_in_calls(predict, train, size)
        return predict

    def in_two_processes(predict: Predict) -> float:
        start, results = multiprocessing.Barrier(2), multiprocessing.SimpleQueue()

        def work() -> None:
            predict(train[-5000:])
            start.wait()
            results.put(seconds_in_calls(predict, test))

        pair = [multiprocessing.get_context("fork").Process(target=work) for _ in range(2)]
        for each in pair:
            each.start()
        for each in pair:
            each.join()
        return max(results.get(), results.get()) / 2

    ratios = defaultdict(list)
    for _ in range(3 * ROUNDS):
        for size in (len(test), CALL):
            one, two = (seconds_in_calls(warmed(count, size), test, size) for count in (1, 2))
            ratios[f"two threads, {size:,} texts a call"].append(one / two)
        ratios["two processes"].append(one / in_two_processes(warmed(1, CALL)))
    return {name: round(median(each), 2) for name, each in ratios.items()}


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
    model = textcnn.load(ensure_trained("imdb", SETS["imdb"]))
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
    contests = {name: partial(contest, name) for name in MODEL_SETS}
    run_parts(
        "speed",
        contests | {part.__name__: part for part in (accents, threads, start_up, length, memory)},
    )
