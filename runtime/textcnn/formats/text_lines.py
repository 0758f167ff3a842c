"""A text file's physical lines, each of bounded size. Only CR and LF end a line."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from textcnn.errors import InputError

MAX_ROW_CHARACTERS = 64 << 20
ROW_TOO_LONG = "the row is over the limit of 64 Mi characters. Split it"
_UNDECODED = re.compile("[\udc80-\udcff]")


class BadLine(str):
    """Stands in for a line that cannot be read."""

    reason: str

    @classmethod
    def of(cls, content: str, reason: str) -> "BadLine":
        line = cls(content)
        line.reason = reason
        return line


def text_stream(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    """Decode a stream. Bad bytes become surrogates, so that their line can be named."""
    try:
        name = codecs.lookup(encoding).name
        return io.TextIOWrapper(
            stream, name.replace("utf-8-sig", "utf-8"), "surrogateescape", newline=""
        )
    except LookupError as error:
        raise InputError(
            f'unknown --encoding "{encoding}". Try utf-8, cp1252 or utf-16.'
        ) from error


def undecoded(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


def wrong_encoding(encoding: str) -> str:
    return (
        f"the bytes are not {encoding.upper()}. Name the file's encoding with --encoding, such as "
        "cp1252 or utf-16"
    )


def read_lines(text: io.TextIOWrapper) -> Iterator[str]:
    """Yield each line with its ending."""
    while line := text.readline(MAX_ROW_CHARACTERS):
        if len(line) == MAX_ROW_CHARACTERS and line[-1] not in "\r\n":
            while (rest := text.readline(1 << 20)) and rest[-1] not in "\r\n":
                pass
            yield BadLine.of(line[:1000] + "\n", ROW_TOO_LONG)
        elif not line.isascii() and undecoded(line):
            yield BadLine.of(line, wrong_encoding(text.encoding))
        else:
            yield line
