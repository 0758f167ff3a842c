"""A model that predicts a number works wherever one with labels does."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import torch
import toy
from project import (
    PRICES,
    TICKETS,
    altered,
    cli,
    example,
    rated_rows,
    read_csv,
    read_jsonl,
    refusal,
    write_csv,
    write_jsonl,
)
from scipy.stats import spearmanr

import textcnn
from textcnn.errors import ModelFileError

TEXTS = ["the stay was superb", "the stay was fine", "the stay was awful"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Prices in the thousands, so that nothing can take them for scores."""
    folder = tmp_path_factory.mktemp("numeric")
    (folder / "toy.toml").write_text(toy.TOML)
    rows = [row | {"label": str(row["label"]).replace(".", ",")} for row in rated_rows(1200)]
    write_csv(folder / "rows.csv", rows, delimiter=";")
    path = folder / "m.textcnn"
    done = cli(
        "train", folder / "rows.csv", "-o", path, "--numeric", "--recipe", folder / "toy.toml"
    )
    assert "1,200 rows, numeric" in done.stderr
    assert "Spearman 0.9" in done.stdout
    return path


@pytest.mark.parametrize("backend", ["native", "onnx"])
def test_it_predicts_in_the_rows_own_units(model, backend):
    loaded = textcnn.load(model, backend=backend)
    predicted = loaded.predict(TEXTS)
    assert predicted.dtype == np.float64
    assert predicted == pytest.approx([5000, 2000, -1000], abs=400)
    assert loaded.predict([" ".join(TEXTS * 2000)]).shape == (1,)
    why = loaded.explain(TEXTS[0])
    assert why.bias + sum(span.contribution for span in why.spans) == pytest.approx(
        predicted[0], abs=0.01
    )
    assert "superb" in TEXTS[0][why.phrases(1)[0].start : why.phrases(1)[0].end]


@pytest.mark.parametrize("method", ["classify", "predict_proba"])
def test_what_needs_labels_points_to_predict(method):
    with pytest.raises(textcnn.TextCNNError, match="Use predict"):
        getattr(textcnn.load(PRICES), method)(TEXTS)


def test_every_reader_agrees(model):
    described = json.loads(cli("info", "-m", model, "--json").stdout)
    assert (described["format_version"], described["task"]) == (3, "numeric")
    assert "values" in cli("info", "-m", model).stdout
    assert cli("verify", "-m", model).stdout.startswith("ok")
    expected = textcnn.load(model).predict(TEXTS[:1])[0]
    assert example("minimal_loader")["load"](model)(TEXTS[0]) == {"value": pytest.approx(expected)}
    assert float(cli("predict", "-m", model, TEXTS[0]).stdout) == pytest.approx(expected, abs=0.01)
    with pytest.raises(ModelFileError, match="value_range"):
        textcnn.load(altered(model, value_range=[1]))


def test_score_adds_the_value_and_filters_by_it(model, here):
    write_csv("in.csv", [{"id": at, "text": text} for at, text in enumerate([*TEXTS, ""])])
    cli("score", "in.csv", "-m", model, "-o", "out.jsonl", "--explain")
    rows = read_jsonl("out.jsonl")
    assert list(rows[0]) == ["id", "text", "predicted_value", "predicted_because"]
    values = [row["predicted_value"] for row in rows]
    assert values[:3] == pytest.approx(textcnn.load(model).predict(TEXTS), abs=0.01)
    assert values[3] is None
    cli("score", "in.csv", "-m", model, "-o", "kept.csv", "--keep", "value", "--min-score", 1000)
    assert [row["text"] for row in read_csv("kept.csv")] == TEXTS[:2]
    cli("score", "in.csv", "-m", model, "-o", "top.csv", "--keep-top", "33%")
    assert [row["text"] for row in read_csv("top.csv")] == TEXTS[:1]
    assert "--min-score X" in refusal("score", "in.csv", "-m", model, "--keep", "value")
    assert "--keep value" in refusal("score", "in.csv", "-m", model, "--min-score", 0.5)


def test_evaluate_gives_scipys_figures_and_a_report(model, here):
    rows = [row | {"half": at % 2} for at, row in enumerate(rated_rows(200, seed=1))]
    write_jsonl("test.jsonl", rows)
    command = ["evaluate", "test.jsonl", "-m", model]
    figures = json.loads(cli(*command, "--json", "--by", "half", "--against", model).stdout)
    truth = np.array([row["label"] for row in rows])
    predicted = textcnn.load(model).predict([row["text"] for row in rows])
    assert figures["spearman"] == pytest.approx(spearmanr(predicted, truth).statistic)
    assert figures["mae"] == pytest.approx(np.abs(predicted - truth).mean())
    assert figures["rmse"] == pytest.approx(np.square(predicted - truth).mean() ** 0.5)
    assert (figures["by"]["1"]["rows"], figures["against"]["mae"]) == (100, figures["mae"])
    assert "Spearman" in cli(*command, "-o", "report.html").stdout
    assert "Largest errors" in Path("report.html").read_text()
    assert "mae<=1: it is" in refusal(*command, "--require", "mae<=1", "--require", "spearman>0.5")
    assert "the other labels" in refusal(*command, "--against", TICKETS)


def test_its_explanation_speaks_of_no_probability(model, here):
    assert "raises" in cli("explain", TEXTS[0], "-m", model, "-o", "why.xlsx").stdout
    answer = openpyxl.load_workbook("why.xlsx", data_only=True)["Answer"]
    by_name = {row[0]: row[3] for row in answer.iter_rows(values_only=True)}
    assert by_name["value"] == pytest.approx(textcnn.load(model).predict(TEXTS[:1])[0], abs=0.01)
    assert "probability" not in by_name


def test_continuing_starts_from_the_same_numbers_though_the_new_rows_have_another_mean(model, here):
    checkpoint = torch.load(model.with_suffix(".pt"))
    manifest = json.loads(checkpoint["manifest"])
    manifest["recipe"]["training"]["learning_rate"] = 1e-7
    torch.save(checkpoint | {"manifest": json.dumps(manifest)}, "still.pt")
    write_jsonl("more.jsonl", [row for row in rated_rows(150, seed=2) if row["label"] > 1500])
    cli("train", "more.jsonl", "-o", "new.textcnn", "--from", "still.pt")
    expected = textcnn.load(model).predict(TEXTS)
    assert textcnn.load("new.textcnn").predict(TEXTS) == pytest.approx(expected, abs=300)


def test_numbers_without_the_flag_are_told_of_it(here):
    Path("toy.toml").write_text(toy.TOML.replace("epochs = 3", "epochs = 1"))
    train = ["train", "rows.jsonl", "-o", "m.textcnn", "--recipe", "toy.toml"]
    write_jsonl("rows.jsonl", rated_rows(100))
    assert "--numeric" in refusal(*train)
    assert "--balanced is for labels" in refusal(*train, "--numeric", "--balanced")
    write_jsonl("rows.jsonl", [row | {"label": at % 21} for at, row in enumerate(rated_rows(100))])
    assert (
        "21 different numbers are taken for so many labels"
        in cli(*train, "--valid", "rows.jsonl").stderr
    )
