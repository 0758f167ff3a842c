"""JSON Lines and JSON arrays. Rows stay as their own text, and a worker parses them."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice, repeat
from typing import Any, Self

import orjson

from textcnn.data.sequences import pick
from textcnn.errors import InputError
from textcnn.formats.opening.inputs import OpenFile
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.cells import json_numbers, json_text, row_by_row
from textcnn.formats.rows.chunks import (
    CHUNK_CHARACTERS,
    CHUNK_ROWS,
    AddedColumn,
    Chunk,
    Rejected,
)
from textcnn.formats.rows.format import BaseWriter, Columns
from textcnn.formats.rows.json_array import rows_of_json
from textcnn.formats.rows.text_lines import (
    MAX_ROW_CHARACTERS,
    BadLine,
    head_text,
    line_blocks,
    open_text,
    undecoded,
    wrong_encoding,
)
from textcnn.formats.surveying.json_document import is_a_row_a_line, path_to_rows

_Block = tuple[Sequence[int], list[str]]  # rows' line numbers, and their texts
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
    way: str = ""

    def __getstate__(self) -> dict[str, Any]:
        """Parsing again is faster than unpickling, and has no limit on depth."""
        return vars(self) | {"objects": []}

    @property
    def description(self) -> str:
        return self.way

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
        values = self.column(name)
        if set(map(type, values)).isdisjoint((list, dict, float)):
            return values
        return [
            json.loads(raw).get(name) if _may_be_inexact(value) else value
            for raw, value in zip(self.raw, values, strict=True)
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
    format, way, blocks = _surveyed(file, format, options)
    for numbers, lines in chain([next(blocks, ([], []))], blocks):  # there is always one chunk
        yield replace(_chunk(numbers, lines, source=file.name, format=format), way=way)


def _surveyed(
    file: OpenFile, format: str, options: ReadOptions
) -> tuple[str, str, Iterator[_Block]]:
    """Return the format, how it is read, and its rows."""
    path = list(filter(None, (options.rows_path or "").split(".")))
    is_array = format == "json" and head_text(file.head, options.encoding).lstrip()[:1] == "["
    if path or is_array:
        read = open_text(file.stream, head=file.head, encoding=options.encoding).read
    else:
        blocks = line_blocks(file, options.encoding)
        first = list(islice(blocks, 2))
        lines = list(filter(str.strip, chain(*first)))
        if (
            format == "jsonl"
            or is_a_row_a_line(lines)
            or any(isinstance(each, BadLine) for each in lines[:1])
        ):
            return "jsonl", "JSON Lines", _numbered(chain(first, blocks))
        document = _whole(chain(first, blocks), file.name)
        path = [] if options.rows_path else path_to_rows(document, file.name, options)
        read = io.StringIO(document).read
        if not path:
            return (
                "jsonl",
                "a JSON object a row",
                _in_blocks(rows_of_json(read, file.name, []), options),
            )
    way = "a JSON array" + f' under "{".".join(path)}"' * bool(path)
    return "json", way, _in_blocks(rows_of_json(read, file.name, path), options)


def _whole(blocks: Iterator[list[str]], source: str) -> str:
    document = io.StringIO()
    for lines in blocks:
        document.writelines(lines)
        if document.tell() > MAX_ROW_CHARACTERS:
            raise InputError(
                f"{source}: is too large to search for its rows. Name them with --rows."
            )
    return document.getvalue()


def _numbered(blocks: Iterator[list[str]]) -> Iterator[_Block]:
    first = 1
    for lines in blocks:
        yield range(first, first + len(lines)), lines
        first += len(lines)


def _in_blocks(rows: Iterator[tuple[int, str]], options: ReadOptions) -> Iterator[_Block]:
    numbers, elements, size = list[int](), list[str](), 0
    for number, row in rows:
        if size >= CHUNK_CHARACTERS or len(elements) == CHUNK_ROWS:
            yield numbers, elements
            numbers, elements, size = [], [], 0
        numbers.append(number)
        elements.append(
            BadLine.of(row, wrong_encoding(options.encoding)) if undecoded(row) else row
        )
        size += len(row)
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
