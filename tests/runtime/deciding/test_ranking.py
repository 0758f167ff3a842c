import json
from itertools import pairwise

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import FAST, PRICES, TAGS, cli, read_csv, read_jsonl, tag_rows, write_jsonl
from sklearn.metrics import ndcg_score

import textcnn
from textcnn.data import sequences
from textcnn.deciding.ranking import best_first

ROWS = tag_rows(40)
TEXTS = [row["text"] for row in ROWS]


@given(
    row=st.lists(
        st.sampled_from([0.0, -0.0, 1, -1]) | st.floats(width=32, allow_nan=False),
        min_size=1,
        max_size=60,
    ),
    k=st.integers(1, 70),
)
def test_the_best_k_are_those_of_a_stable_sort(row, k):
    scores = np.array([row * 3, row[::-1] * 3], np.float32)
    assert np.array_equal(best_first(scores, k), (-scores).argsort(kind="stable")[:, :k])


@pytest.mark.parametrize(
    "container", [list, iter, lambda texts: pyarrow.chunked_array([texts[:7], texts[7:]])]
)
def test_top_k_is_the_beginning_of_each_predictions_scores(monkeypatch, container):
    monkeypatch.setattr(sequences, "_SCORES_AT_ONCE", 50)
    model = textcnn.load(FAST)
    labels, scores = model.top_k(container(TEXTS), 2)
    found = [list(zip(*row, strict=True)) for row in zip(labels, scores.tolist(), strict=True)]
    assert found == [list(each.scores.items())[:2] for each in model.classify(TEXTS)]


def test_top_k_of_nulls_of_nothing_and_of_too_few_labels():
    model = textcnn.load(FAST)
    labels, scores = model.top_k(pyarrow.array(["login", None]), 9)
    assert (labels[0, 0], labels[1].tolist()) == ("login", [None] * 3)
    assert np.isnan(scores).tolist() == [[False] * 3, [True] * 3]
    assert model.top_k([], 2)[0].shape == (0, 2)
    with pytest.raises(textcnn.TextCNNError, match="k must be"):
        model.top_k(TEXTS, 0)
    with pytest.raises(textcnn.TextCNNError, match="predicts a number"):
        textcnn.load(PRICES).top_k(TEXTS, 1)


READERS = {
    "jsonl": read_jsonl,
    "parquet": lambda path: pyarrow.parquet.read_table(path).to_pylist(),
    "csv": lambda path: [
        {name: json.loads(row[name] or "null") for name in ("top_labels", "top_scores")}
        for row in read_csv(path)
    ],
}


@pytest.mark.parametrize("kind", READERS)
def test_score_adds_the_best_k_whatever_the_thresholds(here, tags, kind):
    write_jsonl("rows.jsonl", [{"text": text} for text in [*TEXTS, " "]])
    cli("score", "rows.jsonl", "-m", TAGS, "--top-k", 2, "-o", f"out.{kind}")
    *rows, blank = READERS[kind](f"out.{kind}")
    labels, scores = tags.top_k(TEXTS, 2)
    assert [row["top_labels"] for row in rows] == labels.tolist()
    np.testing.assert_allclose([row["top_scores"] for row in rows], scores, atol=1e-6)
    assert (blank["top_labels"], blank["top_scores"]) == (None, None)


def test_figures_at_each_rank(here, tags):
    """The labels are another row's, so that the ranks are often wrong."""
    rows = [row | {"label": other["label"]} for row, other in pairwise(ROWS)]
    write_jsonl("rows.jsonl", rows)
    figures = json.loads(cli("evaluate", "rows.jsonl", "-m", TAGS, "--json").stdout)
    truth = np.array([[label in row["label"] for label in tags.classes_] for row in rows])
    scores, some = tags.predict_proba(TEXTS[:-1]), truth.any(axis=1)
    for k in (1, 3, 5):
        best = tags.top_k(TEXTS[:-1], k)[0]
        hits = np.array(
            [len({*top} & {*row["label"]}) for top, row in zip(best, rows, strict=True)]
        )
        found = [figures[name][str(k)] for name in ("precision_at", "recall_at", "ndcg_at")]
        recall = np.mean(hits[some] / truth[some].sum(axis=1))
        assert found == pytest.approx(
            [hits.mean() / k, recall, ndcg_score(truth[some], scores[some], k=k)]
        )
    cli("evaluate", "rows.jsonl", "-m", TAGS, "--require", "recall_at_3>=1")
    cli("evaluate", "rows.jsonl", "-m", TAGS, "--require", "precision_at_1>0.9", status=1)
