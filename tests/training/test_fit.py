import numpy as np
import pytest
import torch
import toy
from project import ticket_rows, vague_rows

from textcnn_training.loop.trainer import Trainer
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


def test_words_far_into_a_long_text_are_learned_unless_the_user_cuts_it():
    def far(rows):
        return [row | {"text": "and so on " * 1700 + row["text"]} for row in rows]

    recipe = toy.recipe(
        branches=[{"width": 1, "filters": 16}],
        training={"epochs": 3, "learning_rate": 0.02, "dropout": 0.0},
    )
    rows, valid = far(ticket_rows(200)), far(ticket_rows(60, seed=1))
    whole, cut = (toy.fitted(rows, recipe, valid=valid, max_tokens=limit) for limit in (None, 50))
    assert cut.manifest.validation.accuracy < 0.6 < 0.95 < whole.manifest.validation.accuracy
    assert [each.manifest.stages[0].settings["max_tokens"] for each in (whole, cut)] == [0, 50]


def test_the_held_out_rows_are_learned_in_the_end_and_the_stages_are_recorded(monkeypatch):
    seen, step = set(), Trainer.step

    def noting_the_rows(trainer, rows, batch, random):
        seen.update(rows.texts[at] for at in batch)
        return step(trainer, rows, batch, random)

    monkeypatch.setattr(Trainer, "step", noting_the_rows)
    rows = [row | {"text": f"{row['text']} {at}"} for at, row in enumerate(ticket_rows(1200))]
    recipe = toy.but(toy.recipe(), gibberish=0.0)
    manifest = toy.fitted(rows, recipe).manifest
    assert seen == {row["text"] for row in rows}
    assert [(stage.name, stage.epochs) for stage in manifest.stages] == [
        ("labels", 3),
        ("ending", 1),
    ]
    assert manifest.validation.rows == 120
    assert manifest.recipe == recipe.model_dump(exclude_none=True)


def test_a_target_precision_on_a_middling_file_is_judged_on_every_row_and_holds():
    checkpoint = toy.fitted(vague_rows(1500), toy.recipe(), target_precision=0.9)
    target = checkpoint.manifest.validation.target_precision
    assert (target.rows, target.reached) == (1500, True)
    unseen = vague_rows(3000, seed=1)
    best = toy.scores(checkpoint, [row["text"] for row in unseen]).amax(dim=1)
    answered = [row for row, score in zip(unseen, best, strict=True) if score >= target.threshold]
    assert toy.accuracy(checkpoint, answered) == pytest.approx(0.9, abs=0.035)
