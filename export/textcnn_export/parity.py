"""The parity check: the finished file in the real runtime, against PyTorch.

PyTorch gets its ids from the `tokenizers` library, so the runtime's own BPE is checked as well.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import tokenizers
import torch

from textcnn.backends.onnx import OnnxBackend
from textcnn.backends.pieces import overlap_of
from textcnn.engine import Engine, load_engine
from textcnn.errors import ModelFileError, TextCNNError
from textcnn.model_file.provenance import Parity
from textcnn.sequences import Floats, Sequences
from textcnn.tokenizing.words import normalize
from textcnn_export.parity_texts import OTHER_SCRIPTS, TextMaker
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.network.reference import network_logits

TOLERANCE = 1e-4
_USER_ROWS_AT_ONCE = 1000
# PyTorch holds a text's feature maps whole, so a user's row is checked up to here.
_MOST_CHARACTERS = 100_000


class ParityError(TextCNNError):
    """The exported model does not give PyTorch's logits."""


@dataclass(frozen=True)
class Case:
    name: str
    texts: list[str]
    way: str = "batch"  # or "alone", "padded", "explained"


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


def check_parity(file: bytes, reference: Reference, user_texts: list[str]) -> Parity:
    """Return the report for the manifest, or raise ParityError, naming the worst case."""
    try:
        engine = load_engine(file)
    except ModelFileError as error:
        raise ParityError(f"parity check failed: the graph cannot run: {error}") from error
    worst: dict[str, float] = {}
    highest, culprit, count = -1.0, "", 0
    for case in _cases(engine, user_texts):
        sequences = reference.encode(case.texts)
        _check_ids(engine, case, sequences)
        try:
            logits = _runtime_logits(engine, case, sequences)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ParityError(
                f"parity check failed: the graph cannot run {case.name}: {error}"
            ) from error
        differences = np.abs(logits - reference.logits(sequences).numpy()).max(axis=1)
        differences = np.nan_to_num(differences, nan=np.inf, posinf=np.inf)
        row = int(differences.argmax())
        worst[case.name] = max(worst.get(case.name, 0.0), float(differences[row]))
        count += len(case.texts)
        if differences[row] > highest:
            highest = float(differences[row])
            culprit = f"{case.name}, {sequences.lengths[row]} tokens, {case.texts[row][:60]!r}"
    if highest > TOLERANCE:
        raise ParityError(
            f"parity check failed: a logit differs from PyTorch's by {highest:.3g}, above "
            f"{TOLERANCE:g}. Worst case: {culprit}. No model file was written."
        )
    return Parity(texts=count, tolerance=TOLERANCE, max_difference=highest, cases=worst)


def _cases(engine: Engine, user_texts: list[str]) -> Iterator[Case]:
    vocabulary = engine.tokenizer.vocabulary
    maker = TextMaker(vocabulary)
    short = [
        maker.words(count)
        for count in range(overlap_of(engine.manifest.branches) + 6)
        for _ in range(3)
    ]
    mixed = short + [maker.words(count) for count in (31, 32, 33, 100, 300)]
    yield Case("every length", short, "alone")
    yield Case("mixed lengths", mixed)
    yield Case("extra padding", mixed, "padded")
    yield Case("the explaining graph", mixed, "explained")
    yield Case("several pieces", [maker.several_pieces(), maker.words(9000)])
    yield Case("other scripts", OTHER_SCRIPTS)
    yield Case("every word", maker.every_word())
    for start in range(0, len(user_texts), _USER_ROWS_AT_ONCE):
        rows = user_texts[start : start + _USER_ROWS_AT_ONCE]
        # Normalised by us: the library's Unicode tables are older than Python's.
        yield Case(
            "your rows", [normalize(text[:_MOST_CHARACTERS], vocabulary.lowercase) for text in rows]
        )


def _check_ids(engine: Engine, case: Case, expected: Sequences) -> None:
    for row, text in enumerate(case.texts):
        if not np.array_equal(engine.tokenizer.encode(text), expected[row]):
            raise ParityError(
                f"parity check failed: the runtime tokenizes {text[:60]!r} ({case.name}) "
                "differently from the tokenizers library. No model file was written."
            )


def _runtime_logits(engine: Engine, case: Case, sequences: Sequences) -> Floats:
    graphs = engine.backend
    assert isinstance(graphs, OnnxBackend)
    if case.way == "alone":
        return np.stack([engine.score([text], output="logits")[0] for text in case.texts])
    if case.way == "explained":
        return np.concatenate(
            [
                graphs.run_explaining_graph(sequences[row], ["logits"])[0]
                for row in range(len(sequences))
            ]
        )
    if case.way == "padded":
        input_ids, padding_mask = sequences.padded(np.arange(len(sequences)))
        extra = (0, 0), (0, 37)
        return graphs.score_padded(
            np.pad(input_ids, extra, "wrap"), np.pad(padding_mask, extra), "logits"
        )
    return engine.score(case.texts, output="logits")
