"""The kernel on networks of every shape that it covers, against the format's own arithmetic."""

from dataclasses import replace

import numpy as np
import pytest
from generated import ANY_TEXT, BAG, MAX_RELU, SHAPES, Network, native_tokenizer
from hypothesis import given
from hypothesis import strategies as st
from project import FAST

from textcnn import _kernel
from textcnn.data.named_arrays import int32s, pack
from textcnn.inference.engine import load_engine
from textcnn.tokenizing.native import vocabulary_arrays

VOCABULARY = replace(load_engine(FAST).file.vocabulary, markers=None)
TOKENS = len(VOCABULARY.ids)
TOKENIZERS = {name: native_tokenizer(VOCABULARY, name) for name in _kernel.instruction_sets()}
PORTABLE = TOKENIZERS["portable"]
SMALL = Network.generated(([(MAX_RELU, 2, 0, 4), (BAG, 1, 3, 2)], 3, 0), TOKENS)


def built(network, tokenizer=PORTABLE):
    return _kernel.Network(tokenizer.kernel, network.index(), b"")


@pytest.mark.parametrize("instruction_set", TOKENIZERS)
@given(
    shape=SHAPES, texts=st.lists(ANY_TEXT, min_size=1, max_size=2), copies=st.sampled_from([1, 19])
)
def test_scores_alone_and_in_a_batch(instruction_set, shape, texts, copies):
    network, tokenizer = Network.generated(shape, TOKENS), TOKENIZERS[instruction_set]
    kernel, labels = built(network, tokenizer), len(network.head_bias)
    expected = np.stack([network.outputs(tokenizer.encode(text)) for text in texts] * copies)
    for activation in range(3):
        scores, alone = np.empty((len(expected), labels), np.float32), np.empty(labels, np.float32)
        kernel.score(texts * copies, -1, activation, scores)
        kernel.score_ids(tokenizer.encode(texts[0]), activation, alone)
        np.testing.assert_allclose(scores, expected[:, activation], atol=1e-5)
        assert np.array_equal(alone, scores[0])


@pytest.mark.parametrize("instruction_set", TOKENIZERS)
def test_a_logit_of_many_filters_is_rounded_little(instruction_set):
    """Terms of one sign, as in a rare tag's logit. One running total errs by about 1e-6."""
    network = Network.generated(([(MAX_RELU, 1, 0, 1500)], 170, 0), TOKENS)
    network = replace(
        network, head_weight=-np.abs(network.head_weight), head_bias=-np.ones(170, "f")
    )
    tokenizer, logits = TOKENIZERS[instruction_set], np.empty(170, np.float32)
    ids = tokenizer.encode("The film was unforgettably dull")
    built(network, tokenizer).score_ids(ids, 0, logits)
    np.testing.assert_allclose(logits, network.outputs(ids)[0], rtol=4e-7)


@given(shape=SHAPES, ids=st.lists(st.integers(0, TOKENS - 1), max_size=20))
def test_feature_maps_and_winners(shape, ids):
    network, ids = Network.generated(shape, TOKENS), np.array(ids, np.int32)
    kernel, maps = built(network), list(network.feature_maps(ids))
    for position, expected in enumerate(maps):
        kernel.feature_map(ids, position, 0, found := np.empty_like(expected))
        assert np.array_equal(found, expected)
    pooled, highest = np.empty((2, network.head_weight.shape[1]))
    kernel.winners(ids, pooled, highest, winners := np.empty(len(pooled), np.int64))
    np.testing.assert_allclose(pooled, network.pooled(ids), atol=1e-6)
    assert winners.tolist() == np.concatenate([each.argmax(axis=0) for each in maps]).tolist()


def with_branch(**changes):
    names = ("pooling", "width", "smoothing", "weight", "bias", "step")
    first = dict(zip(names, SMALL.branches[0], strict=True))
    return replace(SMALL, branches=(tuple((first | changes).values()), SMALL.branches[1]))


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (replace(SMALL, embedding=SMALL.embedding[:-1]), "sizes"),
        (replace(SMALL, head_bias=SMALL.head_bias[:-1]), "sizes"),
        (replace(SMALL, branches=()), "sizes"),
        (with_branch(width=3), "sizes"),
        (with_branch(width=-2), "sizes"),
        (with_branch(pooling=7), "sizes"),
        (with_branch(step=SMALL.branches[0][5][:-1]), "sizes"),
        (with_branch(step=-SMALL.branches[0][5]), "weights"),
        (with_branch(weight=SMALL.branches[0][3] * 1e30), "weights"),
        (with_branch(weight=SMALL.branches[0][3] * np.nan), "weights"),
    ],
)
def test_unsound_weights_are_refused(network, message):
    with pytest.raises(ValueError, match=f"its {message}"):
        built(network)


@pytest.mark.parametrize(
    "change",
    [
        {"merges": int32s([1, 2, TOKENS])},
        {"merges": int32s([1, 2, 3, 1, 2, 4])},
        {"byte_ids": np.zeros(255, np.int32)},
        {"byte_ids": np.zeros(256, np.float32)},
        {"token.bytes": np.zeros(5, np.uint8)},
        {"start": int32s(1)},
        {"unknown": int32s(TOKENS)},
        {"folds": int32s([ord("a"), ord("b"), 0])},
    ],
)
def test_an_unsound_vocabulary_is_refused(change):
    arrays = dict(vocabulary_arrays(VOCABULARY)) | change
    with pytest.raises(ValueError, match="its sizes"):
        _kernel.Tokenizer(pack(list(arrays.items())), "portable")


def test_calls_that_would_reach_outside_their_arrays_are_refused():
    kernel, scores = built(SMALL), np.empty((1, 3), np.float32)
    for call in (
        lambda: kernel.score(["a", "b"], -1, 0, scores),
        lambda: kernel.score_ids(np.array([TOKENS], np.int32), 0, scores),
        lambda: kernel.score_column(b"abc", np.array([0, 4]), -1, 0, scores),
        lambda: kernel.score_column(b"abc", np.array([2, 1]), -1, 0, scores),
        lambda: kernel.feature_map(np.array([1, 2], np.int32), 0, 0, np.empty(8, np.float32)),
    ):
        with pytest.raises(ValueError, match="its sizes"):
            call()


def test_bad_utf_8_reads_as_the_replacement_character():
    kernel, (found, expected) = built(SMALL), np.empty((2, 1, 3), np.float32)
    data = b"a\xffb \xc0\xaf \xed\xa0\x80 \xe2\x82"
    kernel.score_column(data, np.array([0, len(data)]), -1, 0, found)
    kernel.score(["a\ufffdb \ufffd\ufffd \ufffd \ufffd\ufffd"], -1, 0, expected)
    assert np.array_equal(found, expected)
