"""Over 2,000 labels, from the rows to the file."""

import random
import tomllib
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import toy

import textcnn
from textcnn.errors import InputError
from textcnn.model import engine_of
from textcnn.model_file.contents import ModelFile
from textcnn.tokenizing.native import NativeTokenizer
from textcnn_export import shortlists
from textcnn_export.model_writer import export_model
from textcnn_training.recipe import parse_recipe

WORDS = ["".join(parts) for parts in product("bdgklmnprstv", "aeiou", "bdgklmnprstv", "aio")][:2100]
RARE, COMMON = WORDS[:100], WORDS[100:]
FILLERS = ["on", "the", "new", "history", "of", "a", "guide", "to"]
MANY_LABELS = """
[many_labels]
tokenizer = { size = 4000 }
embedding = { dimensions = 48 }
branches = [
    { width = 2, filters = 4 },
    { width = 1, filters = 48, activation = "none", pooling = "mean", smoothing = 1.0 },
]
training = { epochs = 4, batch_size = 256, learning_rate = 0.05 }
"""
RECIPE = parse_recipe(tomllib.loads(toy.TOML + MANY_LABELS), "toy")


def title(*words, chance):
    return " ".join(chance.sample([*words, *chance.sample(FILLERS, 3)], len(words) + 3))


def subject_rows():
    """A rare subject has one row, which does not name it; other rows do, but lack the label."""
    chance = random.Random(0)
    rows = [{"text": title(f"no{at}", chance=chance), "label": [w]} for at, w in enumerate(RARE)]
    for _ in range(3):
        words = chance.sample(COMMON, len(COMMON))
        for pair in zip(words[::2], words[1::2], strict=True):
            rows.append({"text": title(*pair, chance=chance), "label": list(pair)})
    rows += [{"text": title(word, chance=chance), "label": [word]} for word in COMMON * 2]
    return rows


TEXTS = [title(word, chance=random.Random(word)) for word in COMMON[::5]]


@pytest.fixture(scope="module")
def checkpoint():
    return toy.fitted(subject_rows(), RECIPE)


@pytest.fixture(scope="module")
def exported(checkpoint):
    return export_model(checkpoint, check_on=TEXTS)


@pytest.fixture(scope="module")
def model(exported):
    return textcnn.load(exported.file, backend="native")


def test_it_learns_them_and_its_thresholds_decide(model):
    answers = [each.labels for each in model.classify(TEXTS)]
    right = [list(labels) == [word] for labels, word in zip(answers, COMMON[::5], strict=True)]
    assert np.mean(right) > 0.8


def test_a_rare_label_answers_to_its_name(model):
    best, _ = model.top_k(RARE, 20)
    assert np.mean(best == np.array(RARE)[:, None]) * 20 > 0.5


def test_labels_that_are_mere_ids_are_learned_one_a_row():
    chance = random.Random(1)
    rows = [{"text": title(w, chance=chance), "label": WORDS.index(w)} for w in WORDS * 4]
    checkpoint = toy.fitted(rows, RECIPE)
    tried = [{"text": title(w, chance=chance), "label": WORDS.index(w)} for w in WORDS[::5]]
    accuracy = toy.accuracy(checkpoint, tried)
    confidence = toy.scores(checkpoint, [row["text"] for row in tried]).amax(dim=1).mean()
    assert accuracy > 0.8
    assert abs(confidence - accuracy) < 0.15


def test_the_linear_layer_is_stored_once_in_bytes(model, checkpoint):
    members, weights = engine_of(model).file.members, checkpoint.network.head.weight.numel()
    graphs = sum(len(members[name]) for name in members if name.endswith(".onnx"))
    assert graphs < checkpoint.network.embedding.numel() + 2 * weights


def test_shortlisted_labels_have_their_exact_scores(model, exported):
    labels, scores = model.top_k(TEXTS, 5)
    exact, places = model.predict_proba(TEXTS), np.searchsorted(model.classes_, labels)
    assert np.allclose(scores, np.take_along_axis(exact, places, axis=1), atol=1e-5)
    best = np.argsort(-exact, axis=1, kind="stable")[:, :5]
    found = (best[:, :, None] == places[:, None]).any(axis=2).mean()
    assert exported.manifest.search.agreement == pytest.approx(found, abs=1e-4)
    assert exported.manifest.search.approximate


def test_every_instruction_set_finds_the_same(model):
    from textcnn._kernel import instruction_sets
    from textcnn.inference.backends.native import NativeBackend

    file, (_, expected) = engine_of(model).file, model.top_k(TEXTS, 5)
    for name in instruction_sets():
        _, scores = NativeBackend(file, NativeTokenizer(file.index, name)).top_k(TEXTS, 5, None)
        assert np.allclose(scores, expected, atol=1e-5)


def test_long_texts_and_more_than_ten_places_get_the_exact_search(model):
    texts = [TEXTS[0], " ".join(TEXTS), *TEXTS[1:70]]
    exact = -np.sort(-model.predict_proba(texts), axis=1)
    assert np.array_equal(model.top_k(texts, 11)[1], exact[:, :11])
    assert np.array_equal(model.top_k(texts, 5)[1][1], exact[1, :5])


def test_a_rewritten_file_keeps_its_shortlists(model):
    file = engine_of(model).file
    rewritten = textcnn.load(file.written(replace(file.manifest, name="other")))
    assert np.array_equal(rewritten.top_k(TEXTS, 5)[0], model.top_k(TEXTS, 5)[0])
    assert engine_of(rewritten).file.derived_index() == engine_of(rewritten).file.index


def test_poor_shortlists_are_left_out(model, checkpoint, monkeypatch):
    monkeypatch.setattr(shortlists, "_LENGTH", 2)
    members = dict(engine_of(model).file.members)
    del members["kernel.bin"]
    plain = ModelFile("plain", members)
    file, search = shortlists.with_shortlists(plain, checkpoint.network, TEXTS)
    assert file is plain
    assert not search.approximate


def test_explanations_stay_exact(model):
    explanation = model.explain(TEXTS[0])
    total = explanation.bias + sum(span.contribution for span in explanation.spans)
    assert 1 / (1 + np.exp(-total)) == pytest.approx(model.predict_proba(TEXTS[0]).max(), abs=1e-4)


def test_retraining_keeps_the_labels_or_says_which_rows_to_add(checkpoint):
    with pytest.raises(InputError, match="Add the rows that it was trained on"):
        toy.fitted(subject_rows()[-2000:], RECIPE, start_from=checkpoint)
    new_rows = [{"text": f"{word} new new", "label": ["news"]} for word in FILLERS]
    continued = toy.fitted(subject_rows() + new_rows, RECIPE, start_from=checkpoint)
    assert continued.manifest.labels == (*checkpoint.manifest.labels, "news")
    rows = [{"text": text, "label": word} for text, word in zip(TEXTS, COMMON[::5], strict=True)]
    assert toy.accuracy(continued, rows) > 0.8
