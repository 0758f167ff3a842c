import json
import pickle
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from generated import ANY_TEXT
from hypothesis import given
from hypothesis import strategies as st
from project import FAST, SHIPPED, TAGS, TICKETS, altered, cli, python, refusal, ticket_rows

import textcnn
from textcnn.explaining.attribution import phrases_of_each
from textcnn.inference.backends import threads
from textcnn.model_file import kernel_network
from textcnn.model_file.onnx_graph import graph_constants
from textcnn.scoring.adapter import ArrowScorer
from textcnn.scoring.predictions import ScoreOptions

PAIRS = [
    [textcnn.load(path, backend=backend) for backend in ("native", "onnx")]
    for path in (SHIPPED, FAST)
]
TEXTS = [row["text"] * (1 + at % 50) for at, row in enumerate(ticket_rows(600))]


@pytest.mark.parametrize(("kernel", "graph"), PAIRS)
@given(texts=st.lists(ANY_TEXT, max_size=3), most=st.none() | st.integers(1, 9))
def test_the_kernel_gives_the_graphs_scores(kernel, graph, texts, most):
    expected = graph.predict_proba(texts, max_tokens=most)
    np.testing.assert_allclose(kernel.predict_proba(texts, max_tokens=most), expected, atol=1e-5)


@pytest.mark.parametrize(("kernel", "graph"), PAIRS)
@given(text=ANY_TEXT)
def test_the_kernel_gives_the_graphs_explanation(kernel, graph, text):
    label = kernel.classes_[0]
    ours, theirs = (model.explain(text, label=label) for model in (kernel, graph))
    assert ours.logit == pytest.approx(theirs.logit, abs=1e-5)
    assert set(ours.spans) == set(theirs.spans)


@pytest.mark.parametrize(("kernel", "graph"), PAIRS)
@given(
    texts=st.lists(ANY_TEXT, max_size=3),
    most=st.none() | st.integers(1, 9),
    against=st.booleans(),
    count=st.integers(-1, 6),
)
def test_the_kernel_finds_the_phrases_that_python_does(kernel, graph, texts, most, against, count):
    labels = [at % 2 for at in range(len(texts))]
    ours, theirs = (
        phrases_of_each(model._engine, texts, labels, max_tokens=most, against=against, count=count)
        for model in (kernel, graph)
    )
    for found, expected in zip(ours, theirs, strict=True):
        assert [phrase[:2] for phrase in found] == [phrase[:2] for phrase in expected]
        assert [phrase[2] for phrase in found] == pytest.approx([each[2] for each in expected])


def with_other_bias(member):
    """Return the model with a bias of its linear layer changed, in one of its graphs."""
    graph = zipfile.ZipFile(FAST).read(member)
    bias = graph_constants(zipfile.ZipFile(FAST).read("explain.onnx"))["stored.head.bias"]
    other = bias + np.array([0, 3, 0], np.float32)
    return altered(FAST, {member: graph.replace(bias.tobytes(), other.tobytes())})


NOT_COVERED = {
    "stacked layers|a mean other than": TICKETS.read_bytes(),
    'not "int8"|a mean other than|stacked': TAGS.read_bytes(),
    "--no-fold": altered(FAST, folded=False),
    "different weights": with_other_bias("model.onnx"),
    "the model's probes": altered(FAST, task="multi-label"),
}


@pytest.mark.parametrize("reason", NOT_COVERED)
def test_what_the_kernel_does_not_cover_runs_on_the_graph_or_is_refused(reason):
    file = NOT_COVERED[reason]
    expected = textcnn.load(file, backend="onnx").predict_proba(TEXTS[:9])
    assert np.array_equal(textcnn.load(file).predict_proba(TEXTS[:9]), expected)
    with pytest.raises(textcnn.TextCNNError, match=f"native back end cannot run it: .*({reason})"):
        textcnn.load(file, backend="native")


CAUTIOUS = textcnn.load(altered(FAST, thresholds=[0.9] * len(textcnn.load(FAST).classes_)))


@given(texts=st.lists(ANY_TEXT, max_size=4))
def test_the_kernel_makes_the_predictions_that_python_does(texts):
    texts = [*texts, "", *(row["text"] for row in ticket_rows(20))]
    made = CAUTIOUS.classify(texts)
    assert made == CAUTIOUS.classify(texts, min_score=0.9)
    assert {len(each.labels) for each in made} == {0, 1}


def test_info_names_the_back_end():
    def backend(*arguments):
        return json.loads(cli("info", "--json", *arguments).stdout)["backend"]

    assert [backend(), backend("--backend", "onnx"), backend("-m", TICKETS)] == [
        "native",
        "onnx",
        "onnx",
    ]
    assert "not native, because it" in cli("info", "-m", TICKETS).stdout


def test_verify_catches_a_fault_in_the_graph(here):
    assert list(json.loads(cli("verify", "-m", FAST, "--json").stdout)["backends"]) == [
        "native",
        "onnx",
    ]
    Path("m.textcnn").write_bytes(with_other_bias("model.onnx"))
    assert "other answers" in refusal("verify", "-m", "m.textcnn")


def test_verify_catches_a_fault_in_the_kernel_and_loading_avoids_it(monkeypatch):
    monkeypatch.setattr(kernel_network, "_MAX_RELU", kernel_network._MAX)
    report = json.loads(cli("verify", "-m", FAST, "--json", status=1).stdout)
    assert report["backends"]["onnx"] < 1e-4 < report["backends"]["native"]
    assert textcnn.load(FAST)._engine.backend.name == "onnx"


@pytest.mark.parametrize("option", [{"backend": "gpu"}, {"threads": 0}, {"threads": 1.5}])
def test_a_wrong_option_is_named(option):
    with pytest.raises(textcnn.TextCNNError, match=f"{next(iter(option))} must be"):
        textcnn.load(FAST, **option)


@pytest.mark.parametrize("container", [list, pyarrow.array])
def test_threads_share_a_call_and_end_with_it(container):
    model, before, seen = textcnn.load(FAST, threads=3), threading.active_count(), []

    all_started = threading.Barrier(3)

    def score(texts):
        if threading.get_ident() not in seen:
            seen.append(threading.get_ident())
            all_started.wait(60)
        return PAIRS[1][0].predict_proba(texts)

    expected = PAIRS[1][0].predict_proba(TEXTS)
    assert np.array_equal(model.predict_proba(container(TEXTS)), expected)
    assert np.array_equal(np.concatenate(threads.in_threads(score, TEXTS, 3)), expected)
    assert len(seen) == 3
    assert threading.active_count() == before


def test_the_options_travel_with_a_pickle_and_to_a_worker():
    model = textcnn.load(FAST, backend="onnx", threads=2)
    scorer = pickle.loads(pickle.dumps(ArrowScorer(model, None, ScoreOptions())))
    for engine in (pickle.loads(pickle.dumps(model))._engine, scorer._engine()):
        assert (engine.backend.name, engine.threads) == ("onnx", 2)


def test_the_gil_is_free_while_the_kernel_works():
    """Python is told not to switch threads, so the other one runs only if the kernel lets it."""
    model, text, steps = PAIRS[1][0], "charged twice " * 1_000_000, []
    model.classify(text[:99])
    go = threading.Event()
    other = threading.Thread(target=lambda: (go.wait(), steps.append("other")))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        model.predict_proba([text] * 3)
        steps.append("scored")
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert steps == ["other", "scored"]


def test_scoring_leaves_no_copy_on_the_callers_strings():
    text = "déjà vu " * 1000
    size = sys.getsizeof(text)
    PAIRS[0][0].predict_proba([text])
    assert sys.getsizeof(text) == size


ONLY = """
import sys

class Refuse:
    def find_spec(self, name, *_):
        if {refused}:
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Refuse())
import textcnn
model = textcnn.load()
why = model.explain("A superb film, déjà vu or not.")
print(model._engine.backend.name, model.predict(["Superb."])[0], why.label, len(why.phrases(1)))
"""


def test_the_native_path_needs_only_numpy():
    refused = "name.split('.')[0] not in {*sys.stdlib_module_names, 'numpy', 'textcnn'}"
    fallback = "try: textcnn.load(backend='onnx')\nexcept textcnn.TextCNNError as e: print(e)"
    printed = python("-c", ONLY.format(refused=refused) + fallback).stdout
    assert printed.startswith("native positive positive 1\n")
    assert "pip install onnxruntime" in printed


def test_a_slim_install_whose_kernel_was_not_built_says_so():
    script = ONLY.format(refused="name in ('textcnn._kernel', 'onnxruntime')")
    guarded = (
        script.partition("model =")[0] + "try: textcnn.load()\nexcept Exception as e: print(e)"
    )
    assert "the kernel is missing or does not load; building it" in python("-c", guarded).stdout


def test_without_the_kernel_a_model_runs_on_the_graph():
    printed = python("-c", ONLY.format(refused="name == 'textcnn._kernel'")).stdout
    assert printed == "onnx positive positive 1\n"
