"""Labels keep their type, and are compared by name, so that `1` in JSON matches "1" in a CSV."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from textcnn.errors import InputError

Label: TypeAlias = str | int | float | bool
NONE_OF_THESE = "other"  # the label of a text that no other fits, where a row has just one
_NUMBERS = (int, float, np.number, np.bool_)


def label_name(label: Label) -> str:
    """Spell a label as a spreadsheet or a command line would hold it."""
    if isinstance(label, str):
        return label
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return json.dumps(label)


@dataclass
class PositionEvidence:
    """Tells whether lists hold a value for each label, and not labels that are numbers."""

    width: int = 0
    _rows: int = 0
    _with_repeats: int = 0
    _is_ruled_out: bool = False
    _has_counts: bool = False
    _has_inner_zero: bool = False

    def add(self, values: Sequence[Any], rows: int = 1) -> None:
        self._is_ruled_out |= len(values) < 2 or self.width not in (0, len(values))
        if self._is_ruled_out or not all(
            isinstance(each, _NUMBERS) and each >= 0 for each in values
        ):
            self._is_ruled_out = True
            return
        self.width, self._rows = len(values), self._rows + rows
        self._with_repeats += rows * (len(set(values)) < len(values))
        self._has_counts |= bool(max(values) > 1)
        self._has_inner_zero |= bool(values[-1] and 0 in values)

    @property
    def are_by_position(self) -> bool:
        """Counts of votes repeat within a row, as labels do not; but zeros may only fill one up."""
        are_votes = 4 * self._with_repeats > self._rows and self._has_inner_zero
        return bool(self._rows) and not self._is_ruled_out and (are_votes or not self._has_counts)


def are_by_position(lists: Sequence[Sequence[Any]]) -> bool:
    evidence = PositionEvidence()
    for values in lists:
        evidence.add(values)
    return evidence.are_by_position


def fits_64_bits(label: Label) -> bool:
    return not isinstance(label, int) or -(2**63) <= label < 2**63


def loose_name(name: str) -> str:
    """Return what is left of a name without its letter case and Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


def label_finder(labels: Sequence[Label]) -> Callable[[Label], int | None]:
    """Return `find_label` for many questions about the same labels."""
    exact, by_loose_name = dict[str, int](), defaultdict(list)
    for at, name in enumerate(map(label_name, labels)):
        exact.setdefault(name, at)
        by_loose_name[loose_name(name)].append(at)

    def find(wanted: Label) -> int | None:
        name = label_name(wanted).strip()
        if name in exact:
            return exact[name]
        spellings = {loose_name(name), name.removesuffix(".0")}
        near = [at for spelling in spellings for at in by_loose_name.get(spelling, ())]
        return near[0] if len(near) == 1 else None

    return find


def find_label(labels: Sequence[Label], wanted: Label) -> int | None:
    """Return a label's position. Another letter case or `1.0` for `1` will do if only one fits."""
    return label_finder(labels)(wanted)


def require_label(labels: tuple[Label, ...], wanted: Label) -> int:
    position = find_label(labels, wanted)
    if position is None:
        known = listed(list(map(label_name, labels)), most=30)
        raise InputError(f'the model has no label "{label_name(wanted)}"; it has {known}.')
    return position


def listed(names: Sequence[str], most: int = 10) -> str:
    """Quote some names for a message, and count the rest."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + rest
