"""Telling a run's own earlier outputs from data, where they lie inside an input folder."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from textcnn.errors import InputError
from textcnn.formats.opening.inputs import Input, size_and_version
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_chunks
from textcnn.formats.rows.chunks import Rejected
from textcnn.storage.remote.path import Location, lies_in, location_of

_DIGITS = re.compile(r"\d+")
_JSON_STRING, _LONGEST_START = rb'"(?:[^"\\]|\\.)*"', 1 << 14
_REJECTED_ROW = re.compile(
    rb'{"file": (%s), "line": \d+, "reason": %s, "content": "' % (_JSON_STRING, _JSON_STRING)
)
_SCORED_LINE = re.compile(r"\t[^\t]*\t(\d\.\d+|\d(\.\d+)?e-\d+|)(\t|$)")
_NUMBERED_LINE = re.compile(r"\t(-?\d+\.\d+|-?\d(\.\d+)?e[-+]\d+|)(\t|$)")


class EarlierOutputs:
    """Only a file that has both an output's name and our columns is left out of the input.

    One with the name alone stays an input, and is then refused as an output: it may be the data.
    """

    def __init__(
        self, inputs: Sequence[str], *, output: str | None, rejects: Location | None, column: str
    ) -> None:
        self._rejects = rejects and rejects.resolve()
        self._output = location_of(output).resolve() if output else None
        places = (location_of(name).resolve() for name in inputs)
        if self._output and any(lies_in(place, self._output) for place in places):
            self._output = None  # the input lies inside the output, and not the other way
        self._our_column = column

    def __call__(self, file: Location) -> bool:
        place = file.resolve()
        if place == self._rejects:
            return _holds(file, {field.name for field in fields(Rejected)})
        if self._is_another_runs_rejects(file):
            return True
        is_under_output = self._output is not None and lies_in(place, self._output)
        return is_under_output and _holds(file, {self._our_column})

    def _is_another_runs_rejects(self, file: Location) -> bool:
        """Each look into a store costs a request, so there only the likely names get one."""
        is_like_ours = bool(self._rejects and _is_named_alike(file, self._rejects))
        if is_like_ours and not size_and_version(file)[0]:
            return True
        is_likely = isinstance(file, Path) or is_like_ours or "reject" in file.name.lower()
        return is_likely and first_rejected_file(file) is not None


def _is_named_alike(one: Location, other: Location) -> bool:
    return _DIGITS.sub("", one.name) == _DIGITS.sub("", other.name)


def first_rejected_file(file: Location) -> str | None:
    """Return the input that a file of rejected rows names first, or None if it is no such file."""
    if not size_and_version(file)[0]:  # a pipe could not be read again
        return None
    with suppress(OSError, ValueError), file.open("rb") as stream:
        if found := _REJECTED_ROW.match(stream.read(_LONGEST_START)):
            return str(json.loads(found[1]))
    return None


def _holds(file: Location, columns: set[str]) -> bool:
    """Tell whether a file has these columns, or no rows to lose."""
    try:
        chunk = next(read_chunks(Input.of_file(file), ReadOptions()))
        chunk.parse()
    except InputError:
        return False
    if chunk.format in ("lines", "fasttext"):  # which have no header
        is_numeric = any(column.endswith("predicted_value") for column in columns)
        ending = _NUMBERED_LINE if is_numeric else _SCORED_LINE
        return all(ending.search(line) for line in chunk.column("text"))
    return columns <= set(chunk.columns) or not (len(chunk) or chunk.rejected)
