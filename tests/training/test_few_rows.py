"""A small file: every row is trained on, and none flatters the figures."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
import toy
from project import ticket_rows

from textcnn.data.examples import Examples
from textcnn_training.corpus.label_names import label_words
from textcnn_training.objective import CrossEntropy
from textcnn_training.pretrained.encoder import Encoder
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.regression import Embedded, fit_regression
from textcnn_training.teachers.self_training import Neighbourhood, SelfTrainedEncoder


def frozen_recipe(tokens=6000):
    return toy.recipe(distillation={"frozen_tokens": tokens})


@pytest.mark.all_folds
def test_two_rows_a_label_are_enough_and_all_are_learned():
    texts = ["charged twice", "a wrong invoice", "my parcel is late", "a broken box"]
    rows = [{"text": text, "label": "ab"[at // 2]} for at, text in enumerate(texts)]
    checkpoint = toy.fitted(rows, toy.recipe())
    manifest = checkpoint.manifest
    assert (manifest.training.rows, manifest.validation.rows, manifest.validation.folds) == (
        4,
        4,
        4,
    )
    assert toy.scores(checkpoint, texts).argmax(dim=1).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("has_teacher", [False, True])
def test_random_labels_get_the_figures_and_the_scores_of_chance(has_teacher, tmp_path):
    random = np.random.default_rng(0)
    words = sorted({word for row in ticket_rows(200) for word in row["text"].lower().split()})
    rows = [{"text": " ".join(random.choice(words, 8)), "label": "ab"[at % 2]} for at in range(120)]
    plan = {"encoder": toy.tiny_encoder(tmp_path)} if has_teacher else {}
    checkpoint = toy.fitted(rows, frozen_recipe() if has_teacher else toy.recipe(), **plan)
    assert checkpoint.manifest.validation.accuracy < 0.65
    unseen = [" ".join(random.choice(words, 8)) for _ in range(100)]
    assert toy.scores(checkpoint, unseen).amax(dim=1).mean() < 0.65


@pytest.mark.parametrize("count", [60, 1100], ids=["cross-validated", "held out"])
@pytest.mark.all_folds
def test_the_frozen_encoder_teaches_a_word_that_only_unlabelled_texts_hold(count, tmp_path):
    """The embedding starts at random, so the word can come from the teacher alone."""
    encoder = toy.tiny_encoder(tmp_path, synonyms={"debited": "charged", "doubly": "twice"})
    reworded = [
        row | {"text": row["text"].replace("charged twice", "debited doubly")}
        for row in ticket_rows(1500, seed=1)
    ]
    pool = [row["text"] for row in reworded[:1200]]
    taught, alone = (
        toy.fitted(
            ticket_rows(count), recipe, valid=reworded[1200:] if count > 100 else None, **plan
        )
        for recipe, plan in [
            (frozen_recipe(20_000), {"encoder": encoder, "unlabeled": pool}),
            (toy.recipe(), {}),
        ]
    )
    text = ["hello, debited doubly, thanks"]
    assert toy.scores(taught, text)[0, 0] > max(0.6, toy.scores(alone, text)[0, 0])


def test_a_resumed_run_neither_embeds_nor_trains_a_fold_again(tmp_path, monkeypatch):
    encoder = toy.tiny_encoder(tmp_path / "encoder")
    run = TrainingRun(state_path=tmp_path / "state", resume=True)
    whole = toy.fitted(ticket_rows(60), frozen_recipe(2000), encoder=encoder, run=run)
    monkeypatch.setattr("textcnn_training.loop.trainer.Trainer.step", None)
    embed = Encoder.embed  # which still gives the tokens' vectors, but must not read texts roughly
    monkeypatch.setattr(Encoder, "embed", lambda self, texts, title: embed(self, texts, title))
    resumed = toy.fitted(ticket_rows(60), frozen_recipe(2000), encoder=encoder, run=run)
    assert resumed.manifest == whole.manifest
    assert torch.equal(resumed.network.head.weight, whole.network.head.weight)


def test_soft_labels_and_weights_set_the_scores():
    texts = [f"same words {at}" for at in np.random.default_rng(0).permutation(1000)]
    soft = Examples(
        texts,
        [("a",)] * 1000,
        declared_labels=("a", "b"),
        soft_labels=[{"a": 0.7, "b": 0.3}] * 1000,
    )
    weighted = Examples(texts, [("a",), ("b",)] * 500, weights=[4.0, 1.0] * 500)
    for examples, share in [(soft, 0.7), (weighted, 0.8)]:
        checkpoint = toy.fitted(examples, toy.recipe())
        assert toy.scores(checkpoint, texts)[:, 0].mean() == pytest.approx(share, abs=0.05)


def test_only_names_that_say_something_become_rows():
    labels = ("cardArrival", "top_up/failed", "topic 1", "topic 2", "yes", "A", 3, "好", "LABEL_0")
    assert label_words(labels) == {0: "card arrival", 1: "top up failed", 7: "好"}


def two_clouds(count, seed):
    """Apart along the first axis alone."""
    generator, sides = torch.Generator().manual_seed(seed), torch.arange(count) % 2
    vectors = 0.2 * torch.randn(count, 60, generator=generator)
    vectors[:, 0] += sides - 0.5
    return Embedded(vectors, torch.eye(2)[sides], torch.ones(count))


def test_the_regression_is_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    rows = two_clouds(90, seed=0)
    labels = (rows.vectors[:, 1] > 0) + rows.targets.argmax(dim=1)
    rows = Embedded(rows.vectors, torch.eye(3)[labels], rows.weights)
    ours = fit_regression(rows, CrossEntropy(), penalty=1 / 3).logits(rows.vectors).softmax(dim=1)
    theirs = LogisticRegression(C=3, tol=1e-8).fit(rows.vectors, labels).predict_proba(rows.vectors)
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_self_training_turns_the_boundary_towards_the_gap_between_the_labels(seed):
    rows, pool, objective = two_clouds(4, seed), two_clouds(1000, seed=1), CrossEntropy()
    plain = fit_regression(rows, objective, penalty=0.01)
    frozen = SimpleNamespace(regression=plain, rows=rows, penalty=0.01, vectors=lambda each: each)
    better = SelfTrainedEncoder(frozen, Neighbourhood(pool.vectors))
    unseen = two_clouds(1000, seed=3)
    before, after = (
        objective.accuracy(each.logits(unseen.vectors), unseen.targets) for each in (plain, better)
    )
    assert after > before
