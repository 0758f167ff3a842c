"""The start from naive Bayes, and what goes with it in the recipe for languages."""

import json
import random

import numpy as np
import pytest
import toy
from project import cli, ticket_rows, write_jsonl

import textcnn
from textcnn.errors import InputError
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_training.recipe import load_recipe
from textcnn_training.starts.token_shares import label_shares

ENDINGS = ["ung", "ions", "ski", "inen", "escu"]


def made_up_languages(count, seed=0):
    """They share their stems. The first has twenty times the rows of each of the others."""
    chance = random.Random(seed)
    stems = ["".join(random.Random(at).choices("bdgmprtaeo", k=4)) for at in range(60)]
    endings = chance.choices(ENDINGS, [1 if seed else 20, 1, 1, 1, 1], k=count)
    return [
        {"text": " ".join(stem + ending for stem in chance.choices(stems, k=5)), "label": ending}
        for ending in endings
    ]


@pytest.fixture(scope="module")
def barely_trained():
    recipe = toy.but(load_recipe("languages"), learning_rate=1e-9)
    return toy.fitted(made_up_languages(1200), recipe, valid=made_up_languages(50, seed=1))


def test_it_starts_right_and_swamps_no_rare_label(barely_trained):
    assert toy.accuracy(barely_trained, made_up_languages(200, seed=2)) > 0.95


def test_digits_and_signs_count_for_nothing(barely_trained):
    signs, others = toy.scores(barely_trained, ["12, 34!", "5678, 9!"]).numpy()
    assert signs == pytest.approx(others, abs=0.03)
    assert signs.argmax() == barely_trained.manifest.labels.index(ENDINGS[0])  # the commonest


def test_a_users_own_model_answers_none_of_these_and_keeps_that_when_continued(here):
    english = [row | {"label": "en"} for row in ticket_rows(600)]
    made_up = {row["text"]: row for row in made_up_languages(900)}.values()
    ung, ions = ([row for row in made_up if row["label"] == each] for each in ("ung", "ions"))
    write_jsonl("rows.jsonl", english + ung[1:])
    cli("train", "rows.jsonl", "--recipe", "languages", "-o", "first.textcnn")
    cli("train", "rows.jsonl", "--from", "first.pt", "-o", "second.textcnn")
    known = ["hello, my parcel is late, thanks", ung[0]["text"]]
    unknown = ["12, 34!", "Мы перенесли встречу.", "xkcd qwwx zzjq vvkx", ions[0]["text"]]
    for name in ("first.textcnn", "second.textcnn"):
        model = textcnn.load(name)
        assert model.classes_.tolist() == ["en", "ung"]
        assert model.predict(known, min_score=0.65).tolist() == ["en", "ung"]
        assert model.predict(unknown).tolist() == [None] * 4
        assert json.loads(cli("info", "-m", name, "--json").stdout)["format_version"] == 4


def test_a_label_in_two_scripts_is_as_likely_in_each():
    counts, scripts = np.array([[50.0, 100.0], [50.0, 0.0]]), np.array([0, 1])
    shares = label_shares(counts, scripts, discount=0)
    assert shares[0, 0] == pytest.approx(shares[0, 1])


def test_a_words_last_token_is_marked(barely_trained):
    vocabulary = Vocabulary.from_json(barely_trained.tokenizer_json)
    spelled = [vocabulary.tokens[id_] for id_ in vocabulary.encode_word("skiski")]
    assert "".join(spelled) == "skiski "


def test_the_embedding_and_the_bag_grow_with_the_labels():
    rows = [{"text": f"w{at % 70}x and w{at}y", "label": at % 70} for at in range(1400)]
    network = toy.fitted(rows, load_recipe("languages")).network
    assert network.embedding.shape[1] == network.head.in_features == 70


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"branches": [{"width": 2, "filters": 4, "counts": 1.0}]}, "linear mean"),
        ({"branches": [{"width": 1, "filters": 4, "none_of_these": 0.3}]}, "needs counts"),
        ({"tokenizer": {"word_ends": True}, "embedding": {"start": "encoder"}}, "word_ends"),
    ],
)
def test_settings_that_cannot_go_together_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        toy.recipe(**changes)
