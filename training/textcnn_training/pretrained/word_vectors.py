"""Reading word2vec (text or binary) and GloVe files, gzipped or not."""

import io
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from textcnn.errors import InputError
from textcnn.formats.opening.inputs import Input, opened
from textcnn.tokenizing.vocabulary import Vocabulary
from textcnn.tokenizing.words import WORD, Normalizer
from textcnn_training.progress import phase
from textcnn_training.run import TrainingRun

Entries = Iterator[tuple[int, bytes, bytes]]  # line or entry number, word, values


@phase("reading the word vectors")
def leading_words(path: Path, normalizer: Normalizer, dimensions: int, most: int) -> list[str]:
    """List the file's first words, which are its commonest, as far as they can be tokens."""
    with opened(Input.of_file(path)) as file:
        entries = islice(_entries(file.stream, path, dimensions)[1], 2 * most)
        words = (normalizer(word.decode(errors="replace")) for _, word, _ in entries)
        return list(dict.fromkeys(filter(WORD.fullmatch, words)))


@phase("reading the word vectors")
def vectors_for(path: Path, vocabulary: Vocabulary, dimensions: int, run: TrainingRun) -> Tensor:
    """Return [tokens, dimensions]. A token that the file lacks gets noise of the same variance."""
    found: dict[int, Tensor] = {}
    with opened(Input.of_file(path)) as file:
        binary, entries = _entries(file.stream, path, dimensions)
        for number, spelling, values in entries:
            word = spelling.decode(errors="replace")
            token = vocabulary.normalizer(word)
            id_ = vocabulary.ids.get(token)
            # The exact spelling wins; failing that, the first in another letter case.
            if id_ is None or (id_ in found and token != word):
                continue
            try:
                vector = (
                    np.frombuffer(values, "<f4") if binary else np.array(values.split(), np.float32)
                )
                if vector.shape != (dimensions,) or not np.isfinite(vector).all():
                    raise ValueError
            except ValueError:
                raise InputError(
                    f'{path}, line {number}: "{word}" needs {dimensions} finite numbers. '
                    "Mend or remove it."
                ) from None
            found[id_] = torch.tensor(vector)
    if not found:
        raise InputError(f"{path}: has a vector for none of the training words. Give another file.")
    run.say(f"found vectors for {len(found):,} of {len(vocabulary.ids):,} tokens")
    known = torch.stack(list(found.values()))
    vectors = torch.empty(len(vocabulary.ids), dimensions).uniform_(-1, 1) * known.std() * 3**0.5
    vectors[list(found)] = known
    return vectors


def _entries(stream: io.BufferedReader, path: Path, dimensions: int) -> tuple[bool, Entries]:
    first = stream.readline(1 << 20).removeprefix(b"\xef\xbb\xbf")
    fields = first.split()
    has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
    stated = int(fields[1]) if has_header else len(fields) - 1
    if stated != dimensions:
        raise InputError(
            f"{path}, line 1: vectors of {max(stated, 0)} dimensions, where the recipe has "
            f"{dimensions}. "
            "Give a word2vec or GloVe file, and set embedding.dimensions to match it."
        )
    values = stream.peek(4 * dimensions).partition(b" ")[2][:dimensions]
    if has_header and values.translate(None, b"0123456789eE+-. \t\r\n"):
        return True, _binary_entries(stream, dimensions)
    return False, _text_entries(chain([b"" if has_header else first], stream), dimensions)


def _text_entries(lines: Iterator[bytes], dimensions: int) -> Entries:
    for number, line in enumerate(lines, 1):
        parts = line.split(None, 1)
        # A few GloVe "words" hold spaces; none can be a token of ours.
        if len(parts) == 2 and parts[1].rstrip().count(b" ") < dimensions:
            yield number, parts[0], parts[1]


def _binary_entries(stream: io.BufferedReader, dimensions: int) -> Entries:
    for number in count(2):
        word = b"".join(iter(lambda: stream.read(1).strip(b" "), b"")).strip()
        values = stream.read(4 * dimensions)
        if not word and not values:
            return
        if len(values) < 4 * dimensions:
            raise EOFError(f"it ends inside vector {number - 1}")
        yield number, word, values
