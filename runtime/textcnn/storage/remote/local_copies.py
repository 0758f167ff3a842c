"""Where a remote file is while it is on this machine."""

import hashlib
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

from textcnn.errors import InputError
from textcnn.storage.remote.path import Location, RemotePath
from textcnn.system.extras import needs_extra

_HUB_FILE = re.compile(
    r"hf://(?:(?P<kind>dataset|space)s/)?(?P<repository>[^/@]+/[^/@]+)"
    r"(?:@(?P<revision>refs/(?:pr|convert)/[^/]+|[^/]+))?/(?P<file>.+)"
)


def working_path(output: Location) -> Path:
    """Return the local file that stands for an output until that is whole; the same in each run."""
    if isinstance(output, Path):
        return output
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    digest = hashlib.sha256(str(output.parent).encode()).hexdigest()[:24]
    folder = cache / "textcnn" / digest
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / output.name


def download(remote: RemotePath, folder: Path) -> Path:
    """Return a copy: in the Hub's cache for a file of the Hub, and otherwise in the folder."""
    if remote.scheme == "hf":
        return _from_the_hub(remote)
    copy = folder / Path(remote.name).name
    remote = remote if remote.listed else remote.looked_up()
    with remote.open("rb") as source, copy.open("wb") as stream:
        shutil.copyfileobj(source, stream)
    if not remote.is_as_listed():
        raise InputError(f"{remote}: was rewritten while it was being read. Start again.")
    return copy


def _from_the_hub(remote: RemotePath) -> Path:
    if not (parts := _HUB_FILE.fullmatch(remote.url)):
        raise InputError(
            f"{remote}: write it as hf://OWNER/NAME/FILE or hf://OWNER/NAME@REVISION/FILE."
        )
    with needs_extra("remote", "hf://"):
        from huggingface_hub import hf_hub_download

    def cached_file() -> str:
        revision = parts["revision"] and unquote(parts["revision"])
        return hf_hub_download(
            parts["repository"], parts["file"], repo_type=parts["kind"], revision=revision
        )

    return Path(remote.ask(cached_file))
