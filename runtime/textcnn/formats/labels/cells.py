"""One cell of labels: a label, or a list or an object of them, however a program spelled it."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Collection
from itertools import accumulate, islice
from typing import Any

from textcnn.data.labels import Label
from textcnn.formats.rows.cells import cell_text
from textcnn.formats.rows.column_names import LABEL_NAMES, name_key
from textcnn.formats.rows.tagged_lines import PREFIX, labels_in
from textcnn.tokenizing.words import without_surrogates

Cell = Label | list[Label] | dict[Label, float] | None


class NestedCellError(ValueError):
    """The labels lie deeper, where a path would reach them."""


_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(NULL|NUM|REF|VALUE|DIV/0|SPILL)!)")
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "x", "✓"], 1.0)
_TRUTH |= dict.fromkeys(["false", "f", "no", "n"], 0.0)
_CODE_FENCE = re.compile(r"\s*```(?:\w*\n)?(.*?)```\s*", re.DOTALL)
_REMARKS = {"confidence", "score", "probability", "reason", "reasoning", "explanation", "rationale"}
_MOST_PIECES = 8  # of one name
_MALFORMED = 'the list of labels is malformed. Write it as ["a", "b"]'

# JSON's and Python's, numpy's and Spark's, PostgreSQL's, and R's.
_BRACKETS = re.compile(r"\[(.*)\]|\{(.*)\}|c?\((.*)\)", re.DOTALL)
_STRING = r"""u?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_STRING}|[\w.+-]+)\)")
_ITEM = re.compile(rf"""\s*(?:({_STRING})|([^,"'\[\]{{}}()]+))\s*,?""", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d+)?", re.ASCII)
_CONSTANTS = {"true": True, "false": False, "none": None, "null": None, "nan": None}


def bare_items(value: Any) -> list[Any] | None:
    """Return the items of a cell in brackets, or None. Only its column tells if it is a list."""
    try:
        return _items(value.strip()) if isinstance(value, str) else None
    except ValueError:
        return None


def read_cell(
    value: Any, *, separator: str | None, bare_lists: bool, whole: Collection[str] = ()
) -> Cell:
    """Raise ValueError with the reason. With `bare_lists`, [a, b] is a list and not a name.

    The names in `whole` are not split, even if they hold the separator.
    """
    if isinstance(value, str):
        value = _unspelled(without_wrapping(value), bare_lists)
    if isinstance(value, list) and value and all(isinstance(each, tuple) for each in value):
        value = dict(value)  # how Arrow gives a map
    if isinstance(value, dict) and (key := _key_of_the_label(value)):
        value = value[key]
    if isinstance(value, dict):
        return _label_values(value)
    if separator and not isinstance(value, list) and one_label(value) is not None:
        value = split_labels(value, separator, whole) if isinstance(value, str) else [value]
    if isinstance(value, list):
        return [label for label in map(one_label, value) if label is not None]
    return one_label(value)


def without_wrapping(reply: str) -> str:
    """Take a language model's thoughts away, and a code fence from around its answer."""
    answer = reply.rpartition("</think>")[2]
    return fenced[1] if (fenced := _CODE_FENCE.fullmatch(answer)) else answer


def _key_of_the_label(cell: dict[Any, Any]) -> str | None:
    """An object may hold a label and remarks on it, where others hold a value for each label."""
    keys = {name_key(str(key)): key for key in cell}
    named = [key for name, key in keys.items() if name in LABEL_NAMES or name == "choices"]
    rest = keys.keys() - set(map(name_key, named))
    if (
        len(named) == 1
        and rest <= _REMARKS
        and (
            rest
            or name_key(named[0]) in ("label", "labels", "choices")
            or isinstance(cell[named[0]], str | list)
        )
    ):
        return str(named[0])
    if "confidence" in keys and len(keys) == 2:
        raise NestedCellError("the object holds a label and a confidence")
    return None


def split_labels(cell: str, separator: str, whole: Collection[str]) -> list[str]:
    """A separator within brackets, or within one of the `whole` names, belongs to the name."""
    pieces, labels = cell.split(separator), []
    while pieces:
        joined = list(
            islice(accumulate(pieces, lambda left, right: left + separator + right), _MOST_PIECES)
        )
        known = [at for at, name in enumerate(joined) if name.strip() in whole]
        closed = (at for at, name in enumerate(joined) if name.count("(") <= name.count(")"))
        last = known[-1] if known else next(closed, 0)
        labels.append(joined[last])
        del pieces[: last + 1]
    return labels


def _unspelled(cell: str, bare_lists: bool) -> Any:
    text = cell.strip()
    if text.startswith(PREFIX) and len(tagged := labels_in(text)) > 1:
        return [PREFIX + label for label in tagged]
    if re.match(r"\[\s*\{", text):
        return _literal(text)
    if re.match(rf"\{{\s*{_STRING}\s*:", text):
        return _literal(text)
    is_surely_list = re.match(r"""\[\s*(u?["']|\]|np\.)|(\{|c?\()["']""", text)
    if is_surely_list and text[0] == "[":
        return _items(text)
    items = bare_items(text) if is_surely_list or bare_lists else None
    return cell if items is None else items


def _literal(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
    raise ValueError(_MALFORMED)


def _items(text: str) -> list[Any]:
    if text == "set()":
        return []
    if not (brackets := _BRACKETS.fullmatch(text)):
        raise ValueError(_MALFORMED)
    inside = _NUMPY_SCALAR.sub(r"\1", brackets[brackets.lastindex or 0]).strip()
    items: list[Any] = []
    at = 0
    while at < len(inside):
        if not (item := _ITEM.match(inside, at)):
            raise ValueError(_MALFORMED)
        items += [_literal(item[1])] if item[1] else _bare_values(item[2])
        at = item.end()
    return items


def _bare_values(text: str) -> list[Any]:
    """numpy parts numbers by spaces alone, where a name may hold some."""
    words = text.split()
    if all(word.lower() in _CONSTANTS or _NUMBER.fullmatch(word) for word in words):
        return [_CONSTANTS[word.lower()] if word.isalpha() else _literal(word) for word in words]
    return [text]


def _label_values(cell: dict[Any, Any]) -> dict[Label, float]:
    """A label without a value is left out, as one that nobody was asked about."""
    try:
        values = {one_label(key): amount_of(value) for key, value in cell.items()}
    except ValueError:
        raise NestedCellError("an object of labels needs a value from 0 to 1 for each") from None
    return {
        label: value for label, value in values.items() if label is not None and value is not None
    }


def amount_of(value: Any) -> float | None:
    """Read how far a label applies: from 0 to 1, or a count of votes. None is a blank.

    Raises ValueError for anything else.
    """
    text = cell_text(value).strip().lower()
    if text in ("", "nan"):
        return None
    try:
        number = _TRUTH[text] if text in _TRUTH else float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        number = math.nan
    if text.endswith("%"):
        number /= 100
    if not (0 <= number <= 1 or (number > 1 and number.is_integer())):
        raise ValueError(no_truth(text))
    return number


def no_truth(text: str) -> str:
    return f"{text[:40]!r} does not say whether a label applies. Write 1 or 0"


def one_label(value: Any) -> Label | None:
    if isinstance(value, dict | list):
        raise NestedCellError("a label must be a string or a number")
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value
    # An accent can be stored in two ways that look the same, and macOS folder names use the other.
    name = unicodedata.normalize("NFC", without_surrogates(cell_text(value))).strip()
    return name if name and not _SPREADSHEET_ERROR.fullmatch(name) else None
