"""The parity check: the finished file on each of the real back ends, against PyTorch.

PyTorch gets its ids from the `tokenizers` library, so the runtime's own BPE is checked as well.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import tokenizers
import torch

from textcnn.data.sequences import Floats, Sequences
from textcnn.errors import ModelFileError, TextCNNError
from textcnn.inference.backends.backend import Backend
from textcnn.inference.backends.choice import every_backend
from textcnn.inference.backends.onnx import OnnxBackend
from textcnn.inference.backends.pieces import overlap_of
from textcnn.model_file.archive import read_model
from textcnn.model_file.contents import ModelFile
from textcnn.model_file.provenance import Parity
from textcnn.model_file.weights import Layer
from textcnn.tokenizing.reference import ReferenceTokenizer
from textcnn.tokenizing.tokenizer import Tokenizer
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn_export.parity_texts import OTHER_SCRIPTS, TextMaker
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.network.reference import network_logits

TOLERANCE = 1e-4
# Past this size, the tolerance grows with the logits: float32 alone rounds them by nearly as much.
_LARGE_LOGIT = 50
_ROWS_AT_ONCE, _LOGITS_AT_ONCE, _MOST_LOGITS_OF_USER_ROWS = 1000, 4_000_000, 50_000_000
# PyTorch holds a text's feature maps whole, so a user's row is checked up to here.
_MOST_CHARACTERS = 100_000


class ParityError(TextCNNError):
    """The exported model does not give PyTorch's logits."""


@dataclass(frozen=True)
class Case:
    name: str
    texts: list[str]
    way: Literal["batch", "alone", "padded", "explained"] = "batch"


@dataclass(frozen=True)
class _Difference:
    """A case's worst text on one back end."""

    size: float
    case: str
    description: str


class Reference:
    """The checkpoint's answers, computed without the runtime's tokenizer or graphs."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._network = checkpoint.network
        self._tokenizer = tokenizers.Tokenizer.from_str(checkpoint.tokenizer_json)

    def encode(self, texts: list[str]) -> Sequences:
        return Sequences.of(
            [np.array(self._tokenizer.encode(text).ids, np.int32) for text in texts]
        )

    def logits(self, sequences: Sequences) -> torch.Tensor:
        return network_logits(self._network, sequences)


def check_parity(unwritten: ModelFile, reference: Reference, user_texts: list[str]) -> Parity:
    """Return the report for the manifest, or raise ParityError, naming the worst case."""
    try:
        file = ModelFile(*read_model(unwritten.written()))
        tokenizer = file.fastest_tokenizer()
        backends = every_backend(file, tokenizer)
    except ModelFileError as error:
        raise ParityError(f"parity check failed: the graph cannot run: {error}") from error
    our_tokenizers = [tokenizer, ReferenceTokenizer(file.vocabulary)]
    head = file.weights.head
    differences, texts, largest_logit = [], 0, 0.0
    for case in _cases(file, user_texts):
        sequences = reference.encode(case.texts)
        for each in our_tokenizers:
            _check_ids(each, case, sequences)
        expected = reference.logits(sequences).numpy()
        differences += [_compare(backend, head, case, sequences, expected) for backend in backends]
        texts += len(case.texts)
        largest_logit = max(largest_logit, float(np.abs(expected).max()))
    worst = max(differences, key=lambda difference: difference.size)
    tolerance = TOLERANCE * max(file.manifest.scale, largest_logit / _LARGE_LOGIT)
    if worst.size >= tolerance:
        raise ParityError(
            f"parity check failed: a logit differs from PyTorch's by {worst.size:.3g}, above "
            f"{tolerance:.3g}. Worst case: {worst.description}. No model file was written."
        )
    cases: dict[str, float] = {}
    for difference in differences:
        cases[difference.case] = max(cases.get(difference.case, 0.0), difference.size)
    return Parity(texts=texts, tolerance=tolerance, max_difference=worst.size, cases=cases)


def _compare(
    backend: Backend, head: Layer, case: Case, sequences: Sequences, expected: Floats
) -> _Difference:
    try:
        logits = _runtime_logits(backend, head, case, sequences)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ParityError(
            f"parity check failed: the graph cannot run {case.name}: {error}"
        ) from error
    sizes = np.nan_to_num(np.abs(logits - expected).max(axis=1), nan=np.inf, posinf=np.inf)
    row = int(sizes.argmax())
    text = f"{sequences.lengths[row]} tokens, {case.texts[row][:60]!r}"
    description = f"{case.name}, on the {backend.name} back end, {text}"
    return _Difference(float(sizes[row]), case.name, description)


def _cases(file: ModelFile, user_texts: list[str]) -> Iterator[Case]:
    vocabulary = file.vocabulary
    maker = TextMaker(vocabulary)
    short = [
        maker.words(count)
        for count in range(overlap_of(file.manifest.branches) + 6)
        for _ in range(3)
    ]
    mixed = short + [maker.words(count) for count in (31, 32, 33, 100, 300)]
    yield Case("every length", short, "alone")
    yield Case("mixed lengths", mixed)
    yield Case("extra padding", mixed, "padded")
    yield Case("the explaining graph", mixed, "explained")
    yield Case("several pieces", [maker.several_pieces(), maker.words(9000)])
    yield Case("other scripts", OTHER_SCRIPTS)
    labels = len(file.manifest.labels)
    rows = user_texts[: _MOST_LOGITS_OF_USER_ROWS // labels]
    rows = [_comparable(text[:_MOST_CHARACTERS], vocabulary) for text in rows]
    at_once = min(_ROWS_AT_ONCE, _LOGITS_AT_ONCE // labels)
    for name, texts in (("every word", maker.every_word()), ("your rows", rows)):
        for start in range(0, len(texts), at_once):
            yield Case(name, texts[start : start + at_once])


def _comparable(text: str, vocabulary: Vocabulary) -> str:
    """The library's Unicode tables are older than Python's, and the kernel's may be newer."""
    unknown = [each for each in set(text) if unicodedata.category(each) == "Cn"]
    return vocabulary.normalizer(text.translate(dict.fromkeys(map(ord, unknown), "\ufffd")))


def _check_ids(tokenizer: Tokenizer, case: Case, expected: Sequences) -> None:
    for row, text in enumerate(case.texts):
        if not np.array_equal(tokenizer.encode(text), expected[row]):
            raise ParityError(
                f"parity check failed: the runtime tokenizes {text[:60]!r} ({case.name}) "
                "differently from the tokenizers library. No model file was written."
            )


def _runtime_logits(backend: Backend, head: Layer, case: Case, sequences: Sequences) -> Floats:
    if case.way == "alone":
        return np.concatenate([backend.score([text], None, "logits") for text in case.texts])
    if case.way == "explained":
        pooled = np.stack([backend.pool(sequences[row]).pooled for row in range(len(sequences))])
        return np.asarray(pooled @ head.weight.T + head.bias, np.float32)
    if case.way == "padded" and isinstance(backend, OnnxBackend):  # the kernel pads nothing
        input_ids, padding_mask = sequences.padded(np.arange(len(sequences)))
        extra = (0, 0), (0, 37)
        input_ids, padding_mask = np.pad(input_ids, extra, "wrap"), np.pad(padding_mask, extra)
        return backend.score_padded(input_ids, padding_mask, "logits")
    return backend.score(case.texts, None, "logits")
