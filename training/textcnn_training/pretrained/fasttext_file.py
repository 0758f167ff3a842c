"""Checking a fastText file's size against its header. fastText itself hangs on a cut one."""

import mmap
import struct
from pathlib import Path

from textcnn.errors import InputError

_MAGIC = struct.pack("<i", 793712314)
_HEADER_BYTES = 64  # the magic number, the version and the arguments
_CENTROIDS = 256


def check_fasttext_file(path: Path) -> None:
    with path.open("rb") as stream:
        if stream.read(4) != _MAGIC:
            raise InputError(
                f"{path}: not a fastText model. Give its .bin or .ftz, or a Hugging Face "
                "classifier's name or folder."
            )
        with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as file:
            try:
                _Walk(file).to_the_end()
            except (struct.error, ValueError, OverflowError) as error:
                raise InputError(f"{path}: is truncated. Copy or download it again.") from error


class _Walk:
    """Seeking past the file's end raises ValueError."""

    def __init__(self, file: mmap.mmap) -> None:
        self._file = file

    def to_the_end(self) -> None:
        self._skip(_HEADER_BYTES)
        entries, _, _, _, pruned = self._read("<iiiqq")
        for _ in range(entries):
            self._file.seek(self._file.find(b"\0"))
            self._skip(10)  # the name's end, a count and a kind
        self._skip(8 * max(pruned, 0))
        [is_quantized] = self._read("<?")
        self._matrix(is_quantized)
        [output_too] = self._read("<?")
        self._matrix(is_quantized and output_too)

    def _matrix(self, is_quantized: int) -> None:
        if not is_quantized:
            rows, columns = self._read("<qq")
            self._skip(4 * rows * columns)
            return
        has_norms, rows, _, codes = self._read("<?qqi")
        for size in (codes, rows) if has_norms else (codes,):
            self._skip(size)
            dimensions, *_ = self._read("<iiii")
            self._skip(4 * _CENTROIDS * dimensions)

    def _read(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._file.read(struct.calcsize(layout)))

    def _skip(self, size: int) -> None:
        self._file.seek(self._file.tell() + size)
