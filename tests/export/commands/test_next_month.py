"""A model says when it is stale, and teaches the next one."""

import json
import random
from pathlib import Path

import pytest
import torch
import toy
from project import cli, ticket_rows, vague_rows, write_csv, write_jsonl

import textcnn
from textcnn_export.model_writer import export_model

OFFERS = [{"text": f"a quote for {count} seats please", "label": "sales"} for count in range(300)]


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    path = tmp_path_factory.mktemp("router") / "router.textcnn"
    rows = ticket_rows(1000) + vague_rows(100)
    path.write_bytes(export_model(toy.fitted(rows, toy.recipe()), check_on=[]).file)
    return path


@pytest.mark.parametrize("on_new_topics", [0, 300])
def test_score_says_when_many_rows_are_on_new_topics(here, router, on_new_topics):
    rows = ticket_rows(1000 - on_new_topics, seed=1) + OFFERS[:on_new_topics]
    write_csv("new rows.csv", [{"text": row["text"]} for row in rows])
    said = cli("score", "new rows.csv", "-m", router, "--keep", "billing").stderr
    assert ("textcnn label 'new rows.csv' -m" in said) == bool(on_new_topics)


def test_it_teaches_its_labels_even_where_the_new_texts_lack_one(here, router):
    pile = [row | {"label": ""} for row in ticket_rows(300, seed=2) if row["label"] != "login"]
    pile += [{"id": ""} | row for row in OFFERS[:20]]
    pile += random.Random(0).sample([row for row in ticket_rows(60) if row["label"] != "login"], 20)
    write_csv("more.csv", pile)
    Path("toy.toml").write_text(toy.TOML)
    cli("train", "more.csv", "--teacher", router, "--recipe", "toy.toml", "-o", "next.textcnn")
    model, rows = textcnn.load("next.textcnn"), ticket_rows(150, seed=3) + OFFERS[250:]
    for label in ("billing", "delivery", "login", "sales"):
        answers = model.predict([row["text"] for row in rows if row["label"] == label])
        assert (answers == label).mean() > 0.7, label


def test_a_model_names_its_libraries_and_the_model_that_it_continues(here):
    Path("toy.toml").write_text(toy.TOML)
    cli(
        "train",
        write_jsonl("old.jsonl", ticket_rows(90)),
        "--recipe",
        "toy.toml",
        "-o",
        "old.textcnn",
    )
    cli(
        "train",
        write_jsonl("new.jsonl", ticket_rows(90, 1)),
        "--from",
        "old.pt",
        "-o",
        "new.textcnn",
    )
    old, new = (
        json.loads(cli("info", "-m", f"{it}.textcnn", "--json").stdout) for it in ("old", "new")
    )
    assert ("continues" in old, new["continues"]) == (False, old["digest"])
    assert torch.__version__.startswith(new["libraries"]["torch"])
