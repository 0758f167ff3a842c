"""The kernel's tables against Python's, on every code point that both know."""

import sys
import unicodedata

import numpy as np
import pytest
from generated import native_tokenizer
from hypothesis import given
from hypothesis import strategies as st
from project import ROOT

from textcnn.tokenizing.vocabulary import BYTE_TOKENS, Vocabulary
from textcnn.tokenizing.words import WORD, Normalizer

KNOWN = [
    character
    for character in map(chr, range(sys.maxunicode + 1))
    if unicodedata.category(character) != "Cn"
]
CHANGING = [each for each in KNOWN if not unicodedata.is_normalized("NFKD", each)]
JOINING = list(filter(Normalizer().joins_previous, KNOWN))


def reader(normalizer):
    """With only bytes for tokens, the ids spell the normalised text, less its spaces."""
    ids = {token: at for at, token in enumerate(BYTE_TOKENS)}
    vocabulary = Vocabulary(ids, BYTE_TOKENS, {}, tuple(range(256)), None, normalizer, None)
    encode = native_tokenizer(vocabulary).encode

    def agrees(text):
        found = encode(text).astype(np.uint8).tobytes().decode()
        return found == "".join(WORD.findall(normalizer(text)))

    return agrees


READERS = [reader(Normalizer()), reader(Normalizer(lowercase=False, drops_invisible=False))]


def test_the_tables_are_no_older_than_pythons():
    title = (ROOT / "runtime/kernel/unicode/tables.h").read_text().split()[2]
    assert int(title.split(".")[0]) >= int(unicodedata.unidata_version.split(".")[0])


@pytest.mark.parametrize("agrees", READERS)
@pytest.mark.parametrize("setting", ["{} ", "a{}\u0323 ", "a\u0301{} "])
def test_every_character_alone_and_beside_marks(agrees, setting):
    for start in range(0, len(KNOWN), 5000):
        text = "".join(map(setting.format, KNOWN[start : start + 5000]))
        assert agrees(text), f"from U+{ord(KNOWN[start]):04X} on"


@pytest.mark.parametrize("agrees", READERS)
def test_every_decomposition_composes_again(agrees):
    assert agrees(" ".join(unicodedata.normalize("NFKD", each) for each in CHANGING))


def test_marks_of_every_two_classes_are_put_in_order():
    marks = {unicodedata.combining(each): each for each in JOINING}.values()
    assert READERS[0](" ".join(f"o{one}{other}" for one in marks for other in marks))


@given(
    characters=st.lists(st.sampled_from(CHANGING) | st.sampled_from(JOINING), max_size=300),
    form=st.sampled_from(["NFC", "NFD"]),
)
def test_mixtures(characters, form):
    text = "".join(unicodedata.normalize(form, each) for each in characters)
    assert all(agrees(text) for agrees in READERS)
