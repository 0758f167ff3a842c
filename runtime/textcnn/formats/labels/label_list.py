"""A file of labels' names: one a line, with a description after a tab or a colon, or without."""

import re
from pathlib import Path

from textcnn.data.labels import loose_name
from textcnn.errors import InputError
from textcnn.formats.labels.cells import one_label
from textcnn.formats.opening.inputs import Input, opened
from textcnn.formats.reading_log import ReadingLog
from textcnn.formats.rows.column_names import name_key
from textcnn.formats.rows.tagged_lines import PREFIX
from textcnn.formats.rows.text_lines import BadLine, open_text, read_lines, wrong_encoding

MOST_LABELS, MOST_NAMES = 2000, 1_000_000
LONGEST_NAME = 100
_COLON = re.compile("[:：﹕︓]")
_HEADERS = {"label", "labels", "name", "labelname"}
_SHAPE = "Write a label a line, with any description after a colon or a tab"


def read_names(path: Path, *, encoding: str) -> tuple[str, ...]:
    """Read a list that only says which labels there are. Its names may hold anything but a tab."""
    lines = _lines(path, encoding, most=MOST_NAMES).values()
    names = [
        *(_name_and_description(line)[0] for line in lines),
        *(line for line in lines if "\t" not in line),
    ]
    if not names:
        raise InputError(f"{path}: has no labels. {_SHAPE}.")
    return tuple(dict.fromkeys(names))


def read_label_list(path: Path, *, encoding: str, log: ReadingLog) -> dict[str, str]:
    """Map each label to its description, or to ""."""
    lines = _lines(path, encoding)
    _check_separator(path, list(lines.values()))
    descriptions: dict[str, str] = {}
    line_of: dict[str, int] = {}
    for number, line in lines.items():
        name, description = _name_and_description(line)
        if not line_of and name_key(name) in _HEADERS and len(description.split()) <= 1:
            log.say(f"{path}, line {number}: taken for a header")
            continue
        first = line_of.setdefault(loose_name(name), number)
        if problem := _problem(name, description, repeats=None if first == number else first):
            raise InputError(f"{path}, line {number}: {problem}.")
        descriptions[name] = description
    if len(descriptions) < 2:
        raise InputError(f"{path}: has {len(descriptions)} label(s), and needs two. {_SHAPE}.")
    shown = ", ".join(list(descriptions)[:6]) + ", …" * (len(descriptions) > 6)
    described = sum(map(bool, descriptions.values()))
    log.say(f"reading {path}: {len(descriptions):,} labels, {described:,} described: {shown}")
    return descriptions


def _lines(path: Path, encoding: str, most: int = MOST_LABELS) -> dict[int, str]:
    """Return the lines that hold something, by their numbers."""
    lines = {}
    with opened(Input(path, path)) as file:
        text = open_text(file.stream, head=file.head, encoding=encoding)
        for number, line in enumerate(read_lines(text), 1):
            if isinstance(line, BadLine) or "\0" in line:
                raise InputError(f"{path}, line {number}: {wrong_encoding(encoding)}.")
            if line.strip().strip(',;"'):
                lines[number] = line.strip()
            if len(lines) > most:
                raise InputError(f"{path}: has over {most:,} lines, the limit. {_SHAPE}.")
    return lines


def _check_separator(path: Path, lines: list[str]) -> None:
    names = [
        re.sub(r"\(.*?\)", "", _name_and_description(line)[0]) for line in lines if "\t" not in line
    ]
    if lines and lines[0][0] in "[{" and lines[-1][-1] in "]}":
        raise InputError(f"{path}: looks like JSON. {_SHAPE}.")
    for separator in (",", ";", "|", " - ", "=", "，", "；", "、", " – ", " — "):
        if sum(separator in name for name in names) > len(lines) / 2:
            raise InputError(
                f'{path}: most names hold "{separator}", as if it parted two. {_SHAPE}.'
            )


def _name_and_description(line: str) -> tuple[str, str]:
    name, *rest = line.split("\t", 1) if "\t" in line else _COLON.split(line, 1)
    description = "".join(rest)
    name = name.removeprefix("- ").removeprefix("* ").strip().strip('"')
    return str(one_label(name.removeprefix(PREFIX)) or ""), description.strip().strip('"')


def _problem(name: str, description: str, *, repeats: int | None) -> str | None:
    if not name or len(name) > LONGEST_NAME:
        return f"a label needs a name of 1 to {LONGEST_NAME} characters. {_SHAPE}"
    if repeats:
        return (
            f'"{name}" is on line {repeats} too. Remove one or, if the names hold colons, '
            "put a tab and a description after each"
        )
    if not any(map(str.isalpha, name + description)):
        return f'"{name}" does not say what it is for. Add a description after a colon'
    return None
