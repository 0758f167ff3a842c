"""A list on disk, for more than memory holds."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

from textcnn.errors import TextCNNError

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Its file has no name: nobody else can write to it, and it goes however the process ends."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._bounds = folder, array("q", [0])
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, item: Item) -> None:
        left = memoryview(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        self._file.seek(self._bounds[-1])
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise TextCNNError(
                f"{self._folder}: cannot hold the working files ({error.strerror}). "
                "Make room there, and run the command again."
            ) from error
        self._bounds.append(self._file.tell())

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, at: int) -> Item:
        self._file.seek(self._bounds[at])
        item: Item = pickle.loads(self._file.read(self._bounds[at + 1] - self._bounds[at]))
        return item

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))
