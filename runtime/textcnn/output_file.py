"""Writing a file so that its name never stands on anything unfinished, and nothing else is lost."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from textcnn.errors import InputError
from textcnn.remote.path import Location, RemotePath
from textcnn.remote.urls import WEB


def file_identity(path: Location | int) -> object:
    """Return what all names of one file share, or None if there is no such file."""
    if isinstance(path, RemotePath):
        return path
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def is_standard_output(path: Location) -> bool:
    """Tell whether this name is a link that leads where standard output goes."""
    identity = file_identity(path)
    is_link = isinstance(path, Path) and path.is_symlink()
    return is_link and identity is not None and identity == file_identity(1)


def real_path(path: Path) -> Path:
    """Follow links, so that an output goes through a link and does not replace it."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def check_writable(path: Location, force: bool) -> None:
    """Refuse, before any work is done, an output that could not or should not be written."""
    if isinstance(path, RemotePath):
        check_store(path)
        if not force and path.exists():
            raise exists_already(path)
        return
    if is_standard_output(path):
        return
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file name.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not an ordinary file. Choose another name.")
    if path.exists() and not force:
        raise exists_already(path)
    folder = real_path(path).parent
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {folder} does not exist. Create it first.")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{path}: its folder is not writable. Choose another place.")


def check_store(output: RemotePath) -> None:
    if output.scheme in WEB:
        raise InputError(f"{output}: a web address can only be read. Choose another place.")
    output.check_bucket()


def exists_already(path: Location) -> InputError:
    return InputError(f"{path}: already exists. Replace it with --force, or choose a new name.")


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


def move_into_place(draft: Path, path: Path) -> None:
    with suppress(OSError):  # there is nothing to replace, or no permissions to keep
        shutil.copymode(path, draft)
    draft.replace(path)


def write_file(path: Location, data: bytes | memoryview) -> None:
    if isinstance(path, RemotePath):
        with tempfile.TemporaryDirectory() as folder:
            (whole := Path(folder, "whole")).write_bytes(data)
            path.upload(whole)
        return
    if is_standard_output(path):
        sys.stdout.buffer.write(data)
        return
    target = real_path(path)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with open_draft(draft, "wb", of=target) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        move_into_place(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
