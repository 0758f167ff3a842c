"""Generated texts and networks for the kernel, and what they should give."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st

from textcnn.data.named_arrays import int32s, pack
from textcnn.tokenizing.native import NativeTokenizer, vocabulary_arrays

AWKWARD = (
    "ab eé\u0301\u0323ΣςİǰJ\u030cﬁ…\u1100\u1161\u11a8ｶﾞ好，👍\x00\n\x85\x1c\xa0\u200b\ud800'<>ﷺ"
    "’น้ำกู่கொ\u09be\U0001d165=\u0338\xad\xad\u2060\u200dıیß"
)
SHORT_TEXT = st.text(
    st.sampled_from(AWKWARD) | st.characters(exclude_categories=["Cn"]), max_size=200
)
_ENGLISH = st.lists(
    st.sampled_from(
        ["The", "film", "was", "UNFORGETTABLY", "dull,", "refund", "@[`{/:~\x7f", "42"]
    ),
    max_size=30,
).map(" ".join)
_MIXED = st.lists(SHORT_TEXT | _ENGLISH, max_size=4).map("".join)
# Repeated, a text crosses the kernel's blocks of 4,096 bytes at ever other places.
ANY_TEXT = _MIXED | st.builds(lambda text: text * (9000 // (len(text) + 1)), _MIXED)

MAX, MAX_RELU, BAG = range(3)
_FILTERS = st.sampled_from([1, 2, 15, 16, 17, 32, 33, 64, 96, 130, 260])
_BRANCH = st.tuples(st.sampled_from([MAX, MAX_RELU]), st.integers(1, 8), st.just(0), _FILTERS)
_BAG = st.tuples(st.just(BAG), st.just(1), st.integers(0, 20), _FILTERS)
SHAPES = st.tuples(
    st.lists(_BRANCH | _BAG, min_size=1, max_size=3),
    st.sampled_from([1, 2, 9, 24, 77, 170]),  # labels
    st.integers(0, 1000),  # seed
)


def native_tokenizer(vocabulary, instruction_set=None):
    return NativeTokenizer(pack(vocabulary_arrays(vocabulary)), instruction_set)


@dataclass
class Network:
    embedding: np.ndarray
    branches: tuple
    head_weight: np.ndarray
    head_bias: np.ndarray

    @classmethod
    def generated(cls, shape, tokens):
        """Weights in eighths, so that every term is exact and many are halfway cases."""
        kinds, labels, seed = shape
        random = np.random.default_rng(seed)

        def floats(*size):
            return random.normal(size=size).astype(np.float32)

        branches = []
        for pooling, width, smoothing, filters in kinds:
            most = 30 // width
            weight = random.integers(-most, most + 1, (3, width * filters)).astype(np.float32) / 8
            step = np.abs(floats(filters)) / 20
            branches.append((pooling, width, smoothing, weight, floats(filters), step))
        filters = sum(kind[3] for kind in kinds)
        embedding = random.integers(-9, 10, (tokens, 3), np.int8)
        return cls(embedding, tuple(branches), floats(labels, filters) / filters, floats(labels))

    def index(self):
        arrays = [("embedding", self.embedding)]
        arrays.append(("branches", int32s([branch[:3] for branch in self.branches])))
        for branch in self.branches:
            arrays += zip(("branch.weight", "branch.bias", "branch.step"), branch[3:], strict=True)
        return pack([*arrays, ("head.weight", self.head_weight), ("head.bias", self.head_bias)])

    def feature_maps(self, ids):
        """By docs/format.md, a window at a time."""
        for pooling, width, _, weight, bias, step in self.branches:
            embedded = np.pad(self.embedding[ids].astype(float), ((0, width), (0, 0)))
            terms = np.floor(embedded @ weight + 0.5).reshape(len(embedded), width, -1)
            windows = len(ids) - width + 1 if len(ids) >= width else len(ids) + 1
            sums = sum(terms[offset : offset + windows, offset] for offset in range(width))
            responses = sums.astype(np.float32) * step + bias
            yield np.maximum(responses, 0) if pooling == MAX_RELU else responses

    def pooled(self, ids):
        parts = [
            each.sum(axis=0, dtype=float) / (len(each) + smoothing) if kind == BAG else each.max(0)
            for (kind, _, smoothing, *_), each in zip(
                self.branches, self.feature_maps(ids), strict=True
            )
        ]
        return np.concatenate(parts).astype(float)

    def outputs(self, ids):
        """Return the logits, their softmax and their sigmoids: the kernel's three activations."""
        logits = self.head_weight @ self.pooled(ids) + self.head_bias
        return np.stack([logits, np.exp(logits) / np.exp(logits).sum(), 1 / (1 + np.exp(-logits))])
