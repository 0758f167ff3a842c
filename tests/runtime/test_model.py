import copy
import dataclasses
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import FAST, SHIPPED, TAGS, TICKETS, altered, python, tag_rows, ticket_rows

import textcnn

TEXTS = [row["text"] + f" w{at}x" * (at % 7) for at, row in enumerate(ticket_rows(200, seed=5))]
ON_ONNX = [textcnn.load(path)._engine for path in (TICKETS, TAGS)]
ODD = ["", " ", "a", "👍🎉", "one\r\ntwo", "\x00", "\ud800", "x" * 1000, "好" * 5000]


@pytest.fixture(scope="module", params=[FAST, TICKETS], ids=["native", "onnx"])
def tickets(request):
    return textcnn.load(request.param)


def test_labels_new_tickets(tickets):
    rows = ticket_rows(50, seed=9)
    assert tickets.predict(row["text"] for row in rows).tolist() == [row["label"] for row in rows]


def test_classify_predict_and_predict_proba_agree(tickets):
    scores, predictions = tickets.predict_proba(TEXTS), tickets.classify(TEXTS)
    assert [each.label for each in predictions] == tickets.predict(TEXTS).tolist()
    for row, each in zip(scores, predictions, strict=True):
        assert each.scores == dict(zip(tickets.classes_, row.tolist(), strict=True))
        assert list(each.scores.values()) == sorted(row, reverse=True)
        assert (each.labels, each.score) == ([each.label], row.max())


def test_odd_texts_give_probabilities_that_sum_to_one(tickets):
    for model in (tickets, textcnn.load()):
        np.testing.assert_allclose(model.predict_proba(ODD).sum(axis=1), 1, atol=1e-6)


@given(texts=st.lists(st.sampled_from(TEXTS + ODD[:7]) | st.text(), max_size=8))
def test_scores_do_not_depend_on_neighbours(tickets, tags, texts):
    for model in (tickets, tags):
        for row, text in zip(model.predict_proba(texts), texts, strict=True):
            alone = model.classify(text).scores
            np.testing.assert_allclose(row, [alone[label] for label in model.classes_], atol=1e-5)


@given(
    words=st.lists(st.sampled_from(" ".join(TEXTS).split()), max_size=80), size=st.integers(8, 30)
)
def test_scores_do_not_depend_on_pieces(words, size):
    for engine in ON_ONNX:
        ids = engine.tokenizer.encode(" ".join(words))
        whole = engine.backend.score_ids(ids, "logits")
        np.testing.assert_allclose(
            engine.backend.score_in_pieces([ids], "logits", size), whole, atol=1e-5
        )


def test_the_end_of_a_long_text_counts_unless_max_tokens_is_given():
    model, filler = textcnn.load(), "and then " * 20_000
    good, bad = (filler + ending for ending in ("a superb masterpiece", "an awful waste"))
    praised, plain, panned = model.predict_proba([good, filler, bad])[:, 1]
    assert praised > 2 * plain > 4 * panned
    assert model.classify(good, max_tokens=50) == model.classify(bad, max_tokens=50)


@pytest.mark.parametrize(
    "text", ["x" * (16 * 2**20 + 1), "好" * (6 * 2**20)], ids=["ascii", "wide"]
)
def test_a_text_over_16_mib_is_refused(tickets, text):
    for call in (tickets.classify, tickets.explain, lambda text: tickets.predict(["ok", text])):
        with pytest.raises(textcnn.TextCNNError, match="16 MiB"):
            call(text)


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.array,
        pandas.Series,
        pyarrow.array,
        lambda texts: pyarrow.chunked_array([texts[:7], [], texts[7:]], pyarrow.large_string()),
        lambda texts: pyarrow.array(["before", *texts, "after"])[1:-1],
        lambda texts: pandas.Series(texts, dtype="string[pyarrow]"),
    ],
)
def test_takes_any_sequence_of_texts(tickets, container):
    assert np.array_equal(tickets.predict_proba(container(TEXTS)), tickets.predict_proba(TEXTS))


@pytest.mark.parametrize("value", [None, float("nan"), b"bytes", 7, ["nested"]])
def test_a_value_that_is_not_text_is_named_by_position(tickets, value):
    with pytest.raises(textcnn.TextCNNError, match="position 2"):
        tickets.classify(["a", "b", value])


@pytest.mark.parametrize("texts", [None, b"bytes", {"text": "a"}, np.array([["a", "b"]])])
def test_what_is_not_a_sequence_of_texts_is_refused(tickets, texts):
    with pytest.raises(textcnn.TextCNNError, match="cannot read texts"):
        tickets.predict(texts)


def test_no_texts_give_no_rows(tickets):
    assert (tickets.predict_proba([]).shape, tickets.classify([])) == ((0, 3), [])


def test_a_minimum_score_overrides_the_stored_thresholds():
    model = textcnn.load(altered(TICKETS, thresholds=[0.7] * 3))
    refused = model.classify("zzz qqq")
    assert (refused.label, refused.labels, len(refused.scores)) == (None, [], 3)
    assert model.predict(["zzz qqq", "hello, charged twice, thanks"]).tolist() == [None, "billing"]
    assert model.classify("zzz qqq", min_score=0).label is not None
    with pytest.raises(textcnn.TextCNNError, match="between 0 and 1"):
        model.classify("a", min_score=90)


def test_a_multi_label_model_gives_every_label_that_passes(tags):
    rows = tag_rows(30, seed=4)
    texts = [row["text"] for row in rows]
    assert [sorted(each.labels) for each in tags.classify(texts)] == [row["label"] for row in rows]
    assert [tags.classes_[row > 0].tolist() for row in tags.predict(texts)] == [
        row["label"] for row in rows
    ]


@pytest.mark.parametrize("path", [FAST, TICKETS])
def test_eight_threads_share_one_model(path):
    expected = textcnn.load(path).predict_proba(TEXTS + ODD)
    model, interval = textcnn.load(path), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(model.predict_proba, [TEXTS + ODD] * 16))
    finally:
        sys.setswitchinterval(interval)
    assert all(np.array_equal(result, expected) for result in results)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes_gives_the_same_scores(tickets, method):
    expected = tickets.predict_proba(TEXTS)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert all(
            np.array_equal(each, expected) for each in pool.map(tickets.predict_proba, [TEXTS] * 2)
        )


def test_an_inherited_model_works_after_fork(tickets):
    context = multiprocessing.get_context("fork")
    answers, expected = context.SimpleQueue(), tickets.classify(TEXTS[0])
    child = context.Process(target=lambda: answers.put(tickets.classify(TEXTS[0])))
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert answers.get() == expected


def test_a_pickle_needs_no_file(tmp_path):
    path = tmp_path / "copy.textcnn"
    path.write_bytes(TAGS.read_bytes())
    model = textcnn.load(path)
    path.unlink()
    assert pickle.loads(pickle.dumps(model)).classify(TEXTS) == model.classify(TEXTS)


GUEST = """
import logging, os, signal, sys, threading
import numpy

def state():
    files = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd")]
    sockets, handlers = [name for name in files if "socket:" in name], logging.root.handlers[:]
    return threading.active_count(), handlers, signal.getsignal(signal.SIGINT), sockets

def refuse(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.startswith("socket."):
        raise RuntimeError((event, arguments))

before = state()
sys.addaudithook(refuse)
import textcnn
threads = len(os.listdir("/proc/self/task"))
model = textcnn.load()
model.classify(["Fine."] * 100), model.explain("Fine.")
assert state() == before and len(os.listdir("/proc/self/task")) == threads
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
assert not {"torch", "onnx", "onnxruntime", "tokenizers"} & set(sys.modules)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_library_is_a_quiet_guest(tmp_path):
    done = python(
        "-B", "-c", GUEST, env={"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}, cwd=tmp_path
    )
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("", "", [])


def test_the_shipped_model_is_small():
    assert SHIPPED.stat().st_size <= 10_000_000


def test_a_prediction_is_a_plain_dataclass_though_it_ranks_on_demand(tickets):
    expected = textcnn.Prediction(**dataclasses.asdict(tickets.classify(TEXTS[0])))
    assert pickle.loads(pickle.dumps(tickets.classify(TEXTS[0]))) == expected
    assert repr(tickets.classify(TEXTS[0])) == repr(expected)
    assert copy.copy(tickets.classify(TEXTS[0])).scores == expected.scores
    assert not hasattr(expected, "other")
