"""Writing a file so that its name never stands on anything unfinished."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from textcnn.errors import InputError


def check_writable(path: Path, force: bool) -> None:
    """Refuse, before any work is done, an output that could not or should not be written."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file name.")
    if path.exists() and not force:
        raise InputError(f"{path}: already exists. Replace it with --force, or choose a new name.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not an ordinary file. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder is not writable. Choose another place.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary name beside `path`, and move that file into place if all goes well."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)
