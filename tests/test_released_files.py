"""What a release wrote still opens, whole. The files in format_*/ are never regenerated."""

import io
import json
import pickle
from pathlib import Path

import golden
import numpy as np
import pyarrow
import pytest
from project import (
    FORMAT_1,
    FORMAT_2,
    FORMAT_3,
    LETTERS,
    PRICES,
    STRICT,
    SUBJECTS,
    TAGS,
    TICKETS,
    TONGUES,
    TYPED,
    cli,
    example,
    tag_rows,
    ticket_rows,
    write_jsonl,
)

import textcnn
import textcnn.fasttext
from textcnn_training.recipe import load_recipe

RECORDED = json.loads((FORMAT_1 / "pickled.json").read_text())
TEXT = RECORDED["text"]


def unpickled(name):
    return pickle.loads((FORMAT_1 / f"{name}.pickle").read_bytes())


def test_a_pickled_model_and_its_prediction():
    for prediction in (unpickled("model").classify(TEXT), unpickled("prediction")):
        assert prediction.scores == pytest.approx(RECORDED["scores"], abs=1e-6)


def test_a_pickled_explanation_keeps_its_phrases_and_still_draws_itself():
    for why in (unpickled("explanation"), pickle.loads(pickle.dumps(unpickled("explanation")))):
        assert why.logit == RECORDED["logit"]
        assert [[span.start, span.end] for span in why.phrases()] == RECORDED["phrases"]
        assert why._repr_html_().count("<svg") == 4  # a feature map for each branch


def test_a_pickled_estimator_predicts_and_saves(here):
    estimator = unpickled("estimator")
    assert estimator.get_params()["random_state"] == 3
    assert estimator.predict_proba([TEXT])[0] == pytest.approx(
        RECORDED["estimator_scores"], abs=1e-6
    )
    estimator.save("m.textcnn")
    assert textcnn.load("m.textcnn").classify(TEXT).label == "billing"


def test_a_pickled_ray_scorer_keeps_its_options():
    [row] = unpickled("scorer")(pyarrow.table({"text": ["other"], "body": [TEXT]})).to_pylist()
    assert row["new_score_billing"] == pytest.approx(RECORDED["scores"]["billing"], abs=1e-5)


def test_a_recipe_file_keeps_its_settings():
    recipe = load_recipe(FORMAT_1 / "recipe.toml")
    assert [branch.filters for branch in recipe.branches] == [96, 96, 96, "labels"]
    assert (recipe.training.budget, recipe.distillation.encoder_tokens) == (70_000_000, 400_000)


@pytest.mark.parametrize(
    ("released", "rows"),
    [(TICKETS, ticket_rows), (TAGS, tag_rows), (TYPED, ticket_rows), (LETTERS, ticket_rows)],
)
def test_training_continues_from_a_checkpoint(here, released, rows):
    write_jsonl("rows.jsonl", rows(200, seed=7))
    cli("train", "rows.jsonl", "-o", "m.textcnn", "--from", released.with_suffix(".pt"))
    old, new = (json.loads(cli("info", "-m", m, "--json").stdout) for m in (released, "m.textcnn"))
    for kept in ("labels", "task", "branches", "vocabulary_size"):
        assert new[kept] == old[kept]
    assert new["training"]["continued"]
    assert new["history"][0]["train_loss"] < old["history"][0]["train_loss"]
    assert new["validation"]["micro_f1"] > 0.95
    assert Path("m.pt").exists()


@pytest.mark.parametrize("backend", ["auto", "onnx"])
def test_models_give_the_golden_answers(backend):
    assert not list(
        golden.differences(golden.answers(backend), json.loads(golden.PATH.read_text()))
    )


@pytest.mark.parametrize("path", [TICKETS, TYPED, STRICT, PRICES, LETTERS, TONGUES])
def test_the_minimal_loader_reads_every_format(path):
    scores, text = example("minimal_loader")["load"](path), golden.TEXTS[3][:-1]
    expected = golden.answer(textcnn.load(path), text)["scores"]
    assert list(scores(text).values()) == pytest.approx(expected, rel=1e-4)


def test_a_numeric_checkpoint_a_regressor_and_a_recipe_of_format_2(here):
    cli("export", PRICES.with_suffix(".pt"), "-o", "m.textcnn")
    texts = ["the room was superb", "the food was awful"]
    assert textcnn.load("m.textcnn").predict(texts) == pytest.approx(
        textcnn.load(PRICES).predict(texts)
    )
    regressor = pickle.loads((FORMAT_2 / "regressor.pickle").read_bytes())
    assert regressor.predict(texts) == pytest.approx([5000, -1000], abs=600)
    assert load_recipe(FORMAT_2 / "recipe.toml").distillation.larger_encoder


def test_a_model_and_a_checkpoint_with_thousands_of_labels(here):
    recorded = json.loads(SUBJECTS.with_suffix(".json").read_text())
    cli("export", SUBJECTS.with_suffix(".pt"), "-o", "exact.textcnn")
    for path in (SUBJECTS, "exact.textcnn"):
        labels, scores = textcnn.load(path).top_k(recorded["texts"], 3)
        assert labels.tolist() == recorded["labels"]
        assert scores == pytest.approx(np.array(recorded["scores"]), abs=1e-5)
    assert json.loads(cli("info", "-m", SUBJECTS, "--json").stdout)["search"]["approximate"]


def test_the_pickles_and_a_recipe_of_format_3():
    kept = pickle.loads((FORMAT_3 / "objects.pickle").read_bytes())
    text = kept["explanation"].text
    assert kept["model"].classify(text).scores == pytest.approx(kept["prediction"].scores, abs=1e-6)
    assert kept["model"].explain(text).logit == pytest.approx(kept["explanation"].logit, abs=1e-5)
    assert kept["estimator"].predict([text]).tolist() == ["billing"]
    assert kept["scorer"](pyarrow.table({"text": [text]}))["top_labels"].to_pylist() == [
        ["billing"]
    ]
    assert load_recipe(FORMAT_3 / "recipe.toml").many_labels["tokenizer"] == {"size": 40000}


def test_a_checkpoint_of_format_4_and_the_format_that_is_written(here):
    for released, version in ((TONGUES, 4), (LETTERS, 3)):
        cli("export", released.with_suffix(".pt"), "-o", "m.textcnn", "--force")
        old, new = (
            textcnn.load(path).predict_proba(golden.TEXTS) for path in (released, "m.textcnn")
        )
        assert new == pytest.approx(old, abs=1e-6)
        assert (
            json.loads(cli("info", "-m", "m.textcnn", "--json").stdout)["format_version"] == version
        )


PUBLIC = {
    "textcnn.Model",
    "textcnn.Prediction",
    "textcnn.Explanation",
    "textcnn.TextCNNClassifier",
    "textcnn.fasttext.FastTextModel",
    "textcnn.ray.Scorer",
}


class NotingUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("textcnn"):
            self.names.add(f"{module}.{name}")
        return super().find_class(module, name)


def test_a_new_pickle_names_only_public_names():
    kept = [
        unpickled(name) for name in ("model", "prediction", "explanation", "estimator", "scorer")
    ]
    kept.append(textcnn.fasttext.load_model(None))
    unpickler = NotingUnpickler(io.BytesIO(pickle.dumps(kept)))
    unpickler.names = set()
    model, prediction, why, _, scorer, _ = unpickler.load()
    assert unpickler.names == PUBLIC
    assert model.classify(TEXT) == kept[0].classify(TEXT)
    assert (prediction, why.phrases()) == (kept[1], kept[2].phrases())
    table = pyarrow.table({"body": [TEXT]})
    assert scorer(table) == kept[4](table)
