import sys
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from generated import ANY_TEXT, SHORT_TEXT, native_tokenizer
from hypothesis import example, given
from hypothesis import strategies as st
from project import LANGUAGE, SHIPPED, TAGS, TICKETS

from textcnn._kernel import instruction_sets
from textcnn.inference.engine import load_engine
from textcnn.tokenizing import reference, words
from textcnn.tokenizing.reference import ReferenceTokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import Normalizer

VOCABULARIES = [load_engine(path).file.vocabulary for path in (SHIPPED, TICKETS, TAGS)]
VOCABULARIES.append(replace(VOCABULARIES[0], normalizer=Normalizer(lowercase=False), markers=None))
FOLDS = (("ıé", "i"), ("İ", "I"), ("ß", "ss"), ("’", "'"), ("\u06cc", "\u064a"))
FOLDING = replace(VOCABULARIES[1], normalizer=Normalizer(folds=FOLDS))
VOCABULARIES.append(FOLDING)
VOCABULARIES.append(load_engine(LANGUAGE).file.vocabulary)
TOKENIZERS = [native_tokenizer(vocabulary) for vocabulary in VOCABULARIES]
PAIRS = [
    pytest.param(
        native_tokenizer(vocabulary, name), ReferenceTokenizer(vocabulary), id=f"{name}-{at}"
    )
    for name in instruction_sets()
    for at, vocabulary in enumerate(VOCABULARIES)
]


@pytest.mark.parametrize(("kernel", "python"), PAIRS)
@given(text=ANY_TEXT, most=st.none() | st.integers(1, 9) | st.integers(1, 3000))
@example(text="x" * 64 + " " + "x" * 65 + "!" + "é" * 200 + " " + "𐐀" * 64, most=None)
@example(text=" ".join(("é" * 63, "é" * 64, "é" * 128, "a." * 5000)), most=None)
@example(text=" " * 9000 + "e" + "\u0301\u0323" * 500 + "ﷺ" * 900 + "x" * 9000, most=None)
def test_the_kernel_gives_the_references_ids_and_offsets(kernel, python, text, most):
    expected = python.locate(text, most)
    for tokenizer in (python, kernel):
        assert tokenizer.encode(text, most).tolist() == expected.ids.tolist()
        assert np.concatenate(list(tokenizer.stream(text, most))).tolist() == expected.ids.tolist()
    assert np.array_equal(kernel.locate(text, most), expected)
    assert ((expected.starts <= expected.ends) & (expected.ends <= len(text))).all()
    assert (np.diff(expected.starts, prepend=0) >= 0).all()


NOISY = ["<", ">", "<style", "<script>", "</p", "<!", "&amp;", "&", ";", "www.", "://", "@", "7"]
NOISY += [*"aaawww===!{ \né\u0301\xad", "abcdefgh", "b" * 5000, "<a " + "é" * 3000]


@given(
    st.lists(st.lists(st.sampled_from(NOISY), max_size=12).map("".join), min_size=30, max_size=30)
)
def test_noise_is_left_out_as_the_reference_does(texts):
    python = ReferenceTokenizer(VOCABULARIES[-1])
    for text in texts:
        assert np.array_equal(TOKENIZERS[-1].locate(text), python.locate(text))
        assert TOKENIZERS[-1].encode(text).tolist() == python.encode(text).tolist()


@pytest.mark.parametrize(
    "part", ["<", "<a", "<style", "a", "ab", "&a", "ww.", "!?", "a&amp;", "aaab"]
)
def test_a_long_text_of_unfinished_noise_takes_no_more_than_its_length(part):
    """Time that grew with the square would be hours."""
    text = part * (1_000_000 // len(part))
    assert np.array_equal(
        TOKENIZERS[-1].encode(text), ReferenceTokenizer(VOCABULARIES[-1]).encode(text)
    )


# Bases, some with marks of their own; marks of several classes that compose, decompose or neither.
MARKED = "aeéệกิุ่ำकािँ़्ေီ\u0301\u0323\u0334\u0316\u0340\u0344\u05b0\u0f73\u1161\xad ."


@given(st.lists(st.text(st.sampled_from(MARKED), max_size=8), min_size=40, max_size=40))
@example(["ก" + "ิ" * 9000 + "\u0301", "ก่" * 682 + "ุ", "x" * 4094 + "é\u0316\u0323"])
def test_marks_in_any_order_give_the_references_ids(texts):
    python = ReferenceTokenizer(VOCABULARIES[-1])
    for text in texts:
        assert TOKENIZERS[-1].encode(text).tolist() == python.encode(text).tolist()


def test_ids_stay_right_when_the_memos_overflow(monkeypatch):
    monkeypatch.setattr(reference, "MEMO_BYTES", 5000)
    python = ReferenceTokenizer(VOCABULARIES[1])
    many = [f"w{number} {chr(0x4E00 + number % 20_000)}\u0301" for number in range(300_000)]
    TOKENIZERS[1].encode(" ".join(many))
    sample = " ".join(many[::101])
    assert TOKENIZERS[1].encode(sample).tolist() == python.encode(sample).tolist()
    assert len(python._words) < 40


@pytest.mark.parametrize("count", [70_000, 140_000])
def test_ids_past_sixteen_bits(count):
    tokens = [*VOCABULARIES[2].tokens, *(f"w{number}" for number in range(count))]
    ids = {token: at for at, token in enumerate(tokens)}
    tokenizer = native_tokenizer(Vocabulary(ids, tokens, {}, (), 3, Normalizer(), None))
    assert tokenizer.encode(f"{tokens[-1]} {tokens[-1]}").tolist() == [len(tokens) - 1] * 2


@given(text=SHORT_TEXT, repeats=st.integers(1, 9), word=st.integers(0, 300))
def test_a_text_in_blocks_has_the_ids_of_the_whole(text, repeats, word):
    tokenizer, text = ReferenceTokenizer(VOCABULARIES[0]), (text + "x" * word) * repeats
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "BLOCK", 70)
        streamed = np.concatenate(list(tokenizer.stream(text)))
    assert streamed.tolist() == tokenizer.encode(text).tolist()


def test_offsets_point_into_the_original_text():
    text = "ＧＯＯＤ  ﬁlm… İ"
    _, starts, ends = TOKENIZERS[0].locate(text)
    found = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    assert found[:6] == ["", "ＧＯＯＤ", "ﬁlm", "…", "…", "…"]
    assert set(found[6:-1]) == {"İ"}


@pytest.mark.parametrize("kind", [native_tokenizer, ReferenceTokenizer])
def test_invisible_characters_change_no_id_of_a_new_model(kind):
    new, old = kind(FOLDING), kind(VOCABULARIES[1])
    for mark in "\xad\u2060\u200b\u200e\u200f\u202b\u2067\u061c\ufeff":
        for text in ("a refund, please", "cafe\u0301 한\u1100\u1161", "x" * 9000, ""):
            marked = mark + mark.join(text) + mark
            assert new.encode(marked).tolist() == new.encode(text).tolist()
        assert new.encode(mark * 20_000 + "refund").tolist() == new.encode("refund").tolist()
        assert old.encode(f"re{mark}fund").tolist() != old.encode("refund").tolist()
    for meaningful in ("می\u200cروم", "क्\u200dष", "👩\u200d🔬"):
        bare = meaningful.replace("\u200c", "").replace("\u200d", "")
        assert new.encode(meaningful).tolist() != new.encode(bare).tolist()
    text = "\ufeffa re\xadfund!"
    _, starts, ends = new.locate(text)
    assert [text[slice(*span)] for span in zip(starts, ends, strict=True)][1:-1] == [
        "a",
        "re\xadfund",
        "!",
    ]


def test_a_typed_special_token_stays_text():
    assert min(TOKENIZERS[0].encode("<pad> <s> </s> <unk>")[1:-1]) > 3


def test_max_tokens_keeps_the_beginning_and_the_markers():
    tokenizer = TOKENIZERS[0]
    cut = tokenizer.encode_batch(["a good film about war", "a"], max_tokens=2)
    assert cut[0].tolist() == tokenizer.encode("a good").tolist()
    assert cut[1].tolist() == tokenizer.encode("a").tolist()


def test_every_character_that_composes_is_known_to_join_the_one_before():
    for code in range(sys.maxunicode + 1):
        parts = unicodedata.decomposition(chr(code)).split()
        if len(parts) == 2 and parts[0][0] != "<" and unicodedata.is_normalized("NFC", chr(code)):
            assert Normalizer().joins_previous(chr(int(parts[1], 16))), hex(code)
