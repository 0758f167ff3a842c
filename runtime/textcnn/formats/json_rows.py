"""JSON Lines and JSON arrays. Rows stay as their own text, and a worker parses them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import orjson

from textcnn.formats.chunks import CHUNK_CHARACTERS, CHUNK_ROWS, Chunk, Rejected, pick
from textcnn.formats.text_lines import (
    MAX_ROW_CHARACTERS,
    ROW_TOO_LONG,
    BadLine,
    undecoded,
    wrong_encoding,
)

_NOT_SPACE = re.compile(r"[^ \t\r\n]|\Z")
_BLOCK = 1 << 16


@dataclass
class JsonChunk(Chunk):
    raw: list[str]
    objects: list[dict[str, Any]] = field(default_factory=list)

    def parse(self) -> None:
        if len(self.objects) == len(self.raw):
            return
        try:
            self.objects = list(map(orjson.loads, self.raw))
            if set(map(type, self.objects)) == {dict}:
                return
        except orjson.JSONDecodeError:
            pass
        self._parse_one_by_one()

    def _parse_one_by_one(self) -> None:
        """Name the rows that are wrong, and admit what orjson refuses: NaN and lone surrogates."""
        self.objects, good = [], []
        for row, raw in enumerate(self.raw):
            try:
                value = json.loads(raw)
            except (ValueError, RecursionError) as error:
                value = error
            if isinstance(value, str):
                value, self.raw[row] = {"text": value}, f'{{"text": {raw}}}'
            self.objects.append(value)
            if isinstance(value, dict):
                good.append(row)
            else:
                problem = (
                    f"not valid JSON ({getattr(value, 'msg', value)})"
                    if isinstance(value, Exception)
                    else "not a JSON object"
                )
                reason = f'{problem}. A row looks like {{"text": "…"}}'
                self.rejected.append(Rejected(self.source, self.lines[row], reason, raw))
        self.keep(good)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.objects)))

    def column(self, name: str) -> list[Any]:
        return [each.get(name) for each in self.objects]

    def keep(self, rows: list[int]) -> None:
        self.lines, self.raw, self.objects = (
            pick(each, rows) for each in (self.lines, self.raw, self.objects)
        )

    def dicts(self) -> list[dict[str, Any]]:
        # Not `objects`: orjson turns a very large integer into a float.
        return list(map(json.loads, self.raw))


def json_tables(rows: Iterable[tuple[int, str]], source: str, format: str) -> Iterator[JsonChunk]:
    """Cut numbered rows into chunks. There is always one chunk."""
    table, size, count = JsonChunk(source, format, [], []), 0, 0
    for number, line in rows:
        if size >= CHUNK_CHARACTERS or count == CHUNK_ROWS:
            yield table
            table, size, count = JsonChunk(source, format, [], []), 0, 0
        if isinstance(line, BadLine):
            table.rejected.append(Rejected(source, number, line.reason, line.strip()))
        elif raw := line.strip():
            table.lines.append(number)
            table.raw.append(raw)
        size += len(line)
        count += 1
    yield table


class _Cursor:
    """A place in a text that is read as it is needed, with its line number."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self.text, self.at, self.line, self._read = "", 0, 1, read

    def more(self) -> bool:
        added = self._read(max(_BLOCK, len(self.text) - self.at))
        self.text, self.at = self.text[self.at :] + added, 0
        return bool(added)

    def advance(self, to: int) -> str:
        passed, self.at = self.text[self.at : to], to
        self.line += passed.count("\n")
        return passed

    def peek(self) -> str:
        """Skip white space, and return the next character, or "" at the end."""
        while True:
            found = _NOT_SPACE.search(self.text, self.at)
            assert found is not None
            self.advance(found.start())
            if found.group() or not self.more():
                return found.group()


def array_rows(read: Callable[[int], str], source: str, encoding: str) -> Iterator[tuple[int, str]]:
    """Yield each element of a JSON array as one line, without holding the whole array."""
    cursor, decoder = _Cursor(read), json.JSONDecoder()

    def expect(allowed: str) -> str:
        found = cursor.peek()
        if not found or found not in allowed:
            reason = (
                f"expected {' or '.join(map(repr, allowed))} in an array of rows, but found "
                f"{found or 'the end'!r}"
            )
            raise Rejected(source, cursor.line, reason, "").error()
        return cursor.advance(cursor.at + 1)

    expect("[")
    separator = expect("]") if cursor.peek() == "]" else ","
    while separator == ",":
        cursor.peek()
        try:
            end = decoder.raw_decode(cursor.text, cursor.at)[1]
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", str(error))
            cut_short = (
                problem.startswith("Unterminated")
                or getattr(error, "pos", 0) > len(cursor.text) - 16
            )
            if cut_short and len(cursor.text) - cursor.at > MAX_ROW_CHARACTERS:
                raise Rejected(source, cursor.line, ROW_TOO_LONG, "").error() from None
            if cut_short and cursor.more():
                continue
            raise Rejected(
                source, cursor.line, f"not valid JSON ({problem}). Mend the row", ""
            ).error() from None
        line = cursor.line
        raw = re.sub(r"[\r\n]\s*", " ", cursor.advance(end))
        yield line, BadLine.of(raw, wrong_encoding(encoding)) if undecoded(raw) else raw
        separator = expect(",]")
    if cursor.peek():
        raise Rejected(
            source,
            cursor.line,
            "there is more after the array. For a row a line, give --format jsonl",
            "",
        ).error()
