"""Labels keep their type, and are compared by name, so that `1` in JSON matches "1" in a CSV."""

import json
import unicodedata
from collections.abc import Sequence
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


def is_multi_hot(lists: Sequence[Sequence[Any]]) -> bool:
    """Tell whether lists hold a 0 or a 1 for each label, and not the labels 0 and 1 themselves."""
    widths = {len(flags) for flags in lists}
    if len(widths) != 1 or widths.pop() < 2:
        return False
    return all(isinstance(flag, _NUMBERS) and flag in (0, 1) for flags in lists for flag in flags)


def fits_64_bits(label: Label) -> bool:
    return not isinstance(label, int) or -(2**63) <= label < 2**63


def loose_name(name: str) -> str:
    """Return what is left of a name without its letter case and Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


def find_label(labels: tuple[Label, ...], wanted: Label) -> int | None:
    """Return a label's position. Another letter case or `1.0` for `1` will do if only one fits."""
    names, name = [label_name(label) for label in labels], label_name(wanted).strip()
    if name in names:
        return names.index(name)
    loose = {loose_name(name), name.removesuffix(".0")}
    near = [at for at, known in enumerate(names) if loose_name(known) in loose]
    return near[0] if len(near) == 1 else None


def require_label(labels: tuple[Label, ...], wanted: Label) -> int:
    position = find_label(labels, wanted)
    if position is None:
        known = ", ".join(f'"{label_name(label)}"' for label in labels)
        raise InputError(f'the model has no label "{label_name(wanted)}"; it has {known}.')
    return position
