"""The kinds of store, and what each does in its own way. Methods raise their client's errors."""

import errno
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from textcnn.storage.remote.failures import StoreError
from textcnn.storage.remote.urls import without_secrets
from textcnn.system.extras import needs_extra

_VERSION_KEYS = ("ETag", "etag", "blob_id")  # as the clients name it
_SILENT_SECONDS = 60
_S3_PART_BYTES, _S3_MOST_PARTS = 8 << 20, 9000


class Status(NamedTuple):
    size: int | None  # a web server need not tell
    version: str  # "" if nothing proves that two reads give the same bytes
    has_ranges: bool = True


class Store:
    """What fsspec's clients have in common."""

    seconds_between_uploads: ClassVar[float] = 0  # finished shards wait so long, and go together

    def __init__(self, scheme: str) -> None:
        self.scheme = scheme

    @property
    def client(self) -> Any:
        """fsspec keeps one of each kind, for each thread."""
        with needs_extra("remote", f"{self.scheme}://"):
            import fsspec

            try:
                return fsspec.filesystem(self.scheme, **self._client_options())
            except ImportError as error:
                raise error.__cause__ or error from None  # which names the package

    def _client_options(self) -> dict[str, Any]:
        return {}

    def status(self, url: str) -> Status | None:
        """Return a file's as it is now, or None for a folder."""
        self.client.invalidate_cache(url)
        return self.status_from(self.client.info(url))

    def status_from(self, details: Mapping[str, Any]) -> Status | None:
        marks = {str(key).lower(): value for key, value in (details.get("metadata") or {}).items()}
        is_marker = str(marks.get("hdi_isfolder")).lower() == "true"  # of Azure's folders
        if details["type"] != "file" or is_marker or details["name"].endswith("/"):
            return None
        version = next((details[key] for key in _VERSION_KEYS if details.get(key)), "")
        has_ranges = details.get("contentEncoding") != "gzip"  # GCS unpacks those as it sends
        return Status(details["size"], str(version).strip('"'), has_ranges)

    def find(self, folder: str) -> dict[str, Any]:
        """Return the details of all that lies under a folder, by name."""
        return dict(self.client.find(folder, detail=True))

    def check_bucket(self, bucket: str) -> None:
        self.client.info(bucket)

    def read_range(self, url: str, start: int, end: int) -> bytes:
        data = self._fetch(url, start, end)
        if len(data) > end - start:
            reason = "the server ignores Range, and sends all of it each time. Download it first"
            raise StoreError(errno.ENOTSUP, reason, without_secrets(url))
        if len(data) < end - start:
            raise EOFError
        return data

    def _fetch(self, url: str, start: int, end: int) -> bytes:
        data: bytes = self.client.cat_file(url, start=start, end=end)
        return data

    def upload(self, files: Mapping[str, Path], *, new: Collection[str]) -> None:
        """Show each only once it is whole. Raise FileExistsError if one of `new` is there."""
        for url, file in files.items():
            condition = {"mode": "create"} if url in new else {}
            self.client.put_file(str(file), url, **condition, **self._upload_options(file))

    def _upload_options(self, file: Path) -> dict[str, Any]:
        return {}


class S3(Store):
    def _upload_options(self, file: Path) -> dict[str, Any]:
        """Its client would hold 500 MB of parts."""
        part_bytes = max(_S3_PART_BYTES, file.stat().st_size // _S3_MOST_PARTS)
        return {"chunksize": part_bytes, "max_concurrency": 3}


class GoogleCloud(Store):
    def check_bucket(self, bucket: str) -> None:
        """To one who may not read its settings, the client says that an empty one is not there."""
        self.client.call("GET", "b/{}/o", bucket.rpartition("/")[2], maxResults=1)


class Azure(Store):
    def find(self, folder: str) -> dict[str, Any]:
        """Its client would stop at a blob that has the folder's own name."""
        container, _, name = folder.partition("://")[2].partition("/")
        found = self.client.find(container, prefix=name, detail=True)
        start = f"{container}/{name}".rstrip("/") + "/"
        return {each: details for each, details in found.items() if each.startswith(start)}


class Web(Store):
    def _client_options(self) -> dict[str, Any]:
        from aiohttp import ClientTimeout

        # Its own limit of five minutes is for a whole download.
        timeout = ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
        session = {"timeout": timeout, "trust_env": True, "read_bufsize": 1 << 20}
        return {"client_kwargs": session, "encoded": True}

    def status_from(self, details: Mapping[str, Any]) -> Status:
        """The size is only a hint, since some servers give 0 for HEAD."""
        from textcnn.storage.remote.readers import validator_of

        return Status(details["size"] or None, validator_of(details), has_ranges=False)


class Hub(Store):
    """It is asked directly: the client lists a folder for each status, and opens each range."""

    seconds_between_uploads = 120  # it allows about 128 commits an hour

    def status(self, url: str) -> Status | None:
        place = self.client.resolve_path(url)
        return self._statuses([place], place.revision).get(place.path_in_repo)

    def _statuses(self, places: list[Any], revision: str) -> dict[str, Status]:
        from huggingface_hub import HfApi, RepoFile

        first, paths = places[0], [place.path_in_repo for place in places if place.path_in_repo]
        found = paths and HfApi().get_paths_info(
            first.repo_id, paths, revision=revision, repo_type=first.repo_type
        )
        files = (each for each in found if isinstance(each, RepoFile))
        return {file.path: Status(file.size, file.blob_id) for file in files}

    def check_bucket(self, bucket: str) -> None:
        """It has none."""

    def _fetch(self, url: str, start: int, end: int) -> bytes:
        from huggingface_hub import get_session
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        place, session = self.client.resolve_path(url), get_session()
        headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}"}
        response = session.get(_download_link(place), headers=headers, timeout=_SILENT_SECONDS)
        response.raise_for_status()
        return response.content

    def upload(self, files: Mapping[str, Path], *, new: Collection[str]) -> None:
        """One commit takes them all or none, and only on top of the commit that was checked."""
        from huggingface_hub import CommitOperationAdd, HfApi

        places = {url: self.client.resolve_path(url) for url in files}
        first, api, parent = next(iter(places.values())), HfApi(), None
        where = {"repo_type": first.repo_type, "revision": first.revision}
        if new:
            parent = str(api.repo_info(first.repo_id, **where).sha)
            if self._statuses([places[url] for url in new], parent):
                raise FileExistsError
        added = [CommitOperationAdd(places[url].path_in_repo, file) for url, file in files.items()]
        message = f"Add {len(added)} file(s) with textcnn"
        api.create_commit(
            first.repo_id, added, commit_message=message, parent_commit=parent, **where
        )
        self.client.dircache.clear()


def _download_link(place: Any) -> str:
    from huggingface_hub import hf_hub_url

    where = {"repo_type": place.repo_type, "revision": place.revision}
    return hf_hub_url(place.repo_id, place.path_in_repo, **where)


_KINDS = {"s3": S3, "gs": GoogleCloud, "az": Azure, "hf": Hub, "https": Web, "http": Web}
STORES = {scheme: kind(scheme) for scheme, kind in _KINDS.items()}
