"""`train` replaces nothing unasked, and loses none of its own work."""

from pathlib import Path

import pytest
import toy
from project import cli, refusal, ticket_rows, write_jsonl
from reading import saved

import textcnn
from textcnn.storage.output_file import locked
from textcnn_export import pipeline
from textcnn_training.checkpoint import load_checkpoint

TRAIN = ["train", "a.jsonl", "--recipe", "toy.toml", "-o", "m.textcnn"]


@pytest.fixture(autouse=True)
def files(here):
    write_jsonl("a.jsonl", ticket_rows(30))
    saved("toy.toml", toy.TOML.replace("epochs = 3", "epochs = 1"))


def test_names_that_are_taken_meanwhile_stay_so(monkeypatch):
    def fit(*arguments, real=pipeline.fit):
        saved("m.textcnn", "another's"), saved("m.pt", "another's")
        return real(*arguments)

    monkeypatch.setattr(pipeline, "fit", fit)
    assert "kept as m-2.textcnn" in refusal(*TRAIN)
    assert Path("m.textcnn").read_text() == Path("m.pt").read_text() == "another's"
    assert len(textcnn.load("m-2.textcnn").classes_) == 3
    assert len(load_checkpoint(Path("m-2.pt")).learned.checksums) > 20


def test_another_runs_state_is_not_dropped_unasked():
    with locked(Path("m.textcnn")):
        assert "another run" in refusal(*TRAIN)
    saved("m.resume", "hours of work")
    assert "Go on with --resume" in refusal(*TRAIN)
    assert "starting afresh" in cli(*TRAIN, "--force").stderr
