"""A URL, with those of pathlib's methods that the commands use."""

import errno
import io
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple, Self, TypeAlias
from urllib.parse import quote

from textcnn.errors import InputError
from textcnn.remote.stores import CREDENTIALS, Answer, ask, client_of
from textcnn.remote.urls import WEB, scheme_of, without_secrets

_PATTERN = re.compile(r"[*?[]")
_VERSION_KEYS = ("ETag", "etag", "blob_id", "Last-Modified")  # as the clients name it
_BUFFER_BYTES = 1 << 16
_S3_PART_BYTES, _S3_MOST_PARTS = 8 << 20, 9000


class Status(NamedTuple):
    size: int | None  # a web server need not tell
    version: str

    @classmethod
    def of(cls, details: dict[str, Any]) -> Self:
        version = next((details[key] for key in _VERSION_KEYS if details.get(key)), "")
        return cls(details["size"], str(version).strip('"'))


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

    def with_suffix(self, suffix: str) -> "RemotePath":
        return self.parent / (self.stem + suffix)

    def resolve(self) -> Self:
        return self

    def status(self) -> Status | None:
        """Return the file's as it is now, or None if there is no such file."""

        def details(client: Any) -> Any:
            client.invalidate_cache(self.url)
            return client.info(self.url)

        with suppress(FileNotFoundError):
            found = self._ask(details)
            return Status.of(found) if found["type"] == "file" else None
        return None

    def looked_up(self) -> Self:
        """Return it with its status, so that nothing asks for that again."""
        return replace(self, listed=self.status())

    def exists(self) -> bool:
        return bool(self.listed or self.status())

    def check_bucket(self) -> None:
        """Raise if it is missing. One who may write to a folder of it may not be let to ask."""
        bucket = "/".join(self.url.split("/")[:3])
        if self.scheme != "hf":
            with suppress(PermissionError):
                ask(lambda: client_of(self.scheme).info(bucket), url=bucket, scheme=self.scheme)

    def files(self) -> "list[RemotePath]":
        """List all that lie under this folder."""
        return self._listed(lambda client: client.find(self.url, detail=True))

    def search(self) -> "tuple[RemotePath, list[RemotePath]]":
        """Return a folder and its files; for a pattern, those that it matches."""
        if self.scheme in WEB:
            return self, []
        if not (wildcard := _PATTERN.search(self.url)):
            return self, self.files()
        folder = RemotePath(self.url[: wildcard.start()], self.scheme).parent
        return folder, self._listed(lambda client: client.glob(self.url, detail=True))

    def _listed(self, listing: Callable[[Any], dict[str, Any]]) -> "list[RemotePath]":
        found: dict[str, Any] = {}
        with suppress(FileNotFoundError):
            found = self._ask(listing)
        return sorted(
            RemotePath(f"{self.scheme}://{name}", self.scheme, Status.of(details))
            for name, details in found.items()
            if details["type"] == "file" and not name.endswith("/")  # which only marks a folder
        )

    def open(self, _: Literal["rb"]) -> io.BufferedReader:
        from textcnn.remote.readers import ObjectReader, WebReader

        if not (status := self.listed or self.status()):
            raise OSError(errno.ENOENT, "it is not there. Check the name", str(self))
        if self.scheme not in WEB:
            return io.BufferedReader(ObjectReader(self._range, status.size or 0), _BUFFER_BYTES)
        web = WebReader(client_of(self.scheme), self.url, size=status.size, ask=self._again)
        return io.BufferedReader(web, _BUFFER_BYTES)

    def _range(self, start: int, end: int) -> bytes:
        def whole_range(client: Any) -> bytes:
            data: bytes = client.cat_file(self.url, start=start, end=end)
            if len(data) != end - start:
                raise EOFError
            return data

        return self._ask(whole_range)

    def upload(self, file: Path) -> None:
        """Each of these stores shows an object only once all of it has come."""
        options = {}
        if self.scheme == "s3":  # its client would hold 500 MB of parts
            part_bytes = max(_S3_PART_BYTES, file.stat().st_size // _S3_MOST_PARTS)
            options = {"chunksize": part_bytes, "max_concurrency": 3}
        self._ask(lambda client: client.put_file(str(file), self.url, **options))

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self._ask(lambda client: client.rm_file(self.url))

    def _ask(self, request: Callable[[Any], Answer]) -> Answer:
        return self._again(lambda: request(client_of(self.scheme)))

    def _again(self, request: Callable[[], Answer]) -> Answer:
        return ask(request, url=self.url, scheme=self.scheme)


Location: TypeAlias = Path | RemotePath


def location_of(name: str) -> Location:
    if not (scheme := scheme_of(name)):
        return Path(name)
    url, shown = scheme + name[len(scheme) :], without_secrets(name)
    if scheme not in CREDENTIALS:
        known = ", ".join(f"{each}://" for each in CREDENTIALS)
        raise InputError(f"{shown}: give a path, or a URL that begins with one of {known}.")
    if scheme in WEB:
        return RemotePath(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), scheme)
    if shown != name:
        raise InputError(f"{shown}: leave the credentials out of it. Use {CREDENTIALS[scheme]}.")
    return RemotePath(url.rstrip("/"), scheme)


def lies_in(place: Location, folder: Location) -> bool:
    if isinstance(place, Path) and isinstance(folder, Path):
        return place.is_relative_to(folder)
    return f"{place}/".startswith(f"{folder}/")


def name_within(file: Location, folder: Location) -> Path:
    if isinstance(file, Path) and isinstance(folder, Path):
        return file.relative_to(folder)
    name = Path(str(file).removeprefix(f"{folder}/").lstrip("/"))
    if ".." in name.parts:  # a store allows it, and its mirror would leave the output folder
        raise InputError(f'{file}: has ".." in its name. Rename it.')
    return name
