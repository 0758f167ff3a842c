import pytest
import torch
import toy
from project import ticket_rows

from textcnn_training.calibration.figures import Calibration
from textcnn_training.loop import epochs
from textcnn_training.loop.trainer import Trainer
from textcnn_training.run import TrainingRun


def test_early_stopping_keeps_the_best_epoch(monkeypatch):
    losses, seen = iter([0.5, 0.3, 0.4, 0.35, 0.1]), []

    def validate(learner, *_):
        seen.append(learner.network.branches[0].layers[0].weight.detach().cpu().clone())
        return next(losses), 0

    monkeypatch.setattr(epochs, "_validate", validate)
    recipe = toy.recipe(precision="float32", training={"epochs": 9, "patience": 2})
    checkpoint = toy.fitted(ticket_rows(60), recipe, valid=ticket_rows(20, seed=1))
    assert len(checkpoint.manifest.history) == 4
    assert torch.equal(checkpoint.network.branches[0].layers[0].weight, seen[1])


def trained(rows=None, embedding=None, **training):
    settings = {"epochs": 3, "learning_rate": 0.01, "dropout": 0.0} | training
    embedding = {"dimensions": 16} | (embedding or {})
    recipe = toy.recipe(precision="float32", embedding=embedding, training=settings)
    return toy.fitted(
        rows or ticket_rows(200), recipe, valid=(rows or ticket_rows(50, seed=1))[:50]
    )


@pytest.mark.parametrize(("update", "moves"), [("frozen", False), ("trained", True)])
def test_a_frozen_embedding_is_the_same_however_long_it_trains(update, moves):
    short, long = (trained(embedding={"update": update}, epochs=n, decay=True) for n in (1, 3))
    assert torch.equal(short.network.embedding, long.network.embedding) != moves


def test_max_norm_bounds_each_labels_weights(monkeypatch):
    uncalibrated = Calibration(1.0, (0.0,) * 3)
    monkeypatch.setattr("textcnn_training.judging.calibrate", lambda *_: uncalibrated)

    def largest_norm(max_norm):
        recipe = toy.recipe(
            precision="float32",
            branches=[{"width": 1, "filters": 8}],
            training={"epochs": 2, "learning_rate": 0.01, "max_norm": max_norm},
        )
        head = toy.fitted(ticket_rows(200), recipe).network.head
        return float(head.weight.norm(dim=1).max())

    assert largest_norm(0.3) <= 0.3001 < largest_norm(0.0)


def test_length_weight_makes_a_long_row_count_for_more(monkeypatch):
    ratios, step = set(), Trainer.step

    def noting_the_weights(trainer, rows, *rest):
        ratios.add(round(float(rows.weights.max() / rows.weights.min()), 3))
        return step(trainer, rows, *rest)

    monkeypatch.setattr(Trainer, "step", noting_the_weights)
    short = [{"text": f"yes {at}", "label": "a"} for at in range(9)]
    long = [{"text": f"no {at} " * 7, "label": "b"} for at in range(9)]
    trained(short + long, length_weight=0.5)
    assert ratios == {2.0}  # of 16 tokens to 4, with the markers


@pytest.mark.parametrize("label_names", [True, False])
def test_a_labels_name_is_learned_as_a_text_of_it(label_names):
    """Each name stands only in the rows of the other label."""
    rows = [
        {"text": f"{word} {at}" + f" {other}" * (at < 3), "label": label}
        for at in range(10)
        for word, label, other in [("loaf", "bread", "cheese"), ("brie", "cheese", "bread")]
    ]
    scores = toy.scores(
        trained(rows, label_names=label_names, epochs=8, decay=True), ["bread", "cheese"]
    )
    assert bool(scores.diagonal().min() > 0.5) == label_names


def test_a_run_that_is_killed_five_times_within_an_epoch_ends_with_the_same_weights(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(epochs, "_STEPS_A_STRETCH", 5)
    monkeypatch.setattr("textcnn_training.run.SECONDS_BETWEEN_SAVES", 0)
    recipe = toy.but(toy.recipe(precision="float32"), epochs=2, token_dropout=0.1, typos=0.3)

    def fitted(**settings):
        run = TrainingRun(**settings)
        return toy.fitted(ticket_rows(200), recipe, valid=ticket_rows(20, seed=1), run=run)

    whole, steps, step = fitted(), [], Trainer.step

    def dying(*arguments):
        steps.append(None)
        if len(steps) in (8, 20, 29, 41, 53):
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(Trainer, "step", dying)
    saving = {"state_path": tmp_path / "m.resume", "resume": True}
    for _ in range(5):
        with pytest.raises(KeyboardInterrupt):
            fitted(**saving)
    [stage] = torch.load(saving["state_path"], weights_only=True)["stages"].values()
    assert (stage["history"], stage["steps_done"]) == ([], 40)
    resumed = fitted(**saving)
    assert resumed.manifest == whole.manifest
    torch.testing.assert_close(
        resumed.network.state_dict(), whole.network.state_dict(), atol=0, rtol=0
    )
