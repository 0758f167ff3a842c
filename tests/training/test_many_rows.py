"""Files that are trained from disk. Small blocks and parts stand for large ones."""

import re
import resource
from pathlib import Path

import numpy as np
import pytest
import torch
import toy
from project import rated_rows, refusal, ticket_rows, write_jsonl

from textcnn.formats.examples_reader import read_examples
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn_training.corpus.large_file import LargeFile
from textcnn_training.corpus.learned_rows import text_key
from textcnn_training.corpus.sources import Sources
from textcnn_training.fit import fit
from textcnn_training.loop.trainer import Trainer
from textcnn_training.options import TrainingOptions
from textcnn_training.run import TrainingRun

RECIPE = toy.recipe(
    branches=[{"width": 1, "filters": 8}],
    many_rows={"training": {"epochs": 2, "decay": True, "adversarial": 0.0, "typos": 0.1}},
)


@pytest.fixture(autouse=True)
def small_blocks(here, monkeypatch):
    monkeypatch.setattr("textcnn.formats.examples_reader.ROWS_A_BLOCK", 500)
    monkeypatch.setattr("textcnn_training.corpus.stored_rows._ROWS_A_PART", 600)


def write_shards(rows):
    for at in range(0, len(rows), 500):
        write_jsonl(f"{at:05}.jsonl", rows[at : at + 500])
    return "."


def large_file(rows, **settings):
    options = ReadOptions(needs_labels=True, **settings)
    inputs = find_inputs([write_shards(rows)], options)
    return LargeFile(read_examples(inputs, options, ReadingLog(), working_folder=Path()), Path())


def fitted(file, run=None, **options):
    sources = Sources(file.sample, large_file=file)
    return fit(sources, TrainingOptions(RECIPE, **options), run or TrainingRun())


def sorted_tickets(count=3000):
    return sorted(ticket_rows(count), key=lambda row: row["label"])


def test_a_sorted_file_is_learned_from_even_parts_that_hold_each_row_once():
    said, rows = [], sorted_tickets()
    result = fitted(large_file(rows), TrainingRun(say=said.append))
    manifest, corpus = result.checkpoint.manifest, result.corpus
    assert toy.accuracy(result.checkpoint, ticket_rows(200, seed=1)) > 0.97
    assert (manifest.training.rows, [stage.epochs for stage in manifest.stages]) == (3000, [2])
    assert manifest.recipe["training"]["epochs"] == 3
    assert any(re.match(r"2 epoch.*will take about \d+ more minute", line) for line in said)

    parts = [corpus.stored.read(each) for each in corpus.stored.parts(np.random.default_rng(0))]
    assert len(parts) > 3
    assert all(part.rows_of_label.min() > 0.2 * len(part) for part in parts)
    everything = sum(parts, corpus.labelled)
    expected = corpus.encode([row["text"] for row in rows]).sequences
    assert sorted(map(tuple, everything.sequences)) == sorted(map(tuple, expected))


def test_no_text_of_the_sample_is_among_the_rest():
    rows = ticket_rows(1500)
    file = large_file(rows + [row | {"text": row["text"].upper()} for row in rows])
    rest = {text_key(text) for block in file.rest("") for text in block.texts}
    assert len(file.sample) > 100
    assert rest.isdisjoint(map(text_key, file.sample.texts))


def test_a_label_of_one_row_is_kept_unless_the_user_leaves_it_out():
    file = large_file([*sorted_tickets(1500), {"text": "a lone text", "label": "lone"}])
    assert "a lone text" not in file.sample.texts
    assert "lone" in fitted(file).checkpoint.manifest.labels
    said = []
    manifest = fitted(file, TrainingRun(say=said.append), min_label_rows=2).checkpoint.manifest
    assert (len(manifest.labels), manifest.training.rows) == (3, 1500)
    assert "left out 1 label(s) with fewer than 2 rows, and their 1 row(s)" in said


def test_rows_on_disk_are_weighed_as_those_in_memory():
    rows = [row for row in ticket_rows(3000) if row["label"] != "login" or "hello" in row["text"]]
    rows = [row | {"votes": 5 if row["label"] == "billing" else 2} for row in rows]
    corpus = fitted(large_file(rows, weight_column="votes"), balanced=True).corpus
    stored = corpus.stored.read(corpus.stored.parts(np.random.default_rng(0))[0])
    on_disk, in_memory = (
        each.weights @ each.targets / each.rows_of_label for each in (stored, corpus.labelled)
    )
    assert on_disk == pytest.approx(in_memory, rel=1e-4)
    assert in_memory.max() > 2 * in_memory.min()


def test_an_outlier_anywhere_in_the_file_is_capped():
    rows = [row | {"text": f"{row['text']} {at}"} for at, row in enumerate(rated_rows(2000))]
    rows[777]["label"] = 10**7
    others = [row["label"] for row in rows if row["label"] < 10**7]
    manifest = fitted(large_file(rows, numeric=True)).checkpoint.manifest
    assert manifest.value_range == pytest.approx((min(others), max(others)))


def test_a_run_that_is_killed_five_times_in_its_parts_ends_with_the_same_weights(monkeypatch):
    monkeypatch.setattr("textcnn_training.loop.epochs._STEPS_A_STRETCH", 4)
    monkeypatch.setattr("textcnn_training.run.SECONDS_BETWEEN_SAVES", 0)
    file, steps, step = large_file(sorted_tickets(2000)), [], Trainer.step
    whole = fitted(file).checkpoint

    def dying(*arguments):
        steps.append(None)
        if len(steps) in (7, 18, 27, 38, 49):
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(Trainer, "step", dying)
    saving = {"state_path": Path("m.resume"), "resume": True}
    for _ in range(5):
        with pytest.raises(KeyboardInterrupt):
            fitted(file, TrainingRun(**saving))
    [stage] = torch.load("m.resume", weights_only=True)["stages"].values()
    assert (stage["history"], stage["parts_done"] > 0) == ([], True)
    resumed = fitted(file, TrainingRun(**saving)).checkpoint
    assert resumed.manifest == whole.manifest
    torch.testing.assert_close(
        resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0
    )


def test_a_full_disk_gets_a_message_and_leaves_nothing():
    data, limits = write_shards(ticket_rows(2000)), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        message = refusal("train", data, "--quality", "fast", "-o", "m.textcnn")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot hold the working files (File too large). Make room" in message
    assert {path.suffix for path in Path().iterdir()} == {".jsonl"}
