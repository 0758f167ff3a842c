"""Uploading one shard while the next is scored."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor


class Uploads(ThreadPoolExecutor):
    """One at a time, so that the disk holds two shards at most."""

    def __init__(self) -> None:
        super().__init__(max_workers=1)
        self._latest: Future[None] | None = None

    def start(self, upload: Callable[[], None]) -> None:
        self.wait()
        self._latest = self.submit(upload)

    def wait(self) -> None:
        """Raise whatever the last upload did."""
        if self._latest:
            self._latest.result()
