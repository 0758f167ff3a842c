"""Remote files as streams. Bytes are joined only where they are proved to be of one object."""

import errno
import hashlib
import io
import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from textcnn.errors import caution
from textcnn.storage.remote.failures import StoreError, seconds_of
from textcnn.storage.remote.urls import without_secrets

_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 18, 8 << 20
_SETTLED_SECONDS = 60  # a time that is any nearer to the reply's own may only be a stamp on it
_CONTENT_RANGE = re.compile(r"bytes (?P<start>\d+)-\d+/(?P<size>\d+|\*)")
Ask = Callable[[Callable[[], Any]], Any]


class ObjectReader(io.RawIOBase):
    """Reads by ranges. While it goes straight on they grow, and the next is fetched meanwhile."""

    def __init__(self, read_range: Callable[[int, int], bytes], size: int) -> None:
        self._read_range, self._size = read_range, size
        self._position, self._block_start, self._block = 0, 0, memoryview(b"")
        self._fetcher = ThreadPoolExecutor(1)
        self._following: Future[bytes] | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._block_start < len(self._block):
            self._take_block(wanted=len(buffer))
        part = self._block[self._position - self._block_start :][: len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def _take_block(self, wanted: int) -> None:
        start, following = self._position, self._following
        goes_on = bool(self._block) and start == self._block_start + len(self._block)
        if goes_on and following:
            block = following.result()
        else:
            block = self._fetch(start, max(wanted, _FIRST_BLOCK))
        self._block_start, self._block, self._following = start, memoryview(block), None
        if goes_on and (end := start + len(block)) < self._size:
            self._following = self._fetcher.submit(self._fetch, end, 4 * len(block))

    def _fetch(self, start: int, size: int) -> bytes:
        return self._read_range(start, min(start + min(size, _LARGEST_BLOCK), self._size))

    def close(self) -> None:
        self._fetcher.shutdown(wait=False, cancel_futures=True)
        super().close()


def validator_of(headers: Mapping[str, Any]) -> str:
    """Return what differs whenever the bytes do, or "" if the server gives nothing of the kind."""
    if (tag := str(headers.get("ETag", ""))) and not tag.startswith("W/"):
        return tag
    with suppress(KeyError, ValueError):
        now = seconds_of(headers["Date"]) if "Date" in headers else time.time()
        if now - seconds_of(headers["Last-Modified"]) >= _SETTLED_SECONDS:
            return str(headers["Last-Modified"])
    return ""


class WebReader(io.RawIOBase):
    """Reads one response. After a drop it asks for the rest, if a validator vouches for that.

    Otherwise it reads from the start again, and checks that against what it has handed out.
    """

    def __init__(self, client: Any, url: str, *, validator: str, ask: Ask) -> None:
        self._client, self._url, self._validator, self._ask = client, url, validator, ask
        self._position, self._digest = 0, hashlib.sha256()
        self._size: int | None = None
        self._download: Any = None
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self._ask(lambda: self._read(len(buffer)))
        buffer[: len(part)] = part
        self._position += len(part)
        self._digest.update(part)
        return len(part)

    def _read(self, wanted: int) -> bytes:
        if self._has_ended or self._position == self._size:
            return b""
        try:
            if not self._download:
                self._request()
            part: bytes = self._download.read(wanted)
            if not part:
                self._end()
        except BaseException:
            self._hang_up()
            raise
        return part

    def _end(self) -> None:
        headers = self._download.r.headers
        if self._size is not None and self._position < self._size:
            raise EOFError
        if "Content-Length" not in headers and "Transfer-Encoding" not in headers:
            caution(
                f"{without_secrets(self._url)}: the server tells no length, so it could not be "
                "checked that the whole file came"
            )
        self._has_ended = True

    def _request(self) -> None:
        asked = {"Accept-Encoding": "identity"}
        if self._position and self._validator:
            asked |= {"Range": f"bytes={self._position}-", "If-Range": self._validator}
        # Any size keeps it from asking for that again.
        self._download = self._client.open(self._url, block_size=0, size=1, headers=asked)
        response = self._download.r
        validator = validator_of(response.headers)
        if self._validator and validator and validator != self._validator:
            raise self._changed()
        is_packed = response.headers.get("Content-Encoding", "identity") != "identity"
        part = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
        if response.status == 206 and part and part["size"] != "*" and not is_packed:
            start, self._size = int(part["start"]), int(part["size"])
        elif response.status == 206:
            self._validator = ""  # so that the whole is asked for
            raise EOFError
        else:
            start, self._size = 0, None if is_packed else response.content_length
        is_vouched_for = start == self._position and validator == self._validator
        self._validator = "" if is_packed else validator
        if start and not is_vouched_for:
            self._validator = ""
            raise EOFError
        if not start:
            self._skip_what_was_read()

    def _skip_what_was_read(self) -> None:
        digest, left = hashlib.sha256(), self._position
        if self._size is not None and self._size < left:
            raise self._changed()
        while left:
            if not (skipped := self._download.read(min(left, _LARGEST_BLOCK))):
                raise EOFError
            digest.update(skipped)
            left -= len(skipped)
        if digest.digest() != self._digest.digest():
            raise self._changed()

    def _changed(self) -> StoreError:
        reason = "it was rewritten while it was being read. Start again, or download it first"
        return StoreError(errno.ESTALE, reason, without_secrets(self._url))

    def _hang_up(self) -> None:
        download, self._download = self._download, None
        if download:
            download.close()

    def close(self) -> None:
        self._hang_up()
        super().close()
