"""The texts to label. Rows with the same text are one, and share their answer."""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from textcnn.data.examples import Examples
from textcnn.data.labels import label_name
from textcnn.data.sequences import Indices, pick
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
from textcnn_labelling.answers import Answer, Answers

MOST_ROWS, MOST_CHARACTERS = 500_000, 500_000_000
KEY_BYTES = 12


@dataclass(frozen=True)
class Part:
    chunk: Chunk
    places: list[int | None]  # of each row's text in the pile; None if it is blank
    # Where the input labels one text in different ways, each way has a key of its own.
    rival_keys: dict[int, str] = field(default_factory=dict)  # by row

    def take(self, rows: list[int]) -> "Part":
        rivals = {at: self.rival_keys[row] for at, row in enumerate(rows) if row in self.rival_keys}
        return Part(self.chunk.take(rows), pick(self.places, rows), rivals)


@dataclass(frozen=True)
class Pile:
    texts: list[str]
    parts: list[Part]
    text_columns: tuple[str, ...]
    label_column: str | None = None  # that the given labels come from
    given: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by key
    has_lists: bool = False  # of labels
    withdrawn: frozenset[int] = frozenset()  # places, whose labels a tool's user turned down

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
    def rows_of(self) -> dict[str, int]:
        rivals = Counter(key for part in self.parts for key in part.rival_keys.values())
        return dict(zip(self.keys, self.copies.tolist(), strict=True)) | rivals

    @cached_property
    def rivals_of(self) -> dict[str, list[str]]:
        rivals = defaultdict(list)
        for key in list(self.rows_of)[len(self) :]:
            rivals[key.partition(":")[0]].append(key)
        return dict(rivals)

    @cached_property
    def first_rows(self) -> dict[int | None, tuple[Part, int]]:
        rows = [(at, (part, row)) for part in self.parts for row, at in enumerate(part.places)]
        return dict(reversed(rows))

    @cached_property
    def random_order(self) -> Indices:
        """As rows would be drawn, so a common text comes early. A larger pile keeps the order."""
        chances = np.array([(int(key[:12], 16) + 1) / 16**12 for key in self.keys])
        return np.argsort(-np.log(chances) / self.copies)

    def is_in_conflict(self, answers: Answers, key: str) -> bool:
        """Tell whether its rows keep their different labels, since nobody has settled them."""
        return key in self.rivals_of and (answers[key].labels is None or answers[key].is_given)

    def standing(self, answers: Answers) -> Iterator[tuple[str, Answer]]:
        """Yield the answers that the output has, each with its key."""
        for key, entry in answers.entries.items():
            text_key = key.partition(":")[0]
            counts = key in self.rows_of and (key != text_key) == self.is_in_conflict(
                answers, text_key
            )
            if counts and entry.labels is not None:
                yield key, entry.labels

    def rows_of_labels(self, answers: Answers) -> Counter[int]:
        counts = Counter[int]()
        for key, answer in self.standing(answers):
            for label in answer:
                counts[label] += self.rows_of[key]
        return counts

    def is_open(self, answers: Answers, place: int) -> bool:
        key = self.keys[place]
        return (
            answers[key].labels is None
            and key not in self.rivals_of
            and place not in self.withdrawn
        )


def key_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[: 2 * KEY_BYTES]


def read_pile(inputs: Sequence[Input], options: ReadOptions, log: ReadingLog) -> Pile:
    if not all(each.rereadable for each in inputs):
        raise InputError("labelling goes on where it stopped, so it needs files, not a pipe.")
    places, parts, columns = _read_rows(inputs, options)
    if not places:
        raise InputError(f"{names_of(inputs)}: no rows with a text.")
    options = replace(options, needs_labels=False)
    file = read_examples(inputs, options, log, unlabelled=TextSample(seed=0))
    given = _given_labels(file.examples, list(places), parts)
    if conflicts := len({key.partition(":")[0] for key in given if ":" in key}):
        log.warn(f"{conflicts:,} text(s) have different labels in different rows, and keep them")
    withdrawn = (
        at
        for part in parts
        for line, at in zip(part.chunk.lines, part.places, strict=True)
        if at is not None and (part.chunk.source, line) in file.withdrawn
    )
    has_lists = bool(file.rows) and file.task == MULTI_LABEL
    return Pile(
        list(places), parts, columns, file.label_column, given, has_lists, frozenset(withdrawn)
    )


def _given_labels(
    examples: Examples, texts: list[str], parts: list[Part]
) -> dict[str, tuple[str, ...]]:
    """Also tell the parts which of their rows have rivals."""
    of_rows, of_texts = defaultdict[Any, deque[tuple[str, ...]]](deque), defaultdict(set)
    for place, text, labels in zip(
        examples.places or (), examples.texts, examples.labels, strict=True
    ):
        of_rows[place, text].append(names := tuple(map(label_name, labels)))
        of_texts[text].add(frozenset(names))
    given: dict[str, tuple[str, ...]] = {}
    for part in parts if len(examples) else ():
        for row, (line, at) in enumerate(zip(part.chunk.lines, part.places, strict=True)):
            if at is not None and (waiting := of_rows.get(((part.chunk.source, line), texts[at]))):
                key, names = key_of(texts[at]), waiting.popleft()
                if len(of_texts[texts[at]]) > 1:
                    part.rival_keys[row] = key = f"{key}:{key_of(ascii(sorted(names)))}"
                given.setdefault(key, names)
    return given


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
