import json
import pickle
from pathlib import Path

import numpy as np
import pandas
import pyarrow
import pytest
import toy
from project import cli, rated_rows, read_jsonl, tag_rows, ticket_rows, write_csv
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import textcnn
from textcnn import TextCNNClassifier

FRAME = pandas.DataFrame(ticket_rows(150), index=range(500, 650))


@pytest.fixture
def classifier(tmp_path):
    (tmp_path / "toy.toml").write_text(toy.TOML)
    return TextCNNClassifier(recipe=tmp_path / "toy.toml")


def test_keeps_label_types_pickles_saves_and_prints_nothing(classifier, tmp_path, capfd):
    labels = FRAME["label"].map({"billing": 10, "delivery": 2, "login": 7}).to_numpy(np.int16)
    predicted = classifier.fit(FRAME["text"], labels).predict(FRAME["text"])
    assert (predicted.dtype, predicted.tolist()) == (np.int16, labels.tolist())
    assert classifier.classes_.tolist() == [2, 7, 10]
    assert pickle.loads(pickle.dumps(classifier)).score(FRAME["text"], labels) == 1
    classifier.save(tmp_path / "m.textcnn")
    assert textcnn.load(tmp_path / "m.textcnn").classify("charged twice").label == 10
    assert capfd.readouterr() == ("", "")


def test_in_a_pipeline_under_cross_validation(classifier):
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), classifier)
    assert (
        cross_val_score(pipeline, FRAME, FRAME["label"] == "login", cv=2, scoring="roc_auc").min()
        > 0.95
    )


def test_in_a_grid_search(classifier):
    split = [(np.arange(100), np.arange(100, 150))]
    search = GridSearchCV(
        classifier, {"balanced": [False, True]}, cv=split, refit=False, error_score="raise"
    )
    assert search.fit(FRAME["text"].tolist(), FRAME["label"].tolist()).best_score_ > 0.9


def test_a_matrix_of_labels_comes_back_as_one(classifier):
    rows = tag_rows(300)
    texts, matrix = (
        [row["text"] for row in rows],
        MultiLabelBinarizer().fit_transform(row["label"] for row in rows),
    )
    assert (classifier.fit(texts, matrix).predict(texts) == matrix).mean() > 0.95


def test_misuse_is_explained(classifier):
    with pytest.raises(NotFittedError):
        classifier.predict(["a"])
    with pytest.raises(textcnn.TextCNNError, match="label at position 1"):
        classifier.fit(["a", "b"], ["x", b"y"])
    with pytest.raises(textcnn.TextCNNError, match="2 texts, but 1 labels"):
        classifier.fit(["a", "b"], ["x"])


def test_lists_of_labels_work_in_score_and_cross_validation(classifier):
    texts, labels = zip(*((row["text"], row["label"]) for row in tag_rows(400)), strict=True)
    scores = cross_val_score(
        classifier, list(texts), list(labels), cv=KFold(2), error_score="raise"
    )
    assert scores.min() > 0.8


def test_lists_of_zeros_and_ones_are_a_matrix(classifier):
    rows = tag_rows(300)
    texts = [row["text"] for row in rows]
    matrix = MultiLabelBinarizer().fit_transform(row["label"] for row in rows)
    assert classifier.fit(texts, matrix.tolist()).classes_.tolist() == [0, 1, 2]
    assert (
        classifier.score(texts, matrix) == accuracy_score(matrix, classifier.predict(texts)) > 0.8
    )


def test_the_regressor_fits_weighs_scores_and_pickles(tmp_path):
    (tmp_path / "toy.toml").write_text(toy.TOML)
    rows = rated_rows(1100)
    texts, values = [row["text"] for row in rows], [row["label"] for row in rows]
    regressor = clone(textcnn.TextCNNRegressor(recipe=tmp_path / "toy.toml"))
    # The same texts with wrong numbers, which count for nothing.
    regressor.fit(texts * 2, values + [0] * 1100, sample_weight=[1] * 1100 + [0] * 1100)
    assert pickle.loads(pickle.dumps(regressor)).score(texts, values) > 0.95
    with pytest.raises(textcnn.TextCNNError, match="y at position 1 is inf"):
        regressor.fit(texts[:2], [1, float("inf")])
    with pytest.raises(textcnn.TextCNNError, match="negative at position 0"):
        regressor.fit(texts[:2], [1, 2], sample_weight=[-1, 1])


def test_the_classifier_takes_probabilities(tmp_path):
    (tmp_path / "toy.toml").write_text(toy.TOML)
    rows = ticket_rows(1000)
    soft = [{row["label"]: 0.75, "spam": 0.25} for row in rows]
    classifier = textcnn.TextCNNClassifier(recipe=tmp_path / "toy.toml")
    classifier.fit([row["text"] for row in rows], soft)
    assert classifier.classes_.tolist() == ["billing", "delivery", "login", "spam"]
    [scores] = classifier.predict_proba(["hello, charged twice, thanks"])
    assert scores == pytest.approx([0.75, 0, 0, 0.25], abs=0.1)


def test_missing_labels_soft_labels_and_null_texts(classifier):
    rows = ticket_rows(120)
    texts = [row["text"] for row in rows]
    soft = [{"billing": 0.1, "delivery": 0.1, "login": 0.1} | {row["label"]: 0.8} for row in rows]
    classifier.fit(texts, soft[:100] + [None] * 20)
    assert classifier.score(texts, soft) > 0.9
    column = pyarrow.array([texts[0], None])
    assert classifier.predict(column).tolist() == [rows[0]["label"], None]
    assert np.isnan(classifier.predict_proba(column)).all(axis=1).tolist() == [False, True]


def test_the_labels_names_stand_beside_the_rows_that_have_labels(classifier, tmp_path):
    rows, unseen = ticket_rows(300), ticket_rows(100, seed=1)
    names = {"login": "password", "billing": "", "delivery": "parcel"}
    classifier.set_params(labels=names, encoder=toy.tiny_encoder(tmp_path / "encoder", positions=0))
    classifier.fit(
        [row["text"] for row in rows], [row["label"] for row in rows[:90]] + [None] * 210
    )
    assert classifier.classes_.tolist() == list(names)
    assert (
        classifier.score(*zip(*((row["text"], row["label"]) for row in unseen), strict=True)) > 0.9
    )


def test_a_table_trains_and_its_model_remembers_the_columns(here):
    rows = [
        row | {"subject": row["text"][:20], "body": row["text"][20:] or None}
        for row in ticket_rows(90)
    ]
    frame = pandas.DataFrame(rows)
    Path("toy.toml").write_text(toy.TOML)
    classifier = textcnn.TextCNNClassifier(recipe="toy.toml").fit(
        frame[["subject", "body"]], frame["label"]
    )
    classifier.save("model.textcnn")
    cli("score", write_csv("rows.csv", rows), "-m", "model.textcnn", "-o", "out.jsonl")
    scored = [row["predicted_score"] for row in read_jsonl("out.jsonl")]
    assert classifier.predict_proba(frame).max(axis=1) == pytest.approx(scored, abs=1e-5)
    assert (
        classifier.score(frame, frame["label"])
        == classifier.model_.evaluate(frame, frame["label"]).accuracy
    )
    assert json.loads(cli("info", "-m", "model.textcnn", "--json").stdout)["text_columns"] == [
        "subject",
        "body",
    ]
