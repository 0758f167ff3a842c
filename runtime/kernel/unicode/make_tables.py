"""Writes tables.h, the kernel's Unicode tables, from those of Python 3.14.

python3.14 runtime/kernel/unicode/make_tables.py
"""

import sys
import textwrap
import unicodedata
from dataclasses import astuple, dataclass
from itertools import accumulate
from pathlib import Path

VERSION = "16.0.0"
# Hangul's syllables decompose by arithmetic, which normal_form.c has.
CHARACTERS = [chr(point) for point in range(sys.maxunicode + 1) if not 0xAC00 <= point <= 0xD7A3]


@dataclass
class Run:
    """Code points, evenly spaced, that share a value."""

    first: int
    count: int
    stride: int
    value: int

    def take(self, point: int, value: int) -> bool:
        """Add a code point if it goes on with the run."""
        stride = point - self.first if self.count == 1 else self.stride
        if value != self.value or stride > 2 or point != self.first + self.count * stride:
            return False
        self.count, self.stride = self.count + 1, stride
        return True


def runs_of(values: dict[str, int]) -> list[tuple[int, ...]]:
    """Zeros are left out."""
    runs: list[Run] = []
    for character, value in values.items():
        if value and not (runs and runs[-1].take(ord(character), value)):
            runs.append(Run(ord(character), count=1, stride=1, value=value))
    return [astuple(run) for run in runs]


def shifts(mapping: dict[str, str]) -> dict[str, int]:
    """Give the distance from each character to what it becomes, where that is one character."""
    return {old: ord(new) - ord(old) for old, new in mapping.items() if len(new) == 1}


def compositions() -> list[tuple[int, ...]]:
    """List first, second and their composite."""
    triples = []
    for character in CHARACTERS:
        parts = unicodedata.decomposition(character).split()
        is_canonical_pair = len(parts) == 2 and not parts[0].startswith("<")
        if is_canonical_pair and unicodedata.is_normalized("NFC", character):
            triples.append((int(parts[0], 16), int(parts[1], 16), ord(character)))
    return sorted(triples)


def array(kind: str, name: str, values: list[int] | list[tuple[int, ...]]) -> str:
    items = [str(each).replace(" ", "").replace("(", "{").replace(")", "}") for each in values]
    lines = textwrap.fill(", ".join(items), width=100)
    return f"static const {kind} {name}[] = {{\n{lines}\n}};\n"


def tables() -> list[str]:
    decomposed = {each: unicodedata.normalize("NFKD", each) for each in CHARACTERS}
    expansions = {old: new for old, new in decomposed.items() if len(new) > 1}
    pairs = compositions()
    seconds = {chr(second) for _, second, _ in pairs} | set(map(chr, range(0x1160, 0x1200)))
    joining = {
        each: int(parts[0] in seconds or unicodedata.category(parts[0]).startswith("M"))
        for each, parts in decomposed.items()
    }
    classes = {each: unicodedata.combining(each) for each in CHARACTERS}
    return [
        array("Run", "COMBINING_CLASSES", runs_of(classes)),
        array("Run", "JOINING", runs_of(joining)),
        array("Run", "LOWERCASE_SHIFTS", runs_of(shifts({c: c.lower() for c in CHARACTERS}))),
        array("Run", "DECOMPOSITION_SHIFTS", runs_of(shifts(decomposed))),
        array("uint32_t", "EXPANDING", list(map(ord, expansions))),
        array("uint16_t", "EXPANSION_BOUNDS", [0, *accumulate(map(len, expansions.values()))]),
        array("uint32_t", "EXPANSIONS", list(map(ord, "".join(expansions.values())))),
        array("Composition", "COMPOSITIONS", pairs),
    ]


if __name__ == "__main__":
    if unicodedata.unidata_version != VERSION:
        sys.exit(f"This Python has Unicode {unicodedata.unidata_version}, not {VERSION}.")
    title = f"/* Unicode {VERSION}. Written by make_tables.py: do not edit. */"
    parts = [f"{title}\n/* clang-format off */\n", *tables()]
    Path(__file__).with_name("tables.h").write_text("\n".join(parts))
