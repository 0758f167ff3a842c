"""JSON Lines and JSON arrays. Rows stay as their own text, and a worker parses them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from typing import Any, Self

import orjson

from textcnn.formats.cells import json_numbers, json_text, row_by_row
from textcnn.formats.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, AddedColumn, Chunk, Rejected, pick
from textcnn.formats.format import BaseWriter, Columns
from textcnn.formats.inputs import OpenFile
from textcnn.formats.json_array import array_elements
from textcnn.formats.options import ReadOptions
from textcnn.formats.text_lines import BadLine, line_blocks, open_text, undecoded, wrong_encoding

_MOST_EXACT = 2**63  # orjson turns a larger integer into a float


class _SpelledFloat(float):
    """A JSON number that prints as it was written."""

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def __str__(self) -> str:
        return self._spelling


@dataclass
class JsonChunk(Chunk):
    raw: list[str]
    objects: list[dict[str, Any]] = field(default_factory=list)

    def __getstate__(self) -> dict[str, Any]:
        """Parsing again is faster than unpickling, and has no limit on depth."""
        return vars(self) | {"objects": []}

    @property
    def description(self) -> str:
        return "JSON Lines" if self.format == "jsonl" else "a JSON array"

    def parse(self) -> None:
        if len(self.objects) != len(self.raw):
            with suppress(orjson.JSONDecodeError):
                self.objects = list(map(orjson.loads, self.raw))
            if set(map(type, self.objects)) != {dict}:
                self._parse_one_by_one()
        super().parse()

    def _parse_one_by_one(self) -> None:
        """Name the rows that are wrong, and admit what orjson refuses: NaN and lone surrogates."""
        self.objects, reasons = [], {}
        for row, raw in enumerate(self.raw):
            problem = "not a JSON object"
            try:
                value = json.loads(raw)
            except (ValueError, RecursionError) as error:
                value, problem = None, f"not valid JSON ({getattr(error, 'msg', error)})"
            if isinstance(value, str):
                value, self.raw[row] = {"text": value}, f'{{"text": {raw}}}'
            if not isinstance(value, dict):
                reasons[row] = f'{problem}. A row looks like {{"text": "…"}}'
            self.objects.append(value)
        self.reject(reasons)

    def _add_constant(self, name: str, value: str | int | None) -> None:
        ending = f"{json_text(name)}: {json_text(value)}}}"
        self.raw = [_reopened(row) + ending for row in self.raw]
        self.objects = [row | {name: value} for row in self.objects]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.objects)))

    def column(self, name: str) -> list[Any]:
        return list(map(dict.get, self.objects, repeat(name)))

    def exact_column(self, name: str) -> list[Any]:
        return [
            json.loads(raw).get(name) if _may_be_inexact(value) else value
            for raw, value in zip(self.raw, self.column(name), strict=True)
        ]

    def take(self, rows: list[int]) -> Self:
        raw, objects = pick(self.raw, rows), pick(self.objects, rows)
        return replace(self, lines=pick(self.lines, rows), raw=raw, objects=objects)

    def dicts(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self.raw))  # with every digit, unlike `objects`

    def spelled_dicts(self) -> list[dict[str, Any]]:
        """Return the rows for a format of text, where a number keeps its spelling."""
        return list(map(json.JSONDecoder(parse_float=_SpelledFloat).decode, self.raw))

    def row_content(self, row: int) -> str:
        return self.raw[row]


def _may_be_inexact(value: Any) -> bool:
    return isinstance(value, list | dict) or (
        isinstance(value, float) and abs(value) >= _MOST_EXACT
    )


def read(file: OpenFile, format: str, options: ReadOptions) -> Iterator[JsonChunk]:
    blocks = _array_blocks(file, options) if format == "json" else _line_blocks(file, options)
    numbers, lines = next(blocks, ([], []))  # there is always one chunk
    yield _chunk(numbers, lines, source=file.name, format=format)
    for numbers, lines in blocks:
        yield _chunk(numbers, lines, source=file.name, format=format)


def _line_blocks(file: OpenFile, options: ReadOptions) -> Iterator[tuple[Sequence[int], list[str]]]:
    first = 1
    for lines in line_blocks(file, options.encoding):
        yield range(first, first + len(lines)), lines
        first += len(lines)


def _array_blocks(
    file: OpenFile, options: ReadOptions
) -> Iterator[tuple[Sequence[int], list[str]]]:
    numbers: list[int] = []
    elements: list[str] = []
    size = 0
    text = open_text(file.stream, head=file.head, encoding=options.encoding)
    for number, element in array_elements(text.read, file.name):
        if size >= CHUNK_CHARACTERS or len(elements) == CHUNK_ROWS:
            yield numbers, elements
            numbers, elements, size = [], [], 0
        numbers.append(number)
        is_bad = undecoded(element)
        elements.append(
            BadLine.of(element, wrong_encoding(options.encoding)) if is_bad else element
        )
        size += len(element)
    yield numbers, elements


def _chunk(numbers: Sequence[int], lines: list[str], *, source: str, format: str) -> JsonChunk:
    raw = list(map(str.strip, lines))
    if all(raw) and not any(map(isinstance, lines, repeat(BadLine))):
        return JsonChunk(source, format, numbers, raw)
    good = [at for at, line in enumerate(lines) if raw[at] and not isinstance(line, BadLine)]
    rejected = [
        Rejected(source, numbers[at], line.reason, raw[at])
        for at, line in enumerate(lines)
        if isinstance(line, BadLine)
    ]
    return JsonChunk(source, format, pick(numbers, good), pick(raw, good), rejected=rejected)


def _reopened(row: str) -> str:
    """Return an object's text, ready for one more field."""
    return row[:-1] + ", " if '"' in row else "{"


class Writer(BaseWriter):
    @property
    def _is_array(self) -> bool:
        return self.layout.format == "json"

    def opening(self) -> bytes:
        return self.packed("[" if self._is_array else "")

    def joint(self) -> bytes:
        return self.packed(",") if self._is_array else b""

    def closing(self) -> bytes:
        return self.packed("\n]\n") if self._is_array else b""

    def encode(self, chunk: Chunk, added: Columns) -> bytes:
        """Append our fields to each row's own text: faster than writing it anew, and exact."""
        if not len(chunk):
            return b""
        raw = chunk.raw if isinstance(chunk, JsonChunk) else list(map(json_text, chunk.dicts()))
        are_filled = isinstance(chunk, JsonChunk) and all(chunk.objects)
        columns: list[list[str] | str] = (
            [[row[:-1] for row in raw], ", "] if are_filled else [list(map(_reopened, raw))]
        )
        for at, (column, values) in enumerate(zip(self.layout.added, added, strict=True)):
            key = f"{', ' if at else ''}{json_text(column.name)}: "
            columns += [key, _json_values(column, values)]
        if self._is_array:
            return self.packed(row_by_row(["\n", *columns, "},"], len(raw)).removesuffix(","))
        return self.packed(row_by_row([*columns, "}\n"], len(raw)))


def _json_values(column: AddedColumn, values: list[Any]) -> list[str]:
    if column.is_list:
        return list(map(json_text, values))
    if column.kind is float:
        return json_numbers(values)
    spelling = {value: json_text(value) for value in set(values)}
    return list(map(spelling.__getitem__, values))
