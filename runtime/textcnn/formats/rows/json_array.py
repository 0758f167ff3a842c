"""The rows of a JSON document, each as one line, without holding the whole document."""

import json
import re
from collections.abc import Callable, Iterator

from textcnn.errors import InputError
from textcnn.formats.rows.chunks import Rejected
from textcnn.formats.rows.text_lines import MAX_ROW_CHARACTERS, ROW_TOO_LONG

_NOT_SPACE = re.compile(r"[^ \t\r\n]|\Z")
_BLOCK = 1 << 16


class _Cursor:
    """A place in a text that is read as it is needed, with its line number."""

    def __init__(self, read: Callable[[int], str], source: str) -> None:
        self._read, self._source, self._decoder = read, source, json.JSONDecoder()
        self._text, self._at, self.line = "", 0, 1

    def error(self, reason: str) -> InputError:
        return Rejected(self._source, self.line, reason).error()

    def _read_more(self) -> bool:
        added = self._read(max(_BLOCK, len(self._text) - self._at))
        self._text, self._at = self._text[self._at :] + added, 0
        return bool(added)

    def _advance(self, to: int) -> str:
        passed, self._at = self._text[self._at : to], to
        self.line += passed.count("\n")
        return passed

    def peek(self) -> str:
        """Skip white space, and return the next character, or "" at the end."""
        while True:
            found = _NOT_SPACE.search(self._text, self._at)
            assert found is not None
            self._advance(found.start())
            if found.group() or not self._read_more():
                return found.group()

    def take_sign(self, allowed: str) -> str:
        found = self.peek()
        if not found or found not in allowed:
            expected = " or ".join(map(repr, allowed))
            raise self.error(
                f"expected {expected} in an array of rows, but found {found or 'the end'!r}"
            )
        return self._advance(self._at + 1)

    def take_value(self) -> str:
        while True:
            try:
                return self._advance(self._decoder.raw_decode(self._text, self._at)[1])
            except (ValueError, RecursionError) as error:
                problem = getattr(error, "msg", str(error))
                near_the_end = getattr(error, "pos", 0) > len(self._text) - 16
                is_cut_short = near_the_end or problem.startswith("Unterminated")
            if is_cut_short and len(self._text) - self._at > MAX_ROW_CHARACTERS:
                raise self.error(ROW_TOO_LONG)
            if not (is_cut_short and self._read_more()):
                raise self.error(f"not valid JSON ({problem}). Mend the row")

    def take_row(self) -> tuple[int, str]:
        self.peek()
        return self.line, re.sub(r"[\r\n]\s*", " ", self.take_value())

    def enter(self, key: str) -> None:
        """Go on to the value of one key of the object that begins here."""
        sign = self.take_sign("{")
        while sign != "}" and self.peek() != "}":
            if self._take_key() == key:
                return
            self.take_row()
            sign = self.take_sign(",}")
        raise self.error(f'no key "{key}". Give the path to the array of rows with --rows')

    def leave(self) -> None:
        while self.take_sign(",}") == ",":
            self._take_key()
            self.take_row()

    def _take_key(self) -> object:
        _, key = self.take_row()
        self.take_sign(":")
        return json.loads(key)


def rows_of_json(
    read: Callable[[int], str], source: str, path: list[str]
) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each object, or of each element of the array at `path`."""
    cursor = _Cursor(read, source)
    if not path and cursor.peek() != "[":
        while cursor.peek():
            yield cursor.take_row()
        return
    for key in path:
        cursor.enter(key)
    cursor.take_sign("[")
    sign = cursor.take_sign("]") if cursor.peek() == "]" else ","
    while sign == ",":
        yield cursor.take_row()
        sign = cursor.take_sign(",]")
    for _ in path:
        cursor.leave()
    if cursor.peek():
        raise cursor.error("there is more after the array. For a row a line, give --format jsonl")
