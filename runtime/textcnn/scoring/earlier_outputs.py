"""Telling a run's own earlier outputs from data, where they lie inside an input folder."""

import re
from collections.abc import Sequence
from dataclasses import fields

from textcnn.errors import InputError
from textcnn.formats.chunks import Rejected
from textcnn.formats.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_chunks
from textcnn.remote.path import Location, lies_in, location_of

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
        is_under_output = self._output is not None and lies_in(place, self._output)
        return is_under_output and _holds(file, {self._our_column})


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
