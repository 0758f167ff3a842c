"""`textcnn.fasttext`, beside the real package."""

import math
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from project import PRICES, STRICT, TICKETS, ticket_rows, vague_rows

import textcnn
import textcnn.fasttext
import textcnn.fasttext as ours

fasttext = pytest.importorskip("fasttext")
TEXTS = ["my card was charged twice", "where is my parcel", "hm"]
MODEL = ours.load_model(TICKETS)


def write_lines(path, rows):
    Path(path).write_text("".join(f"__label__{row['label']} {row['text']}\n" for row in rows))
    return str(path)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    lines = write_lines(tmp_path_factory.mktemp("fasttext") / "rows.txt", ticket_rows(300))
    return fasttext.train_supervised(lines, dim=8, epoch=20, thread=12, verbose=0)


def shape(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return (
        (type(value), list(map(shape, value))) if isinstance(value, list | tuple) else type(value)
    )


@pytest.mark.parametrize("text", [TEXTS[0], TEXTS, []])
@pytest.mark.parametrize("options", [{}, {"k": 2}, {"k": 9}, {"k": -1}, {"threshold": 1.5}])
def test_predict_gives_fasttexts_types_and_shapes(real, monkeypatch, text, options):
    with monkeypatch.context() as patch:  # what `copy=False` meant in NumPy 1
        patch.setattr(np, "array", lambda values, copy=None: np.asarray(values))
        expected = real.predict(text, **options)
    assert shape(MODEL.predict(text, **options)) == shape(expected)


def test_predict_ranks_the_models_own_scores_and_takes_line_breaks(tickets):
    texts = [row["text"].replace(" ", "\n", 1) for row in vague_rows(40)]
    model = pickle.loads(pickle.dumps(MODEL))
    in_a_list = zip(*model.predict(texts, k=-1, threshold=0.2), strict=True)
    for text, together in zip(texts, in_a_list, strict=True):
        scores = tickets.classify(text).scores
        expected = {f"__label__{label}": score for label, score in scores.items() if score >= 0.2}
        for labels, found in (together, model.predict(text, k=-1, threshold=0.2)):
            assert list(labels) == list(expected)
            assert found.tolist() == pytest.approx(list(expected.values()), abs=1e-6)


def test_labels_and_figures_are_counted_as_fasttext_counts_them(real, here, monkeypatch):
    lines = write_lines("test.txt", vague_rows(60))
    with open(lines, "a") as file:
        file.write("no label\n\n__label__other hm\nmy __label__login card __label__billing\n")
    assert sorted(MODEL.labels) == sorted(MODEL.get_labels()) == sorted(real.labels)
    Path("cr.txt").write_bytes(Path(lines).read_bytes().replace(b"\n", b"\r"))
    assert MODEL.test("cr.txt") == MODEL.test(lines)
    assert shape(MODEL.test(lines)) == shape(real.test(lines))
    # With fastText's answers in place of ours, the figures must be fastText's too.
    monkeypatch.setattr(MODEL, "predict", real.predict)
    for options in ({}, {"k": 2}, {"k": -1, "threshold": 0.34}):
        assert MODEL.test(lines, **options) == pytest.approx(real.test(lines, **options))
        for label, figures in real.test_label(lines, **options).items():
            found = MODEL.test_label(lines, **options)[label]
            assert found == pytest.approx(figures, nan_ok=True)
    assert math.isnan(MODEL.test(lines, threshold=2)[1])


def test_what_is_not_offered_says_what_to_use(real, here):
    real.save_model("old.bin")
    for call, message in [
        (lambda: ours.load_model("old.bin"), "train TEXTS --teacher"),
        (lambda: ours.load_model(PRICES), "textcnn.load(path).predict"),
        (lambda: ours.train_supervised("rows.txt"), "textcnn train"),
        (lambda: MODEL.get_sentence_vector("a"), "model2vec"),
        (lambda: MODEL.get_labels(include_freq=True), "counts"),
        (lambda: MODEL.predict("a", k=0), "-1 for all"),
        (lambda: MODEL.test("absent.txt"), "absent.txt"),
    ]:
        with pytest.raises(textcnn.TextCNNError, match=re.escape(message)):
            call()
    assert not hasattr(MODEL, "quantize")
    with pytest.raises(ValueError, match="cannot read"):
        ours.load_model("absent.textcnn")


def test_the_names_that_other_programs_import_are_there_and_advise_when_called():
    from textcnn.fasttext import train_supervised
    from textcnn.fasttext.FastText import _FastText

    assert isinstance(MODEL, _FastText)
    with pytest.raises(textcnn.TextCNNError, match="textcnn train"):
        train_supervised("rows.txt")


def test_the_models_answer_comes_first():
    texts = [row["text"] for row in vague_rows(200)]
    answers, model = textcnn.load(STRICT).predict(texts), textcnn.fasttext.load_model(STRICT)
    assert (answers != textcnn.load(STRICT).top_k(texts, 1)[0][:, 0]).any()
    assert model.predict(texts)[0] == [[f"__label__{answer}"] for answer in answers]
    for text, prediction in zip(texts, textcnn.load(STRICT).classify(texts), strict=True):
        passing = {(s, f"__label__{label}") for label, s in prediction.scores.items() if s >= 0.2}
        assert set(model.f.predict(text + "\n", -1, 0.2, "strict")) == passing
