"""Labels keep their type, and are compared by name, so that `1` in JSON matches "1" in a CSV."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from textcnn.errors import InputError

Label: TypeAlias = str | int | float | bool
_NUMBERS = (int, float, np.number, np.bool_)


def label_name(label: Label) -> str:
    """Spell a label as a spreadsheet or a command line would hold it."""
    if isinstance(label, str):
        return label
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return json.dumps(label)


def are_by_position(lists: Sequence[Sequence[Any]]) -> bool:
    """Tell whether lists hold a value for each label, and not labels that are numbers."""
    widths = {len(values) for values in lists}
    if len(widths) != 1 or widths.pop() < 2:
        return False
    if not all(isinstance(each, _NUMBERS) and each >= 0 for values in lists for each in values):
        return False
    if all(max(values) <= 1 for values in lists):
        return True
    # Counts of votes repeat within a row, as labels do not; but zeros may only fill a list up.
    with_repeats = sum(len(set(values)) < len(values) for values in lists)
    return 4 * with_repeats > len(lists) and any(each[-1] and 0 in each for each in lists)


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
