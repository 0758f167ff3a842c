"""Whether the answers can be trusted: parity, explanations, thresholds, and JavaScript.

    python benchmarks trust [parity backends explanations target_precision off_topic javascript]

It uses the `good` models that accuracy.py trained. Calibration errors are in that script's results.
"""

import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from support.data import DATA, SETS, DataSet
from support.measuring import ensure_trained, run_parts

import textcnn
from textcnn.tokenizing.reference import ReferenceTokenizer

REVIEWS = SETS["imdb"].read("test")[0]


def good_model(name: str) -> Path:
    return ensure_trained(name, SETS[name])


def pytorch() -> Any:
    from textcnn_export.parity import Reference
    from textcnn_training.checkpoint import load_checkpoint

    return Reference(load_checkpoint(good_model("imdb").with_suffix(".pt")))


def parity() -> dict[str, Any]:
    from textcnn_export.parity import check_parity

    report = check_parity(textcnn.load(good_model("imdb"))._engine.file, pytorch(), REVIEWS)
    return {"reviews": len(REVIEWS), "max_difference": report.cases["your rows"]}


def backends() -> dict[str, Any]:
    """Each model on every set's test texts: the kernel against Python and the graph."""
    paths = [None, "language", *map(good_model, ("banking77", "wisesight"))]
    texts = [
        text
        for test in DATA.glob("*/test.jsonl.gz")
        for text in DataSet(test.parent.name).read("test")[0]
    ]
    other_ids, worst = 0, 0.0
    for path in paths:
        kernel, graph = (textcnn.load(path, backend=name) for name in ("native", "onnx"))
        ours = kernel._engine.tokenizer.encode_batch(texts)
        expected = ReferenceTokenizer(kernel._engine.file.vocabulary).encode_batch(texts)
        other_ids += sum(not np.array_equal(ours[row], expected[row]) for row in range(len(texts)))
        worst = max(
            worst, float(np.abs(kernel.predict_proba(texts) - graph.predict_proba(texts)).max())
        )
    return {
        "models": len(paths),
        "texts": len(texts),
        "other_ids": other_ids,
        "max_difference": worst,
    }


def explanations() -> dict[str, Any]:
    model, reference, chance = textcnn.load(good_model("imdb")), pytorch(), random.Random(0)
    texts, errors, drops, changes = REVIEWS[:1000], [], [], []

    def margin_without(text: str, spans: list[tuple[int, int]], label: int) -> float:
        for start, end in spans:
            text = text[:start] + " " * (end - start) + text[end:]
        logits = model._engine.score([text], output="logits")[0]
        return float(logits[label] - logits[1 - label])

    for text, logits in zip(texts, reference.logits(reference.encode(texts)).numpy(), strict=True):
        why = model.explain(text)
        label = model.classes_.tolist().index(why.label)
        total = why.bias + sum(span.contribution for span in why.spans)
        errors.append(abs(total - float(logits[label] - logits[1 - label])))
        strongest = [(span.start, span.end) for span in why.phrases(3)]
        drops.append(why.logit - margin_without(text, strongest, label))
        starts, ends = why._attribution.starts[1:-1], why._attribution.ends[1:-1]
        anywhere = []
        for start, end in strongest:  # as many tokens, from a random place
            tokens = int(((starts >= start) & (ends <= end)).sum())
            first = chance.randrange(len(starts) - tokens + 1)
            anywhere.append((starts[first], ends[first + tokens - 1]))
        changes.append(abs(why.logit - margin_without(text, anywhere, label)))
    drop, change = float(np.mean(drops)), float(np.mean(changes))
    return {
        "max_error": max(errors),
        "strongest": round(drop, 3),
        "random": round(change, 3),
        "ratio": round(drop / change, 1),
    }


def target_precision() -> dict[str, Any]:
    """4,000 rows need all that banking77 has of 25 labels, so its skew is the data's own."""
    (texts, labels), (test, truth) = (
        map(np.array, SETS["banking77"].read(split)) for split in ("train", "test")
    )
    names, counts = np.unique(labels, return_counts=True)
    ranked = names[np.argsort(-counts, kind="stable")]
    kept = np.concatenate([ranked[:22], ranked[-3:]])
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(labels, kept)))[:4000]
    classifier = textcnn.TextCNNClassifier(target_precision=0.95).fit(texts[rows], labels[rows])
    test, truth = test[np.isin(truth, kept)], truth[np.isin(truth, kept)]
    predicted = classifier.model_.predict(test)
    answered = np.array([label is not None for label in predicted])
    sizes = np.unique(labels[rows], return_counts=True)[1]
    return {
        "rows": len(rows),
        "rows_a_label": [int(sizes.min()), int(sizes.max())],
        "stated": vars(classifier.model_._engine.manifest.validation.target_precision),
        "test_precision": float(np.mean(predicted[answered] == truth[answered])),
        "test_answered": float(answered.mean()),
    }


def off_topic() -> dict[str, float]:
    model, data, chance = textcnn.load(good_model("clinc150")), SETS["clinc150"], random.Random(0)
    cut = float(
        np.quantile(model.predict_proba(data.read("out_of_scope_test")[0]).max(axis=1), 0.9)
    )
    texts, labels = data.read("test")
    noise = [
        " ".join("".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(5))
        for _ in range(1000)
    ]
    return {
        "threshold": round(cut, 3),
        "answered_rightly": float(np.mean(model.predict(texts, min_score=cut) == np.array(labels))),
        "gibberish_refused": float(np.mean(model.predict_proba(noise).max(axis=1) < cut)),
    }


def javascript() -> dict[str, Any]:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from node_package import compare_with_python, install_tarball

    with tempfile.TemporaryDirectory() as folder:
        install_tarball(Path(folder))
        sets = {"imdb": REVIEWS[:1000], "waimai": SETS["waimai"].read("test")[0]}
        return {
            name: compare_with_python(Path(folder), good_model(name), texts)
            for name, texts in sets.items()
        }


if __name__ == "__main__":
    run_parts(
        "trust",
        {
            part.__name__: part
            for part in (parity, backends, explanations, target_precision, off_topic, javascript)
        },
    )
