"""One label in several spellings, and names that are probably no labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from textcnn.formats.label_shapes import LabelColumn
from textcnn.labels import Label, label_name, listed, loose_name
from textcnn.tagged_lines import PREFIX

_MISSING_VALUES = {"NA", "N/A", "n/a", "<NA>", "nan", "NaN", "NULL", "null", "None", "\\N"}
_SEPARATORS = "#|;,/+& "
_WHOLE_FLOAT = re.compile(r"(-?\d+)[.,]0+")
_SHORTEST_WORD = 3  # letters; in a shorter code, case may be all that tells two apart


def unify_spellings(
    column: LabelColumn, *, known: tuple[Label, ...], say: Callable[[str], None]
) -> None:
    """Give each label one name, in place. A name that the model has stays as it is."""
    known_names = set(map(label_name, known))
    _rename(column, _plain_names(_counts(column), known_names))
    spellings = defaultdict(list)
    for name, _ in _counts(column).most_common():
        if sum(map(str.isalpha, name)) >= _SHORTEST_WORD or not name.isascii():
            spellings[loose_name(name).rstrip(".")].append(name)
    renamed: dict[Label, Label] = {}
    for names in spellings.values():
        usual = min(names, key=lambda name: name not in known_names)
        others = [name for name in names if name != usual and name not in known_names]
        if others and len(set(names).intersection(column.declared)) < 2:
            say(f'  {listed(others)} and "{usual}" differ only in letter case or form: one label')
            renamed |= dict.fromkeys(others, usual)
    _rename(column, renamed)


def _counts(column: LabelColumn) -> Counter[str]:
    counts = Counter(label_name(label) for row in column.rows if row for label in row)
    counts.update(dict.fromkeys(map(label_name, column.declared), 0))
    return Counter(dict(sorted(counts.items())))  # so that the rows' order breaks no tie


def _plain_names(names: Counter[str], known: set[str]) -> dict[Label, Label]:
    """Map __label__a to a, and 1.0 to 1 where both are used."""
    renamed: dict[Label, Label] = {}
    for name in names.keys() - known:
        whole = _WHOLE_FLOAT.fullmatch(name)
        if whole and whole[1] in names:
            renamed[name] = whole[1]
        elif name.startswith(PREFIX) and name != PREFIX:
            renamed[name] = name.removeprefix(PREFIX)
    return renamed


def _rename(column: LabelColumn, new_names: dict[Label, Label]) -> None:
    def renamed(labels: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(dict.fromkeys(new_names.get(label, label) for label in labels))

    if new_names:
        column.rows = [row and renamed(row) for row in column.rows]
        column.declared = renamed(column.declared)
        column.probabilities = column.probabilities and [
            {new_names.get(label, label): value for label, value in row.items()}
            for row in column.probabilities
        ]


def warn_about_names(
    counts: Counter[str], warn: Callable[[str], None], *, may_be_joined: bool
) -> None:
    """Point out labels that are probably something else."""
    for name in sorted(_MISSING_VALUES & counts.keys()):
        warn(
            f'"{name}" is taken for a label, on {counts[name]:,} row(s). '
            "If it marks a missing one, leave those cells empty"
        )
    for separator in _SEPARATORS if may_be_joined else "":
        parts_of = {name: name.split(separator) for name in counts if separator in name}
        joined = [
            name
            for name, parts in parts_of.items()
            if all(part.strip() in counts for part in parts)
        ]
        if joined:
            warn(
                f'"{joined[0]}" is taken for one label, but looks like several. '
                f"If it is, give --label-separator '{separator}'"
            )
