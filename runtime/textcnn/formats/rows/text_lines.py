"""A text file's physical lines, a block at a time, each of bounded size."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from textcnn.errors import InputError
from textcnn.formats.opening.inputs import HEAD_BYTES, OpenFile
from textcnn.formats.rows.chunks import CHUNK_CHARACTERS, CHUNK_ROWS
from textcnn.formats.rows.line_endings import line_ending

MAX_ROW_CHARACTERS = 64 << 20
ROW_TOO_LONG = "the row is over the limit of 64 Mi characters. Split it"
_UNDECODED = re.compile("[\udc80-\udcff]")
_HEAD_LINES = 400


class BadLine(str):
    """Stands in for a line that cannot be read."""

    reason: str

    @classmethod
    def of(cls, content: str, reason: str) -> "BadLine":
        line = cls(content)
        line.reason = reason
        return line


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, too
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f'unknown --encoding "{encoding}". Try utf-8, cp1252 or utf-16.'
        ) from error
    return codecs.lookup(encoding).name.replace("utf-8-sig", "utf-8")


def has_bom(head: bytes, encoding: str) -> bool:
    """Tell whether a byte-order mark is left after decoding."""
    return head[:4].decode(codec_name(encoding), "ignore").startswith("\ufeff")


def head_text(head: bytes, encoding: str) -> str:
    return head.decode(codec_name(encoding), "ignore").removeprefix("\ufeff")


def checked_head(file: OpenFile, encoding: str) -> str:
    """UTF-16 would pass for UTF-8 with a NUL beside each letter."""
    head = head_text(file.head, encoding)
    if head[1:6:2] == "\0\0\0" or head[:6:2] == "\0\0\0":
        raise InputError(
            f"{file.name}, line 1: the bytes are not {encoding.upper()} text. "
            "If it is UTF-16, give --encoding utf-16, or utf-16-le."
        )
    return head


def head_lines(file: OpenFile, encoding: str) -> list[str]:
    """Return a file's first lines without reading them: whole ones, unless the first is not."""
    head = head_text(file.head, encoding)
    lines = io.StringIO(head, newline=line_ending(head)).readlines()
    whole = lines[:-1] or lines if len(file.head) == HEAD_BYTES else lines
    return whole[:_HEAD_LINES]


def open_text(stream: IO[bytes], *, head: bytes, encoding: str) -> io.TextIOWrapper:
    """Decode a stream that begins with `head`. Bad bytes become surrogates, to name their line."""
    newline = line_ending(head_text(head, encoding))
    text = io.TextIOWrapper(stream, codec_name(encoding), "surrogateescape", newline=newline)
    if has_bom(head, encoding):
        text.read(1)
    return text


def undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


def wrong_encoding(encoding: str) -> str:
    return (
        f"the bytes are not {encoding.upper()}. Name the file's encoding with --encoding, such as "
        "cp1252 or utf-16"
    )


def read_lines(text: io.TextIOWrapper) -> Iterator[str]:
    """Yield each line with its ending, as soon as it has come."""
    while line := _rest_of_line(text, ""):
        yield _checked(line, text.encoding)


def line_blocks(file: OpenFile, encoding: str) -> Iterator[list[str]]:
    """Yield a chunk's worth of lines at a time, with their endings."""
    text = open_text(file.stream, head=file.head, encoding=encoding)
    ending = line_ending(head_text(file.head, encoding))
    while block := text.read(min(CHUNK_CHARACTERS, MAX_ROW_CHARACTERS)):
        lines = _split(block, ending)
        if not block.endswith("\n"):
            lines[-1:] = _finished(lines[-1], text, ending)
        if not (block.isascii() and lines[-1].isascii()):
            lines = [line if line.isascii() else _checked(line, text.encoding) for line in lines]
        for start in range(0, len(lines), CHUNK_ROWS):
            yield lines[start : start + CHUNK_ROWS]


def _split(block: str, ending: str) -> list[str]:
    if not ending:
        return io.StringIO(block, newline="").readlines()
    *whole, rest = block.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _finished(start: str, text: io.TextIOWrapper, ending: str) -> list[str]:
    """Read the rest of a block's last line. After a CR, that may be a whole further line."""
    if ending or not start.endswith("\r"):
        return [_rest_of_line(text, start)]
    following = _rest_of_line(text, "")
    return [start + following] if following in ("", "\n") else [start, following]


def _rest_of_line(text: io.TextIOWrapper, start: str) -> str:
    line = start + text.readline(MAX_ROW_CHARACTERS + 1 - len(start))
    if len(line) <= MAX_ROW_CHARACTERS or line[-1] in "\r\n":
        return line
    while (rest := text.readline(1 << 20)) and rest[-1] not in "\r\n":
        pass
    return BadLine.of(line[:1000] + "\n", ROW_TOO_LONG)


def _checked(line: str, encoding: str) -> str:
    if isinstance(line, BadLine) or line.isascii():
        return line
    try:
        line.encode()  # several times faster than a search for surrogates
    except UnicodeEncodeError:
        return BadLine.of(line, wrong_encoding(encoding))
    return line
