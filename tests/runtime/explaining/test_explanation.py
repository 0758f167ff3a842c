import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import ticket_rows

import textcnn
from textcnn.explaining.spans import Stretches, strongest_phrases

WORDS = " ".join(row["text"] for row in ticket_rows(40)).split()
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=30).map(" ".join)


def assert_exact(model, text, label):
    why = model.explain(text, label=label)
    logits = model._engine.score([text], output="logits")[0]
    expected = logits[model.classes_.tolist().index(why.label)]
    expected = 2 * expected - logits.sum() if len(logits) == 2 else expected
    assert why.bias + sum(span.contribution for span in why.spans) == pytest.approx(
        expected, abs=1e-4
    )
    assert why.logit == pytest.approx(expected, abs=1e-4)
    assert all(0 <= span.start <= span.end <= len(text) for span in why.spans)
    return why


@given(text=TEXTS, label=st.sampled_from([None, "billing", "login"]))
def test_bias_and_contributions_add_up_to_the_logit(tickets, tags, text, label):
    for model in (tickets, tags):
        assert assert_exact(model, text, label).label == (
            label or next(iter(model.classify(text).scores))
        )


def test_with_two_labels_the_logit_is_a_margin():
    model, text = textcnn.load(), "A dull, dull film."
    against, towards = (assert_exact(model, text, label) for label in ("positive", "negative"))
    assert against.logit == pytest.approx(-towards.logit)
    assert 1 / (1 + np.exp(-towards.logit)) == pytest.approx(towards.score, abs=1e-5)


@pytest.mark.parametrize("before", [10, 4093, 4095, 9000])
def test_the_deciding_phrase_is_found_anywhere_in_a_long_text(tickets, before):
    text = "ﬁ… " + "thanks " * before + "forgot my password " + "thanks " * 300
    why = assert_exact(tickets, text, "login")
    phrase, start = why.phrases(1)[0], text.index("forgot")
    assert phrase.start < start + len("forgot my password")
    assert phrase.end > start


def test_phrases_do_not_overlap_and_take_sides():
    why = textcnn.load().explain(
        "The acting is superb, but the plot is a dull mess.", label="positive"
    )
    spans = sorted(why.phrases(5), key=lambda span: span.start)
    assert all(one.end <= other.start for one, other in pairwise(spans))
    best, worst = why.phrases(1)[0], why.phrases(1, against=True)[0]
    assert "superb" in why.text[best.start : best.end]
    assert {"dull", "mess"} & set(why.text[worst.start : worst.end].strip(".").split())


def test_negligible_phrases_are_left_out():
    starts, ends = np.array([[0, 3, 9], [2, 7, 12]])
    words = Stretches.summed(starts, ends, np.array([100.0, 3.1, 2.9]))
    assert [span.contribution for span in strongest_phrases(words, 50, False)] == [100.0, 3.1]


def test_an_unknown_label_lists_the_known_ones(tickets):
    with pytest.raises(textcnn.TextCNNError, match='"billing", "delivery", "login"'):
        tickets.explain("a", label="sales")


@pytest.mark.parametrize("word", ["don't", "don’t", "wasn't"])
def test_a_phrase_keeps_a_contraction_whole(word):
    why = textcnn.load().explain(f"The jokes {word} land")
    phrases = why.phrases(9) + why.phrases(9, against=True)
    words = {each for span in phrases for each in why.text[span.start : span.end].split()}
    assert word in words
    assert words <= set(why.text.split())


def test_a_pickled_explanation_keeps_its_limit_of_tokens(tickets):
    text = "hello, charged twice, the parcel is late"
    cut, whole = tickets.explain(text, max_tokens=3), tickets.explain(text)
    again = pickle.loads(pickle.dumps(cut))
    assert (again, again.phrases()) == (cut, cut.phrases())
    assert again.spans != whole.spans


def test_explaining_many_texts_is_explaining_each(tickets):
    texts = [row["text"] for row in ticket_rows(20)]
    assert tickets.explain(texts) == list(map(tickets.explain, texts))
