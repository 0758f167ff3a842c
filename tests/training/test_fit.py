import numpy as np
import pytest
import torch
import toy
from project import ticket_rows

from textcnn_training.run import TrainingRun


def test_the_seed_decides_the_model_and_the_callers_randomness_is_left_alone():
    before = torch.random.get_rng_state()
    same, other = (toy.fitted(ticket_rows(200), toy.recipe(), seed=seed) for seed in (0, 1))
    assert torch.equal(same.network.head.weight, toy.checkpoint().network.head.weight)
    assert not torch.equal(same.network.head.weight, other.network.head.weight)
    assert torch.equal(before, torch.random.get_rng_state())


def test_gibberish_scores_low():
    real, noise = toy.scores(
        toy.checkpoint(), ["hello, charged twice, thanks", "xqz vlorp 7k wuzzle"]
    ).amax(dim=1)
    assert noise < 0.7 < real


def test_balanced_scores_read_as_if_labels_were_equally_common():
    # The texts say nothing of their labels, so the right score is the label's share.
    texts = [f"same words {at}" for at in np.random.default_rng(0).permutation(1000)]
    rows = [
        {"text": text, "label": "common" if at % 10 else "rare"} for at, text in enumerate(texts)
    ]
    plain, balanced = (
        toy.scores(
            toy.fitted(rows, toy.recipe(), balanced=flag),
            texts,
        )[:, 1].mean()
        for flag in (False, True)
    )
    assert [plain, balanced] == pytest.approx([0.1, 0.5], abs=0.05)


def test_training_keeps_to_a_containers_cores_and_then_gives_the_threads_back(monkeypatch):
    monkeypatch.setattr("textcnn_training.run.usable_cores", lambda: 1)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with TrainingRun().repeatable(""):
            assert torch.get_num_threads() == 1
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
