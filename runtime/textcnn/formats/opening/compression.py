"""Compressed files: known by their first bytes when read, and by their names when written."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from textcnn.storage.remote.path import Location

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zstd.ZstdError)


@dataclass(frozen=True)
class Compression:
    suffixes: tuple[str, ...]
    magic: bytes  # a pattern
    open: Callable[[IO[bytes]], Any]
    compress: Callable[[bytes], bytes]  # to a whole stream; a file of those can be cut between them


def _open_zstd(stream: IO[bytes]) -> Any:
    # Large corpora are packed with `zstd --long=31`, whose window is past the usual limit.
    parameter = zstd.DecompressionParameter.window_log_max
    return zstd.open(stream, options={parameter: parameter.bounds()[1]})


COMPRESSIONS = {
    "gzip": Compression(
        (".gz",), rb"\x1f\x8b", gzip.open, partial(gzip.compress, compresslevel=4, mtime=0)
    ),
    # pzstd begins with a skippable frame.
    "zstd": Compression(
        (".zst", ".zstd"), rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd, zstd.compress
    ),
    "bzip2": Compression((".bz2",), rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open, bz2.compress),
    "xz": Compression((".xz",), rb"\xfd7zXZ\x00", lzma.open, partial(lzma.compress, preset=2)),
}


def compression_by_name(path: Location) -> str | None:
    suffix = path.suffix.lower()
    return next((name for name, each in COMPRESSIONS.items() if suffix in each.suffixes), None)


def compression_by_content(start: bytes) -> str | None:
    return next((name for name, each in COMPRESSIONS.items() if re.match(each.magic, start)), None)


def compress(data: bytes, compression: str | None) -> bytes:
    return COMPRESSIONS[compression].compress(data) if compression else data
