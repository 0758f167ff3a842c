"""Uploading finished shards while the next is scored."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from textcnn.formats.rows.format import BaseWriter
from textcnn.scoring.outputs import publish, whole_file
from textcnn.storage.output_file import beside
from textcnn.storage.remote.path import RemotePath, upload

if TYPE_CHECKING:
    from concurrent.futures import Future


class Uploads:
    """One at a time, so that the disk holds little. After the shards goes the run's progress."""

    def __init__(self, progress_copy: RemotePath, *, force: bool) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._progress_copy, self._force = progress_copy, force
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._latest: Future[None] | None = None
        self._waiting: dict[RemotePath, BaseWriter] = {}
        self._progress, self._started_at = b"", time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._thread:
            if not failure:
                self._start()
                self._wait()

    def add(self, shard: RemotePath, writer: BaseWriter, *, progress: bytes) -> None:
        self._waiting[shard], self._progress = writer, progress
        if time.monotonic() - self._started_at >= shard.store.seconds_between_uploads:
            self._start()

    def _start(self) -> None:
        self._wait()
        if self._waiting:
            self._latest = self._thread.submit(self._send, self._waiting, self._progress)
        self._waiting, self._started_at = {}, time.monotonic()

    def _wait(self) -> None:
        """Raise whatever the last upload did."""
        if self._latest:
            self._latest.result()

    def _send(self, shards: dict[RemotePath, BaseWriter], progress: bytes) -> None:
        partials = {shard: path for shard in shards if (path := beside(shard, "partial")).exists()}
        wholes = {shard: whole_file(path, shard, shards[shard]) for shard, path in partials.items()}
        (draft := beside(self._progress_copy, "tmp")).write_bytes(progress)
        try:
            with suppress(FileExistsError):  # one by one, below, tells which
                upload(wholes | {self._progress_copy: draft}, new=() if self._force else wholes)
                for sent in (*wholes.values(), *partials.values()):
                    sent.unlink(missing_ok=True)
                return
            for shard, partial in partials.items():
                publish(partial, shard, writer=shards[shard], force=self._force, is_shard=True)
        finally:
            draft.unlink()
