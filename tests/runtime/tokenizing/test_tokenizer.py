import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from project import SHIPPED, TAGS, TICKETS

from textcnn.engine import load_engine
from textcnn.tokenizing import encoders, words
from textcnn.tokenizing.offsets import encode_with_offsets

TOKENIZERS = [load_engine(path).tokenizer for path in (SHIPPED, TICKETS, TAGS)]
AWKWARD = (
    "ab eé\u0301\u0323ΣςİǰJ\u030cﬁ…\u1100\u1161\u11a8ｶﾞ好，👍\x00\n\x85\x1c\xa0\u200b\ud800'<>ﷺ"
)
TEXTS = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=200)
each_tokenizer = pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=["shipped", "bpe", "words"])


@each_tokenizer
@given(texts=st.lists(TEXTS, max_size=4))
@example(texts=["x" * 64, "x" * 65 + "!", "é" * 200, "𐐀" * 64, ""])
def test_the_c_extension_gives_the_python_encoders_ids(tokenizer, texts):
    native = encoders.native_encoder(tokenizer.vocabulary)
    assert native is not None, "the tests need a C compiler"
    assert native.encode(texts) == encoders.PythonEncoder(tokenizer.vocabulary).encode(texts)


def test_ids_stay_right_when_the_memos_overflow(monkeypatch):
    tokenizer = TOKENIZERS[1]
    monkeypatch.setattr(encoders, "MEMO_BYTES", 5000)
    reference = encoders.PythonEncoder(tokenizer.vocabulary)
    sample = [" ".join(f"w{number}" for number in range(0, 300_000, 101))]
    tokenizer.encode(" ".join(f"w{number}" for number in range(300_000)))
    assert tokenizer.encoder.encode(sample) == reference.encode(sample)
    assert len(reference._words) < 40


@given(text=TEXTS, repeats=st.integers(1, 9), word=st.integers(0, 300))
def test_a_text_in_blocks_has_the_ids_of_the_whole(text, repeats, word):
    tokenizer, text = TOKENIZERS[0], (text + "x" * word) * repeats
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "BLOCK", 70)
        streamed = np.concatenate(list(tokenizer.stream(text)))
    assert streamed.tolist() == tokenizer.encode(text).tolist()


@each_tokenizer
@given(text=TEXTS, most=st.none() | st.integers(1, 9))
def test_offsets_come_with_the_same_ids_and_run_forward(tokenizer, text, most):
    ids, starts, ends = encode_with_offsets(tokenizer.vocabulary, text, most)
    assert ids.tolist() == tokenizer.encode(text, most).tolist()
    assert ((starts >= 0) & (starts <= ends) & (ends <= len(text))).all()
    assert (np.diff(starts) >= 0).all()


def test_offsets_point_into_the_original_text():
    text = "ＧＯＯＤ  ﬁlm… İ"
    _, starts, ends = encode_with_offsets(TOKENIZERS[0].vocabulary, text, None)
    found = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    assert found[:6] == ["", "ＧＯＯＤ", "ﬁlm", "…", "…", "…"]
    assert set(found[6:-1]) == {"İ"}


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
            assert words.joins_previous(chr(int(parts[1], 16))), hex(code)
