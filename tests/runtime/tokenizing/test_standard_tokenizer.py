"""`tokenizer.json` is a standard file. The release check runs this on tokenizers 0.23 and 1.0."""

import json

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from project import LANGUAGE, SHIPPED, TAGS, TICKETS, example

import textcnn
from textcnn.inference.engine import load_engine


def with_library(engine):
    library = tokenizers.Tokenizer.from_str(engine.file.members["tokenizer.json"].decode())
    return engine, library if tokenizers.__version__.startswith("0.") else library.compile()


PATHS = [SHIPPED, TICKETS, TAGS, LANGUAGE]
PAIRS = [with_library(load_engine(path)) for path in PATHS]


@pytest.mark.parametrize(("engine", "library"), PAIRS)
def test_the_library_gives_the_probes_ids(engine, library):
    for probe in json.loads(engine.file.members["probes.json"]):
        assert list(library.encode(probe["text"]).ids) == probe["ids"]


@pytest.mark.parametrize(("engine", "library"), PAIRS)
@given(
    text=st.text(
        st.characters(max_codepoint=0x52F) | st.sampled_from("好，👍ｶﾞ한\u3000 abc"), max_size=150
    )
)
def test_our_tokenizer_agrees_with_the_library(engine, library, text):
    assert engine.tokenizer.encode(text).tolist() == list(library.encode(text).ids)


@given(st.lists(st.sampled_from([*"<>/aaw.:;&=7 é", "<style", "www", "amp"]), max_size=40))
def test_the_library_leaves_out_the_same_noise(parts):
    (engine, library), text = PAIRS[-1], "".join(parts)
    assert engine.tokenizer.encode(text).tolist() == list(library.encode(text).ids)


@pytest.mark.parametrize("path", PATHS)
def test_the_minimal_loader_agrees_with_the_runtime(path):
    scores, model = example("minimal_loader")["load"](path), textcnn.load(path)
    for text in ("", "Charged twice!", "ΟΔΟΣ 今天 👍 <pad>", "cannot sign in " * 200):
        assert scores(text) == pytest.approx(model.classify(text).scores, abs=1e-5)
