"""Writing a file so that its name never stands on anything unfinished, and nothing else is lost."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from textcnn.errors import InputError, OutputTakenError
from textcnn.storage.remote.local_copies import working_path
from textcnn.storage.remote.path import Location, RemotePath, upload
from textcnn.storage.remote.urls import WEB

_BLOCK_BYTES = 1 << 20
_PAUSES_FOR_A_SCANNER = (0.05, 0.2, 0.5, 1.0, 2.0) if sys.platform == "win32" else ()


def file_identity(path: Location | int) -> object:
    """Return what all names of one file share, or None if there is no such file."""
    if isinstance(path, RemotePath):
        return path
    try:
        status = os.stat(path)
    except OSError:
        return None
    if status.st_ino:
        return status.st_dev, status.st_ino
    # sshfs and WebDAV give every file the number 0.
    return None if isinstance(path, int) else os.path.realpath(path)


def is_standard_output(path: Location) -> bool:
    """Tell whether this name is a link that leads where standard output goes."""
    identity = file_identity(path)
    return path.is_symlink() and identity is not None and identity == file_identity(1)


def real_path(path: Path) -> Path:
    """Follow links, so that an output goes through a link and does not replace it."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def check_writable(path: Location, force: bool) -> None:
    """Refuse, before any work is done, an output that could not or should not be written."""
    if isinstance(path, RemotePath):
        check_store(path)
    elif is_standard_output(path):
        return
    else:
        _check_folder_of(path)
    check_replaceable(path, force)


def check_replaceable(path: Location, force: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file name.")
    if not path.is_file() and path.exists():
        raise InputError(f"{path}: is not an ordinary file. Choose another name.")
    if not force and path.exists():
        raise InputError(f"{path}: already exists. Replace it with --force, or choose a new name.")


def _check_folder_of(path: Path) -> None:
    folder = real_path(path).parent
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {folder} does not exist. Create it first.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{path}: its folder is not writable. Choose another place.")


def check_store(output: RemotePath) -> None:
    if output.scheme in WEB:
        raise InputError(f"{output}: a web address can only be read. Choose another place.")
    output.check_bucket()


def check_apart(outputs: Iterable[Location | None], *, inputs: Iterable[Location | None]) -> None:
    """Refuse an output that is an input or another output, under any of its names."""
    taken: set[object] = {file_identity(path) for path in inputs if path}
    for path in filter(None, outputs):
        identity = file_identity(path) or os.path.realpath(str(path))
        if identity in taken:
            raise InputError(
                f"{path}: is also an input or another output of this run. Choose another name."
            )
        taken.add(identity)


def open_draft(draft: Path, mode: str, *, of: Path) -> IO[bytes]:
    """Open what will replace a file, with that file's permissions from the first byte on."""
    if not of.is_file():
        return draft.open(mode)
    status = of.stat()
    stream = open(draft, mode, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away
            os.chown(draft, status.st_uid, status.st_gid)
    with suppress(OSError):  # a file system without permissions
        draft.chmod(status.st_mode | 0o600)  # a resumed run must be able to open it again
    return stream


def beside(target: Location, ending: str) -> Path:
    """Name a working file of an output. It is hidden, so that nothing takes it for a shard."""
    place = real_path(working_path(target))
    return place.with_name(f".{place.name}.{ending}")


@contextmanager
def locked(target: Location) -> Iterator[None]:
    """Keep other runs from an output. The lock ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    path = beside(target, "lock")
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError(
            f"{target}: another run is writing it. Wait for that one, or choose another name."
        ) from error
    try:
        yield
    finally:
        try:
            with suppress(OSError):  # Windows removes it only on release
                path.unlink()
        finally:
            lock.release()


def replace_file(draft: Path, path: Path) -> None:
    """On Windows that fails while a virus scanner or an indexer has either file open."""
    for pause in _PAUSES_FOR_A_SCANNER:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def move_into_place(whole: Path, target: Location, *, force: bool) -> None:
    """Raise FileExistsError if other bytes are there at that very moment, unless `force`."""
    try:
        if isinstance(target, RemotePath):
            upload({target: whole}, new=[] if force else [target])
        elif force:
            with suppress(OSError):  # there is nothing to replace, or no permissions to keep
                shutil.copymode(target, whole)
            replace_file(whole, real_path(target))
        else:
            _take_a_free_name(whole, real_path(target))
    except FileExistsError:
        if not _are_equal(whole, target):  # it may be this very run's, finished before
            raise
    whole.unlink(missing_ok=True)


def _take_a_free_name(whole: Path, path: Path) -> None:
    try:
        path.hardlink_to(whole)
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links
        path.touch(exist_ok=False)
        replace_file(whole, path)


def _are_equal(one: Path, other: Location) -> bool:
    with suppress(IsADirectoryError), one.open("rb") as first, other.open("rb") as second:
        while (block := first.read(_BLOCK_BYTES)) == second.read(_BLOCK_BYTES):
            if not block:
                return True
    return False


def move_to_a_free_name(whole: Path, target: Location, *, force: bool) -> Location:
    """Return where it went: to `target` or, if that is taken, to NAME-2, NAME-3 and so on."""
    stem, dot, endings = target.name.partition(".")
    place = target
    for number in count(2):
        with suppress(FileExistsError):
            move_into_place(whole, place, force=force)
            break
        place = target.parent / f"{stem}-{number}{dot}{endings}"
    return place


def taken_meanwhile(
    places: Mapping[Location, Location], advice: str = "Only --force replaces a file."
) -> OutputTakenError:
    """`places` says where each output went instead."""
    return OutputTakenError(
        "\n".join(
            f"{target}: already exists, and differs from this run's, which is kept as {place}."
            for target, place in places.items()
        )
        + f" {advice}"
    )


def write_to_a_free_name(path: Location, data: bytes | memoryview, *, force: bool) -> Location:
    """Return where it went, as `move_to_a_free_name` does."""
    if is_standard_output(path):
        sys.stdout.buffer.write(data)
        return path
    draft = beside(path, f"{os.getpid()}.tmp")
    try:
        with open_draft(draft, "wb", of=working_path(path)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        return move_to_a_free_name(draft, path, force=force)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Location, data: bytes | memoryview, *, force: bool) -> None:
    """Without `force`, raise OutputTakenError if the data had to go to another name."""
    if (place := write_to_a_free_name(path, data, force=force)) != path:
        raise taken_meanwhile({path: place})
