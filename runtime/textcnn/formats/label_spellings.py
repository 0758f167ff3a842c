"""One label in several spellings, and names that are probably no labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from textcnn.data.labels import Label, label_name, listed, loose_name
from textcnn.formats.tagged_lines import PREFIX

_MISSING_VALUES = {"NA", "N/A", "n/a", "<NA>", "nan", "NaN", "NULL", "null", "None", "\\N"}
_SEPARATORS = "#|;,/+& "
_WHOLE_FLOAT = re.compile(r"(-?\d+)[.,]0+")
_SHORTEST_WORD = 3  # letters; in a shorter code, case may be all that tells two apart


def unified_spellings(
    counts: Counter[str],
    *,
    declared: tuple[Label, ...],
    known: tuple[Label, ...],
    say: Callable[[str], None],
) -> dict[Label, Label]:
    """Map each other spelling of a label to its one name. A name that the model has stays."""
    known_names = set(map(label_name, known))
    counts = counts.copy()
    counts.update(dict.fromkeys(map(label_name, declared), 0))
    plain = _plain_names(counts, known_names)
    spellings = defaultdict(list)
    for name, _ in merged_counts(counts, plain).most_common():
        if sum(map(str.isalpha, name)) >= _SHORTEST_WORD or not name.isascii():
            spellings[loose_name(name).rstrip(".")].append(name)
    declared_names = {plain.get(label, label) for label in declared}
    renamed: dict[Label, Label] = {}
    for names in spellings.values():
        usual = min(names, key=lambda name: name not in known_names)
        others = [name for name in names if name != usual and name not in known_names]
        if others and len(declared_names.intersection(names)) < 2:
            say(f'  {listed(others)} and "{usual}" differ only in letter case or form: one label')
            renamed |= dict.fromkeys(others, usual)
    return renamed | {name: renamed.get(new, new) for name, new in plain.items()}


def merged_counts(counts: Counter[str], new_names: dict[Label, Label]) -> Counter[str]:
    """They are sorted by name, so that the rows' order breaks no tie."""
    merged = Counter[str]()
    for name, count in counts.items():
        merged[label_name(new_names.get(name, name))] += count
    return Counter(dict(sorted(merged.items())))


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
