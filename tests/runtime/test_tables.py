"""Tables of pandas, Polars and Arrow, and measuring a model in Python."""

import json
import pickle

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import (
    HOSTILE,
    PRICES,
    TAGS,
    TICKETS,
    altered,
    cli,
    rated_rows,
    read_jsonl,
    tag_rows,
    vague_rows,
    write_jsonl,
)

import textcnn
from textcnn.formats.frames import texts_of_inputs, texts_of_table
from textcnn.model import engine_of

TWO_COLUMNS = altered(TICKETS, text_columns=["subject", "body"])
MODEL = textcnn.load(TWO_COLUMNS)
ROWS = [
    {"id": 1, "Body": "my parcel is late", "subject": "charged twice"},
    {"id": 2, "Body": None, "subject": "forgot my password"},
    {"id": 3, "Body": "my bill is wrong", "subject": " "},
    {"id": 4, "Body": None, "subject": None},
]
TABLES = {
    "pandas": pandas.DataFrame,
    "pandas, of objects": lambda rows: pandas.DataFrame(rows, dtype=object, index=[7] * len(rows)),
    "polars": polars.DataFrame,
    "arrow": pyarrow.Table.from_pylist,
    "a record batch": pyarrow.RecordBatch.from_pylist,
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_a_table_scores_as_its_file_does(here, make):
    (here / "model.textcnn").write_bytes(TWO_COLUMNS)
    cli("score", write_jsonl("rows.jsonl", ROWS), "-m", "model.textcnn", "-o", "out.jsonl")
    scored, table = read_jsonl("out.jsonl"), make(ROWS)
    labels = [row["predicted_label"] for row in scored]
    assert MODEL.predict(table).tolist() == [each.label for each in MODEL.classify(table)] == labels
    assert MODEL.top_k(table, 1)[0][:, 0].tolist() == labels
    best = np.array([row["predicted_score"] for row in scored], float)
    assert MODEL.predict_proba(table).max(axis=1) == pytest.approx(best, abs=1e-6, nan_ok=True)
    assert MODEL.explain(table)[0].text == "charged twice\nmy parcel is late"


CELLS = (
    st.none() | st.text(" \n\x1c\x85\xa0\u2003\u200b\u3000aé", max_size=3) | st.just("__label__a b")
)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1))
def test_arrow_joins_cells_as_python_does(rows):
    objects = [{"subject": subject, "body": body} for subject, body in rows]
    schema = pyarrow.schema({"subject": pyarrow.string(), "body": pyarrow.string()})
    table, manifest = pyarrow.Table.from_pylist(objects, schema), engine_of(MODEL).manifest
    assert list(texts_of_table(table, manifest)) == texts_of_inputs(objects, manifest)


def test_a_missing_column_and_a_cell_that_is_no_text_are_named():
    with pytest.raises(
        textcnn.TextCNNError, match=r'no column "subject".* reads "subject", "body"'
    ):
        MODEL.predict(pandas.DataFrame({"body": ["a"], "other": ["b"]}))
    with pytest.raises(textcnn.TextCNNError, match="position 1: the text is a list"):
        MODEL.predict(pandas.DataFrame({"body": ["a", ["b"]], "subject": ["a", "b"]}))


@pytest.mark.parametrize(
    ("path", "rows"), [(TICKETS, vague_rows(200)), (TAGS, tag_rows(90)), (PRICES, rated_rows(50))]
)
def test_the_report_has_the_figures_of_the_command(here, path, rows):
    rows = [{"text": " ", "label": rows[1]["label"]}, {"text": "open", "label": None}, *rows]
    frame = pandas.DataFrame(rows)
    report = textcnn.load(path).evaluate(frame, frame["label"])
    printed = cli("evaluate", write_jsonl("rows.jsonl", rows), "-m", path, "--json").stdout
    assert report.figures == json.loads(printed)
    assert (report.rows, report.skipped_rows) == (len(rows) - 2, 2)
    scores = [each.score for each in report.mistakes]
    assert scores == sorted(scores, reverse=True)
    assert all(rows[each.position]["text"] == each.text for each in report.mistakes)
    assert all(
        rows[each.position]["label"] == each.label != each.predicted for each in report.mistakes
    )


def test_the_report_lists_every_mistake_and_shows_texts_as_text(tickets):
    rows = vague_rows(300)
    texts, labels = [row["text"] for row in rows], [row["label"].upper() for row in rows]
    report = tickets.evaluate(texts, labels)
    assert len(report.mistakes) == round(300 * (1 - report.accuracy)) > 25
    assert list(pandas.DataFrame(report.mistakes)) == [
        "position",
        "text",
        "label",
        "predicted",
        "score",
    ]
    page = tickets.evaluate(HOSTILE, ["<b>"] * 4)._repr_html_()
    assert "&lt;b&gt;" in page
    assert not any(markup in page for markup in ("<script", "<r>", "\x1b"))
    assert "accuracy" in repr(report)


def test_a_matrix_of_labels_has_the_models_columns(tags):
    texts = [row["text"] for row in tag_rows(30)]
    assert tags.evaluate(texts, tags.predict(texts)).accuracy == 1


def test_explain_takes_many_texts_and_a_span_shows_its_words(tickets):
    first, second = tickets.explain(["my bill is wrong", "my parcel is late"])
    assert (first, second) == (tickets.explain(first.text), tickets.explain(second.text))
    for span in [*second.spans, *pickle.loads(pickle.dumps(second)).phrases()]:
        assert span.text == second.text[span.start : span.end]
