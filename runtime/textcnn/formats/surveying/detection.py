"""Telling a file's format from --format, its name and its first lines, in that order."""

import json
import re

from textcnn.errors import InputError
from textcnn.formats.opening.inputs import HEAD_BYTES, OpenFile
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.registry import FORMATS, format_by_name
from textcnn.formats.rows.tagged_lines import labels_in
from textcnn.formats.rows.text_lines import checked_head, head_lines
from textcnn.formats.surveying.dialect import choose_dialect
from textcnn.formats.surveying.unread_formats import refuse_by_content, refuse_by_name

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_JSON_ARRAY = re.compile(r'\s*\[\s*([{"\]]|\Z)')
_JSON_DOCUMENT = re.compile(r'\s*\{\s*\n\s*"')
_LABEL_THEN_SPACE = re.compile(r"__label__[^\s,;|]+ ")


def detect_format(file: OpenFile, options: ReadOptions) -> str:
    named = options.format or (format_by_name(file.input.path) if file.input.path else None)
    if named == "folders":
        raise InputError(f"{file.name}: --format folders needs a folder.")
    if file.head.startswith(_OLD_WORKBOOK):
        raise InputError(
            f"{file.name}: an old or password-protected workbook. Save it as xlsx or CSV."
        )
    if named and FORMATS[named].magic:
        return named
    for format in FORMATS.values():
        # A CSV may begin with the letters PAR1; only their bytes' noise makes them a signature.
        if (
            format.magic
            and file.head.startswith(format.magic)
            and (not named or b"\0" in file.head)
        ):
            if format.name == "xlsx" and b"xl/" not in file.head:  # another kind of zip
                refuse_by_name(file.input.path)
            return format.name
    text_format = _text_format(file, named, options)
    if text_format == "lines" and not options.format:
        refuse_by_name(file.input.path)
    return text_format


def _text_format(file: OpenFile, named: str | None, options: ReadOptions) -> str:
    head = checked_head(file, options.encoding)
    if not options.format:
        refuse_by_content(head, file.name)
    if named in (None, "json", "jsonl") and _JSON_ARRAY.match(head):
        return "json"
    if named == "json" or options.rows_path or (not named and _JSON_DOCUMENT.match(head)):
        return "json"
    if options.separator and not options.format:
        return "csv"
    if options.format:
        return options.format
    lines = [line for line in head_lines(file, options.encoding) if line.strip()]
    if named in ("csv", "tsv") and lines and all(map(_LABEL_THEN_SPACE.match, lines)):
        return "fasttext"
    if named not in (None, "lines"):
        return named
    if not lines:
        return "lines"
    return _guess(lines, options, named_txt=named == "lines", is_cut=len(file.head) == HEAD_BYTES)


def _guess(lines: list[str], options: ReadOptions, *, named_txt: bool, is_cut: bool) -> str:
    """Tell the format of a `.txt`, or of a nameless stream."""
    labelled = [bool(labels_in(line)) for line in lines]
    if labelled[0] or 2 * sum(labelled) >= len(lines):
        return "fasttext"
    one_long_line = is_cut and len(lines) == 1
    if _is_json_object(lines[0]) or (one_long_line and lines[0].startswith('{"')):
        return "jsonl"
    dialect = choose_dialect(lines, "csv", options)
    header = dialect.header
    # Prose has commas too, so only a header of short names, one of them known, makes it a table.
    is_table = header.recognised and all(len(name.split()) <= 3 for name in header.names)
    if is_table and (len(header.names) > 1 or (not named_txt and header.rows_before_data == 1)):
        return "tsv" if dialect.delimiter == "\t" else "csv"
    # Plain lines have no labels, so where labels are needed, a tab on every line settles it.
    return "tsv" if options.needs_labels and all("\t" in line for line in lines) else "lines"


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
