"""The kinds of argument that name a file."""

import tempfile
from pathlib import Path
from typing import Any

import click

from textcnn.model_file.archive import SHIPPED_MODELS, path_of
from textcnn.storage.remote.local_copies import download
from textcnn.storage.remote.path import RemotePath, location_of


class _Location(click.Path):
    def __init__(self, *, takes_urls: bool = True, downloads: bool = False) -> None:
        super().__init__(path_type=Path, readable=False)
        self._takes_urls, self._downloads = takes_urls, downloads

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        place = location_of(value) if isinstance(value, str) else value
        if not isinstance(place, RemotePath):
            return super().convert(value, param, ctx)
        if not self._takes_urls:
            self.fail("give a file on this machine, not a URL.", param, ctx)
        if self._downloads and ctx:
            return download(place, Path(ctx.with_resource(tempfile.TemporaryDirectory())))
        return place


class _Model(_Location):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        place = path_of(value) if isinstance(value, str) else value
        if str(place) in SHIPPED_MODELS:  # a Path has lost the ./ that told it from a shipped one
            place = Path.cwd() / str(place)
        return super().convert(place, param, ctx)


MODEL, COPIED_MODEL = _Model(), _Model(downloads=True)  # where it is, even if it is a shipped one
LOCATION = _Location()  # a Path or a RemotePath
COPIED_FILE = _Location(downloads=True)  # a Path; a URL's copy lasts as long as the command
LOCAL_FILE = _Location(takes_urls=False)
