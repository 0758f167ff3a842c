"""A URL, with those of pathlib's methods that the commands use."""

import errno
import io
import re
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal, Self, TypeAlias
from urllib.parse import quote

from textcnn.errors import InputError
from textcnn.storage.remote.failures import CREDENTIALS, Answer, ask
from textcnn.storage.remote.stores import STORES, Status, Store
from textcnn.storage.remote.urls import WEB, scheme_of, without_secrets

_PATTERN = re.compile(r"[*?[]")
_BUFFER_BYTES = 1 << 16


@dataclass(frozen=True, order=True, repr=False)
class RemotePath:
    """It prints without its secrets. What fails raises OSError, as with a file."""

    url: str
    scheme: str
    listed: Status | None = field(default=None, compare=False)  # if a listing found it

    def __str__(self) -> str:
        return without_secrets(self.url)

    __repr__ = __str__

    def __truediv__(self, name: str | Path) -> "RemotePath":
        return RemotePath(f"{self.url}/{Path(name).as_posix()}", self.scheme)

    @property
    def name(self) -> str:
        return str(self).rstrip("/").rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def parent(self) -> "RemotePath":
        return RemotePath(self.url.rpartition("/")[0], self.scheme)

    @property
    def parents(self) -> "list[RemotePath]":
        return [self.parent, *self.parent.parents] if self.url.count("/") > 2 else []

    def with_suffix(self, suffix: str) -> "RemotePath":
        return self.parent / (self.stem + suffix)

    def is_file(self) -> bool:
        """Whatever a store has can be read again, and none of it is a pipe or a device."""
        return True

    def is_dir(self) -> bool:
        """A store has only names that begin alike."""
        return False

    def is_symlink(self) -> bool:
        return False

    def resolve(self) -> Self:
        return self

    @property
    def store(self) -> Store:
        return STORES[self.scheme]

    def status(self) -> Status | None:
        """Return the file's as it is now, or None if there is no such file."""
        with suppress(FileNotFoundError):
            return self.ask(lambda: self.store.status(self.url))
        return None

    def looked_up(self) -> Self:
        """Return it with its status, so that nothing asks for that again."""
        return replace(self, listed=self.status())

    def exists(self) -> bool:
        return bool(self.listed or self.status())

    def is_as_listed(self) -> bool:
        """Tell whether ranges that were read since were of one object. A response always is."""
        return not self.listed or self.scheme in WEB or self.status() == self.listed

    def check_bucket(self) -> None:
        """Raise if it is missing. One who may write to a folder of it may not be let to ask."""
        bucket = "/".join(self.url.split("/")[:3])
        with suppress(PermissionError):
            ask(lambda: self.store.check_bucket(bucket), url=bucket, scheme=self.scheme)

    def files(self) -> "list[RemotePath]":
        """List all that lie under this folder."""
        found = self._listing(lambda: self.store.find(self.url))
        return [file for file in self._files_among(found) if file != self]

    def search(self) -> "tuple[RemotePath, list[RemotePath]]":
        """Return a folder and its files. Only a name that is no folder's can be a pattern."""
        if self.scheme in WEB:
            return self, []
        wildcard = _PATTERN.search(self.url)
        if (files := self.files()) or not wildcard:
            return self, files
        found = self._listing(lambda: self.store.client.glob(self.url, detail=True))
        files = []
        for name, details in found.items():
            status = self.store.status_from(details)
            match = RemotePath(f"{self.scheme}://{name}".rstrip("/"), self.scheme, status)
            within = [] if status and status.size else match.files()
            files += within or [match] * bool(status)
        return RemotePath(self.url[: wildcard.start()], self.scheme).parent, sorted(set(files))

    def _listing(self, request: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return self.ask(request)
        return {}

    def _files_among(self, found: dict[str, Any]) -> "list[RemotePath]":
        """An empty object under whose name others lie only marks their folder."""
        folders = {str(folder) for name in found for folder in PurePosixPath(name).parents}
        statuses = {name: self.store.status_from(details) for name, details in found.items()}
        return sorted(
            RemotePath(f"{self.scheme}://{name}", self.scheme, status)
            for name, status in statuses.items()
            if status and (status.size or name not in folders)
        )

    def open(self, _: Literal["rb"]) -> IO[bytes]:
        from textcnn.storage.remote.readers import ObjectReader, WebReader

        if not (status := self.listed or self.status()):
            raise OSError(errno.ENOENT, "it is not there. Check the name", str(self))
        if self.scheme in WEB:
            web = WebReader(self.store.client, self.url, validator=status.version, ask=self.ask)
            return io.BufferedReader(web, _BUFFER_BYTES)
        if status.has_ranges:
            return io.BufferedReader(ObjectReader(self._range, status.size or 0), _BUFFER_BYTES)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            copy = Path(folder, "copy")
            self.ask(lambda: self.store.client.get_file(self.url, str(copy)))
            return copy.open("rb")

    def _range(self, start: int, end: int) -> bytes:
        return self.ask(lambda: self.store.read_range(self.url, start, end))

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self.ask(lambda: self.store.client.rm_file(self.url))

    def ask(self, request: Callable[[], Answer]) -> Answer:
        return ask(request, url=self.url, scheme=self.scheme)


def upload(files: Mapping[RemotePath, Path], *, new: Collection[RemotePath] = ()) -> None:
    """Send files to one folder. Raise FileExistsError rather than replace one that is in `new`."""
    first, by_url = next(iter(files)), {place.url: file for place, file in files.items()}
    send = partial(first.store.upload, by_url)
    if any(place.status() for place in new):  # some servers ignore the condition
        raise FileExistsError
    try:
        first.ask(lambda: send(new={place.url for place in new}))
    except OSError as error:
        if error.errno != errno.ENOSYS:  # and some refuse it
            raise
        first.ask(lambda: send(new=()))


Location: TypeAlias = Path | RemotePath


def location_of(name: str) -> Location:
    if not (scheme := scheme_of(name.lstrip())):
        return Path(name)
    name = name.strip()
    url, shown = scheme + name[len(scheme) :], without_secrets(name)
    if scheme not in CREDENTIALS:
        known = ", ".join(f"{each}://" for each in CREDENTIALS)
        raise InputError(f"{shown}: give a path, or a URL that begins with one of {known}.")
    if scheme in WEB:
        return RemotePath(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), scheme)
    if shown != name:
        raise InputError(f"{shown}: leave the credentials out of it. Use {CREDENTIALS[scheme]}.")
    # The Hub's listings spell a model's repository without its kind.
    return RemotePath(re.sub("^hf://models/", "hf://", url.rstrip("/")), scheme)


def full_name(place: Location) -> str:
    """Return what tells it from every other. That may hold a secret: never show or store it."""
    return place.url if isinstance(place, RemotePath) else str(place.resolve())


def lies_in(place: Location, folder: Location) -> bool:
    return place == folder or folder in place.parents


def name_within(file: Location, folder: Location) -> Path:
    if isinstance(file, Path) and isinstance(folder, Path):
        return file.relative_to(folder)
    name = Path(str(file).removeprefix(f"{folder}/").lstrip("/"))
    if ".." in name.parts:  # a store allows it, and its mirror would leave the output folder
        raise InputError(f'{file}: has ".." in its name. Rename it.')
    return name
