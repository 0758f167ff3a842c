"""Every label with enough rows has some in validation."""

from collections import Counter

import numpy as np
import pytest
import toy
from project import ticket_rows, write_jsonl
from reading import examples_in

from textcnn.formats import examples_reader
from textcnn_training.corpus.folds import deal_folds, with_rare_labels
from textcnn_training.corpus.large_file import LargeFile
from textcnn_training.run import TrainingRun

ROWS = [
    {"text": f"row {at}", "label": "rare" if at < 30 else f"usual {at % 2}"} for at in range(9000)
]


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_label_is_held_out_and_counts_only_for_its_share(here, monkeypatch, seed):
    monkeypatch.setattr(examples_reader, "ROWS_A_BLOCK", 1000)
    rows = [row | {"text": f"{row['text']} of {seed}"} for row in ROWS]
    file = LargeFile(examples_in(write_jsonl("a.jsonl", rows), working_folder=here), here)
    dealt = deal_folds(file.sample, 25, np.random.default_rng(seed), too_few=0)
    first, *others = with_rare_labels(dealt, file.sample, file.label_counts, rows=file.rows)
    is_rare = np.array([file.sample.labels[row] == ("rare",) for row in first.held_out])
    assert is_rare.sum() == 3
    assert np.average(is_rare, weights=first.weights) == pytest.approx(30 / 9000, rel=0.1)
    times = Counter(row for fold in (first, *others) for row in fold.held_out)
    assert times == Counter(range(len(file.sample)))


def test_a_label_that_cannot_be_measured_is_named():
    said, rows = [], [*ticket_rows(100), {"text": "a quote, please", "label": "sales"}]
    toy.fitted(
        rows,
        toy.but(toy.recipe(), epochs=1),
        valid=ticket_rows(30, 5),
        run=TrainingRun(say=said.append),
    )
    assert any("not measured" in line and '"sales"' in line for line in said)
