"""The texts to label. Rows with the same text are one, and share their answer."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.sequences import Indices
from textcnn.data.task import MULTI_LABEL
from textcnn.errors import InputError
from textcnn.formats.examples_reader import read_examples
from textcnn.formats.labels.sampling import TextSample
from textcnn.formats.opening.inputs import Input, names_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import chunks_with_rows
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.chunks import Chunk
from textcnn.formats.surveying.columns import take_texts, text_columns

MOST_ROWS, MOST_CHARACTERS = 500_000, 500_000_000
KEY_BYTES = 12


@dataclass(frozen=True)
class Part:
    chunk: Chunk
    places: list[int | None]  # of each row's text in the pile; None if it is blank


@dataclass(frozen=True)
class Pile:
    texts: list[str]
    parts: list[Part]
    text_columns: tuple[str, ...]
    given: dict[str, tuple[str, ...]]  # the labels that the input has, by key
    has_lists: bool  # of labels

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def keys(self) -> list[str]:
        return list(map(key_of, self.texts))

    @cached_property
    def place_of(self) -> dict[str, int]:
        return {key: at for at, key in enumerate(self.keys)}

    @cached_property
    def copies(self) -> Indices:
        places = [at for part in self.parts for at in part.places if at is not None]
        return np.bincount(places, minlength=len(self))

    @cached_property
    def random_order(self) -> Indices:
        """As rows would be drawn, so a common text comes early. A larger pile keeps the order."""
        chances = np.array([(int(key[:12], 16) + 1) / 16**12 for key in self.keys])
        return np.argsort(-np.log(chances) / self.copies)


def key_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[: 2 * KEY_BYTES]


def read_pile(inputs: Sequence[Input], options: ReadOptions, log: ReadingLog) -> Pile:
    if not all(each.rereadable for each in inputs):
        raise InputError("labelling goes on where it stopped, so it needs files, not a pipe.")
    places, parts, columns = _read_rows(inputs, options)
    if not places:
        raise InputError(f"{names_of(inputs)}: no rows with a text.")
    options = replace(options, needs_labels=False)
    examples = read_examples(inputs, options, log, unlabelled=TextSample(seed=0)).examples
    given: dict[str, tuple[str, ...]] = {}
    for row, (text, labels) in enumerate(zip(examples.texts, examples.labels, strict=True)):
        names = tuple(map(label_name, labels))
        if Counter(given.setdefault(key_of(text), names)) != Counter(names):
            log.warn(f"{examples.place_of(row)}: this text had other labels before, and keeps them")
    has_lists = bool(len(examples)) and examples.task == MULTI_LABEL
    return Pile(list(places), parts, columns, given, has_lists)


def _read_rows(
    inputs: Sequence[Input], options: ReadOptions
) -> tuple[dict[str, int], list[Part], tuple[str, ...]]:
    places, parts, named = dict[str, int](), list[Part](), dict[tuple[str, ...], Input]()
    rows = characters = 0
    for input in inputs:
        columns: tuple[str, ...] = ()
        for chunk in chunks_with_rows(input, options, ReadingLog(say=lambda _: None)):
            columns = columns or text_columns(chunk, options)
            named.setdefault(columns, input)
            texts = list(take_texts(chunk, columns))
            own = [places.setdefault(text, len(places)) if text.strip() else None for text in texts]
            parts.append(Part(chunk, own))
            rows, characters = rows + len(texts), characters + sum(map(len, texts))
            if rows > MOST_ROWS or characters > MOST_CHARACTERS:
                raise InputError(
                    f"{input.name}: over {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters in "
                    "all, the limit. Label a sample: its model scores the rest."
                )
    if len(named) > 1:
        raise InputError(
            f"{names_of(list(named.values()))}: their texts are in columns of different names, "
            "and would not be one column of the output. Name them alike."
        )
    return places, parts, next(iter(named), ())
