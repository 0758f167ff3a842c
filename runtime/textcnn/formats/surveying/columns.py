"""Choosing the text and label columns, and reading their values."""

import re
from collections.abc import Sequence
from itertools import takewhile
from types import NoneType
from typing import Any

from textcnn.data.labels import label_name
from textcnn.data.texts import SURELY_SHORT, TEXT_JOINER, TOO_LONG, Texts, too_long
from textcnn.errors import InputError
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.chunks import Chunk, RowChunk
from textcnn.formats.rows.column_names import (
    CHAT_LABEL,
    LABEL_NAMES,
    NUMBER_NAMES,
    SUGGESTED,
    TEXT_NAMES,
    TITLE_NAMES,
    name_key,
    our_column,
)
from textcnn.formats.rows.paths import EVERY, first_step, followed, matching, path_advice
from textcnn.formats.rows.tagged_lines import PREFIX, without_labels
from textcnn.formats.surveying.tools import tool_of

_CLEARLY_LONGER = 1.5
# An id, a number, a date, an address or a path: no words, or one word with a digit or such a sign.
_CODE = re.compile(r"[\d\s:./+TZ-]*|[!-~]*[\d/@_][!-~]*", re.ASCII)


class NoLabelColumnError(InputError):
    """No column was named for the labels, and none has a usual name; or it holds none."""


def find_column(chunk: Chunk, name: str) -> str | None:
    """Return the column that a user means by this name, or a dotted path into one."""
    if found := matching(name, chunk.columns):
        return found[0] if len(found) == 1 else None
    has_values = any(value not in (None, []) for value in values_of(chunk, name))
    return name if has_values or chunk.has_path(name.split(".")) else None


def require_column(chunk: Chunk, name: str, flag: str, *, may_repeat: bool = False) -> str:
    column = find_column(chunk, name)
    if column is None:
        raise _choose(chunk, f'no column "{name}"', flag)
    if len(twins_of(chunk, column)) > 1 and not may_repeat:
        raise InputError(f'{chunk.source}: two columns are named "{column}". Rename one of them.')
    return column


def twins_of(chunk: Chunk, column: str) -> list[str]:
    """List the columns with this one's title. A tracker's export has one for each of its tags."""
    titled = zip(chunk.columns, chunk.titles, strict=True)
    return [name for name, title in titled if title == column] or [column]


def has_header(chunk: Chunk) -> bool:
    """Tell whether the columns' names are the file's own."""
    return not isinstance(chunk, RowChunk) or chunk.shape.has_header


def _choose(chunk: Chunk, problem: str, flag: str) -> InputError:
    if chunk.format == "lines" and flag != "--text-column":
        return InputError(
            f"{chunk.source}: read as a text a line, so it has no other column. If it has, name "
            "its format with --format csv, --format tsv or --format fasttext."
        )
    names = [f'"{name[:60]}"' for name in chunk.columns[:40]]
    if not has_header(chunk):
        examples = [str(chunk.column(name)[0])[:30] for name in chunk.columns[:40]]
        names = [f"{name} ({example!r})" for name, example in zip(names, examples, strict=True)]
    may_be_data = chunk.format in ("csv", "tsv", "xlsx") and has_header(chunk)
    ending = ", or give --no-header if the first row is data." if may_be_data else "."
    found = ", ".join(names) or "none"
    return InputError(f"{chunk.source}: {problem}; found {found}. Choose one with {flag}{ending}")


def _with_usual_name(chunk: Chunk, among: list[str], *, what: str) -> str | None:
    flag, ranks = f"--{what}-column", TEXT_NAMES if what == "text" else LABEL_NAMES
    ranked = {column: ranks[key] for column in among if (key := name_key(column)) in ranks}
    best = [column for column, rank in ranked.items() if rank == min(ranked.values())]
    if "label" in best and our_column(chunk.columns, SUGGESTED):  # `textcnn label` wrote it
        best = ["label"]
    if len(best) > 1:
        raise _choose(chunk, f"more than one column could be the {what}", flag)
    return require_column(chunk, best[0], flag, may_repeat=what == "label") if best else None


def text_columns(chunk: Chunk, options: ReadOptions) -> tuple[str, ...]:
    if options.text_columns and chunk.format != "lines":  # which may stand beside a table
        return tuple(require_column(chunk, name, "--text-column") for name in options.text_columns)
    remembered = options.remembered_text_columns
    has_some = any(find_column(chunk, name) for name in remembered)
    if has_some and options.joins_title:  # a further file for training need not have the title
        remembered = tuple(
            n for n in remembered if find_column(chunk, n) or name_key(n) not in TITLE_NAMES
        )
    # Scoring on some of a model's columns, or on another, would be quietly worse.
    if has_some or (len(remembered) > 1 and "text" not in map(name_key, chunk.columns)):
        return tuple(require_column(chunk, name, "--text-column") for name in remembered)
    if not has_header(chunk):
        return (_column_of_prose(chunk),)
    tools_own = tool_of(chunk, options).text
    if len(chunk.columns) == 1 and not (tools_own or isinstance(chunk, RowChunk)):
        return (chunk.columns[0],)
    column = _with_usual_name(chunk, chunk.columns, what="text")
    column = column or (tools_own and find_column(chunk, tools_own)) or _only_open_answer(chunk)
    if column is None:
        raise _choose(chunk, 'no column "text"', "--text-column")
    return (*_title_beside(column, chunk, options), column)


def _title_beside(text: str, chunk: Chunk, options: ReadOptions) -> list[str]:
    """Return the first usual title column, unless it is given another use."""
    if not options.joins_title or options.remembered_text_columns:
        return []
    taken = set(
        map(name_key, [text, *options.label_columns, options.remembered_label_column or ""])
    )
    titles = (name for name in chunk.columns if name_key(name) in TITLE_NAMES - taken)
    return [
        name for name in titles if {type(cell) for cell in chunk.column(name)} <= {str, NoneType}
    ][:1]


def _only_open_answer(chunk: Chunk) -> str | None:
    """A survey's export, which its rows of titles give away, names its columns Q1, Q2 and so on."""
    if not isinstance(chunk, RowChunk) or not chunk.shape.subtitles:
        return None
    in_words = [
        name
        for name in chunk.columns
        if any(" " in cell and not _is_code(cell) for cell in map(str, chunk.column(name)))
    ]
    return in_words[0] if len(in_words) == 1 else None


def _column_of_prose(chunk: Chunk) -> str:
    """Without a header, the text is the clearly longest column that is not ids or labels."""
    if len(chunk.columns) == 1:
        return chunk.columns[0]
    cells = {
        name: [str(cell or "").strip() for cell in chunk.column(name)] for name in chunk.columns
    }
    sizes = {name: sum(map(len, values)) for name, values in cells.items()}
    of_words = [name for name in cells if not all(_is_code(value) for value in cells[name])]
    ranked = sorted(of_words, key=sizes.__getitem__, reverse=True)
    if ranked:
        longest, rivals = ranked[0], ranked[1:]
        is_longest = all(sizes[longest] >= _CLEARLY_LONGER * sizes[rival] for rival in rivals)
        is_prose = any(" " in value or not value.isascii() for value in cells[longest])
        most_varied = all(len(set(cells[longest])) >= len(set(cells[rival])) for rival in rivals)
        if is_longest and (is_prose or (most_varied and sizes[longest] == max(sizes.values()))):
            return longest
    raise _choose(chunk, "there is no header, and no column is clearly the text", "--text-column")


def _is_code(value: str) -> bool:
    return len(value) <= 300 and _CODE.fullmatch(value) is not None


def label_columns(chunk: Chunk, options: ReadOptions, texts: tuple[str, ...]) -> tuple[str, ...]:
    """Return the column of labels, or a column for each label."""
    if options.numeric and len(options.label_columns) > 1:
        raise InputError("a numeric model predicts one number. Give --label-column once.")
    columns = _label_columns(chunk, options, texts)
    if options.numeric or len(columns) > 1:  # only names make a list
        return tuple(require_column(chunk, name, "--label-column") for name in columns)
    return columns


def _label_columns(chunk: Chunk, options: ReadOptions, texts: tuple[str, ...]) -> tuple[str, ...]:
    has_given = options.label_columns and find_column(chunk, options.label_columns[0])
    if options.purpose and not has_given and (column := our_column(chunk.columns, CHAT_LABEL)):
        return (column,)
    if options.label_columns:
        given = [
            require_column(chunk, name, "--label-column", may_repeat=True)
            for name in options.label_columns
        ]
        if both := next((column for column in given if column in texts), None):
            raise _choose(chunk, f'"{both}" cannot be both the text and the label', "--text-column")
        return tuple(dict.fromkeys(each for name in given for each in _options_of(chunk, name)))
    remembered = options.remembered_label_column
    if column := remembered and find_column(chunk, remembered):
        return (column,)
    others = [column for column in chunk.columns if column not in texts]
    if not has_header(chunk) and len(others) == 1:
        return (others[0],)
    if column := _with_usual_name(chunk, others, what="label"):
        return (column,)
    if column := (tools_own := tool_of(chunk, options).label) and find_column(chunk, tools_own):
        return (column,)
    numbers = [column for column in others if name_key(column) in NUMBER_NAMES]
    if options.numeric and len(numbers) == 1:
        return (numbers[0],)
    model_labels = tuple(map(label_name, options.remembered_labels))
    if model_labels and set(model_labels) <= set(others):
        return model_labels
    flag = "--label-column (repeat it for a 0/1 column a label)"
    raise NoLabelColumnError(str(_choose(chunk, 'no column "label"', flag)))


def subtitles_of(chunk: Chunk) -> dict[str, str]:
    subtitles = chunk.shape.subtitles if isinstance(chunk, RowChunk) else ()
    return dict(zip(chunk.columns, map(str.strip, subtitles), strict=False))


def _options_of(chunk: Chunk, question: str) -> list[str]:
    """A survey has a column for each box to tick, and only the first has the question's title."""
    subtitles = subtitles_of(chunk)
    if name_key(subtitles.get(question, "response")) in ("response", "openendedresponse"):
        return [question]
    after = list(zip(chunk.columns, chunk.titles, strict=True))[chunk.columns.index(question) + 1 :]
    untitled = (name for name, _ in takewhile(lambda column: not column[1].strip(), after))
    return [
        question,
        *(name for name in untitled if "specify" not in subtitles.get(name, "specify")),
    ]


def values_of(chunk: Chunk, name: str, *, exact: bool = False) -> list[Any]:
    """Return a column, or follow a path such as `meta.body` or `answers.0` into it."""
    column = chunk.exact_column if exact else chunk.column
    if "." not in name or name in chunk.columns:
        return column(name)
    found = first_step(name.split("."), chunk.columns)
    if found is None:
        return [None] * len(chunk)
    return [followed(value, found[1]) for value in column(found[0])]


def _joined_text(cells: Sequence[Any], columns: tuple[str, ...]) -> str:
    """Make one text of a row's values; raise ValueError with the reason if that cannot be."""
    texts = []
    for cell, column in zip(cells, columns, strict=True):
        is_every_item = isinstance(cell, list) and EVERY in column.split(".")
        for part in cell if is_every_item else [cell]:
            if isinstance(part, dict | list | bytes):
                advice = path_advice(part, column, "--text-column")
                raise ValueError(f"the text is a {type(part).__name__}. {advice}")
            if part is not None and part == part and str(part).strip():  # NaN differs from itself
                texts.append(str(part))
    text = TEXT_JOINER.join(texts)
    if too_long(text):
        raise ValueError(f"the text {TOO_LONG}")
    return without_labels(text)


def _are_plain_texts(values: list[Any]) -> bool:
    try:
        joined = "".join(values)
    except TypeError:
        return False
    # A search for one character is ten times as fast, and mostly settles it.
    has_label = PREFIX[0] in joined and PREFIX in joined
    return not has_label and (len(joined) <= SURELY_SHORT or max(map(len, values)) <= SURELY_SHORT)


def take_texts(chunk: Chunk, columns: tuple[str, ...]) -> Texts:
    """Return each row's text, "" where it is missing; rows with an unusable one are rejected."""
    if not len(chunk):
        return []
    in_place = chunk.texts_in_place(columns)
    if in_place and not in_place.mentions(PREFIX):
        return in_place
    values = [values_of(chunk, name) for name in columns]
    if len(values) == 1 and _are_plain_texts(values[0]):
        return values[0]
    texts, reasons = [], {}
    for row, cells in enumerate(zip(*values, strict=True)):
        try:
            texts.append(_joined_text(cells, columns))
        except ValueError as error:
            reasons[row] = str(error)
    chunk.reject(reasons)
    return texts


def take_texts_of_each(chunk: Chunk, readings: Sequence[tuple[str, ...]]) -> list[Texts]:
    """Return the texts in each model's own columns. A row that one cannot read is rejected."""
    while True:
        texts = {columns: take_texts(chunk, columns) for columns in dict.fromkeys(readings)}
        if all(len(own) == len(chunk) for own in texts.values()):
            return [texts[columns] for columns in readings]


def describe_columns(what: str, columns: tuple[str, ...]) -> str:
    quoted = [f'"{name}"' for name in columns[:8]] + ["…"] * (len(columns) > 8)
    return f"{what} from {', '.join(quoted)}"
