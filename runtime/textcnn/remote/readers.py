"""Remote files as streams. Each knows its size, so a short read is never taken for the end."""

import io
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 18, 8 << 20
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


class WebReader(io.RawIOBase):
    """Reads one response, since not every server gives ranges. After a drop it asks anew."""

    def __init__(self, client: Any, url: str, *, size: int | None, ask: Ask) -> None:
        self._client, self._url, self._size, self._ask = client, url, size, ask
        self._position = 0
        self._download: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self._ask(lambda: self._read(len(buffer)))
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)

    def _read(self, wanted: int) -> bytes:
        if self._position == self._size:
            return b""
        try:
            self._download = download = self._download or self._request()
            part: bytes = download.read(wanted)
            if not part and self._size is not None:
                raise EOFError
        except BaseException:
            self._hang_up()
            raise
        return part

    def _request(self) -> Any:
        headers = {"Accept-Encoding": "identity"}
        if self._position:
            headers["Range"] = f"bytes={self._position}-"
        # Any size keeps it from asking for that again.
        self._download = download = self._client.open(
            self._url, block_size=0, size=1, headers=headers
        )
        to_skip = 0 if download.r.status == 206 else self._position
        while to_skip:
            if not (skipped := len(download.read(min(to_skip, _LARGEST_BLOCK)))):
                raise EOFError
            to_skip -= skipped
        return download

    def _hang_up(self) -> None:
        download, self._download = self._download, None
        if download:
            download.close()

    def close(self) -> None:
        self._hang_up()
        super().close()
