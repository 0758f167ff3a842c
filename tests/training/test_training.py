import json
from collections import Counter

import numpy as np
import pytest
import torch
import toy
from hypothesis import given
from hypothesis import strategies as st
from project import ticket_rows

from textcnn import TextCNNError
from textcnn.bpe import Vocabulary
from textcnn.sequences import Sequences
from textcnn.tokenizer import Tokenizer
from textcnn_training import augment, encoder, loop
from textcnn_training.calibration import calibrate
from textcnn_training.examples import Examples, split_validation, text_key
from textcnn_training.fit import fit
from textcnn_training.network import network_logits
from textcnn_training.preparation import Plan, prepare
from textcnn_training.recipe import TokenizerSettings
from textcnn_training.run import Run
from textcnn_training.thresholds import label_thresholds, precision_threshold
from textcnn_training.transfer import transfer_texts
from textcnn_training.vocabulary import learn_vocabulary, tokenizer_json
from textcnn_training.word_vectors import vectors_for


def test_a_vocabulary_is_repeatable_and_spells_what_it_never_saw():
    texts, settings = [row["text"] for row in ticket_rows(100)], TokenizerSettings(size=330)
    learned = learn_vocabulary(texts, settings)
    assert learned == learn_vocabulary(texts[::-1], settings)
    assert len(json.loads(learned)["model"]["vocab"]) == 330
    tokenizer = Tokenizer(learned)
    assert [tokenizer.vocabulary.tokens[id_] for id_ in tokenizer.encode("é")] == [
        "<0xC3>",
        "<0xA9>",
    ]


def test_the_split_is_stratified_and_keeps_duplicates_together():
    texts = [f"Text {at % 500}" if at < 500 else f"text  {at % 500}" for at in range(1000)] + [
        "rare"
    ]
    labels = [("a",) if at % 5 else ("b",) for at in range(1000)] + [("c",)]
    train, valid = split_validation(Examples(texts, labels), np.random.default_rng(0))
    assert Counter(valid.labels) == {("a",): 80, ("b",): 20}
    assert not set(map(text_key, train.texts)) & set(map(text_key, valid.texts))
    assert len(train) + len(valid) == len(texts)


def test_the_seed_decides_the_model_and_the_callers_randomness_is_left_alone():
    before = torch.random.get_rng_state()
    same, other = (
        fit(toy.examples(ticket_rows(200)), None, Plan(toy.recipe()), Run(seed))[0]
        for seed in (0, 1)
    )
    assert torch.equal(same.network.head.weight, toy.checkpoint().network.head.weight)
    assert not torch.equal(same.network.head.weight, other.network.head.weight)
    assert torch.equal(before, torch.random.get_rng_state())


def test_early_stopping_keeps_the_best_epoch(monkeypatch):
    losses, seen = iter([0.5, 0.3, 0.4, 0.35, 0.1]), []

    def validate(learner, *_):
        seen.append(learner.network.branches[0].layers[0].weight.detach().clone())
        return {"valid_loss": next(losses), "valid_accuracy": 0}

    monkeypatch.setattr(loop, "_validate", validate)
    recipe = toy.recipe(precision="float32", training={"epochs": 9, "patience": 2})
    checkpoint, _ = fit(toy.examples(ticket_rows(60)), None, Plan(recipe), Run())
    assert len(checkpoint.manifest.history) == 4
    assert torch.equal(checkpoint.network.branches[0].layers[0].weight, seen[1])


def top_scores(checkpoint, texts):
    return network_logits(
        checkpoint.network, Tokenizer(checkpoint.tokenizer_json).encode_batch(texts)
    ).softmax(dim=1)


def test_gibberish_scores_low():
    real, noise = top_scores(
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
        top_scores(
            fit(toy.examples(rows), None, Plan(toy.recipe(), balanced=flag), Run())[0], texts
        )[:, 1].mean()
        for flag in (False, True)
    )
    assert [plain, balanced] == pytest.approx([0.1, 0.5], abs=0.05)


def test_calibration_undoes_overconfidence():
    torch.manual_seed(0)
    logits = torch.randn(5000, 3) * 2
    targets = torch.eye(3)[torch.multinomial(logits.softmax(dim=1), 1)[:, 0]]
    assert calibrate(logits * 4, targets, torch.ones(5000), False)[0] == pytest.approx(
        0.25, rel=0.1
    )


def test_a_rare_label_gets_the_shared_threshold():
    truth = np.zeros((100, 4), bool)
    truth[:40, 0] = truth[:40, 1] = truth[:2, 2] = truth[:3, 3] = True
    scores = np.where(truth, [0.9, 0.3, 0.9, 0.3], [0.7, 0.1, 0.0, 0.0]).astype(np.float32)
    first, second, rare, rarer = label_thresholds(scores, truth)
    assert (first, second) == pytest.approx((0.8, 0.2))
    assert rare == rarer


def test_rare_labels_share_a_threshold_that_they_can_reach():
    truth = np.zeros((400, 3), bool)
    truth[:200, 0] = truth[:12, 1] = truth[:9, 2] = True
    scores = np.where(truth, [0.9, 0.1, 0.12], [0.5, 0.02, 0.01]).astype(np.float32)
    assert label_thresholds(scores, truth) == pytest.approx((0.7, 0.06, 0.06))


def test_a_precision_is_reached_or_said_to_be_out_of_reach():
    best = np.linspace(0.99, 0.6, 100, dtype=np.float32)
    scores = np.stack([best, 1 - best], axis=1)
    report = precision_threshold(scores, np.eye(2, dtype=bool)[[0] * 45 + [1] * 55], False, 0.9)
    assert (report["reached"], report["answered"], report["precision"]) == (True, 0.5, 0.9)
    assert not precision_threshold(scores, np.eye(2, dtype=bool)[[0, 1] * 50], False, 0.9)[
        "reached"
    ]


@given(rows=st.lists(st.lists(st.integers(4, 9), max_size=5), min_size=1, max_size=5))
def test_markers_go_around_each_row_and_come_off_again(rows):
    bare = Sequences.of([np.array(row, np.int32) for row in rows])
    marked = augment.with_markers(bare, (1, 2))
    assert [marked[at].tolist() for at in range(len(rows))] == [[1, *row, 2] for row in rows]
    assert augment.without_markers(marked, (1, 2)).ids.tolist() == bare.ids.tolist()


VECTORS = {"Good": [9, 9], "good": [1, 2], "BAD": [3, 4], "other": [5, 6]}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()).encode()
BINARY = b"4 2\n" + b"".join(
    word.encode() + b" " + np.array(row, "<f4").tobytes() + b"\n" for word, row in VECTORS.items()
)


@pytest.mark.parametrize("content", [GLOVE, b"4 2\r\n" + GLOVE.replace(b"\n", b" \r\n"), BINARY])
def test_word2vec_and_glove_files(tmp_path, content):
    (path := tmp_path / "vectors").write_bytes(content)
    vocabulary = Vocabulary.from_json(tokenizer_json(["good", "bad"], None, True, False))
    assert vectors_for(path, vocabulary, 2, Run())[-2:].tolist() == [[1, 2], [3, 4]]
    with pytest.raises(TextCNNError, match="2 dimensions, where the recipe has 300"):
        vectors_for(path, vocabulary, 300, Run())


def test_the_encoder_lends_words_and_text_that_it_covers_badly_is_noticed(tmp_path):
    recipe = toy.recipe(
        tokenizer={"borrow_up_to": 1000}, embedding={"start": "encoder", "dimensions": 8}
    )
    texts = [row["text"] for row in ticket_rows(50)]
    prepared = prepare(texts, Plan(recipe, toy.tiny_encoder(tmp_path)), Run())
    assert "borrowed" in prepared.tokenizer.vocabulary.ids
    assert encoder._share_covered(prepared.encoder.tokenizer, texts) == 1
    assert encoder._share_covered(prepared.encoder.tokenizer, ["das Paket ist spät", "很好"]) == 0
    made = transfer_texts(
        texts,
        ["My own text"],
        500,
        prepared.tokenizer.vocabulary,
        prepared.start,
        np.random.default_rng(0),
    )
    assert made[0] == "My own text"
    assert len(set(made) - set(texts)) > 20
