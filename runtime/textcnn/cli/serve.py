"""`textcnn serve`."""

import os
from contextlib import suppress
from urllib.parse import quote

import click

from textcnn.cli.options import backend_option, models_option, tell
from textcnn.inference.backends.choice import BackendChoice
from textcnn.storage.remote.path import Location, RemotePath
from textcnn.system.extras import needs_extra


@click.command()
@models_option
@backend_option
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. 0.0.0.0 lets other machines in, with no password.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes any that is free.",
)
@click.option(
    "--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Processes."
)
@click.option("--reload", is_flag=True, help="Swap in a model whenever its file is replaced.")
def serve(
    models: tuple[Location, ...],
    backend: BackendChoice,
    host: str,
    port: int,
    workers: int,
    reload: bool,
) -> None:
    """Answer HTTP requests, in Hugging Face's text-classification protocol.

    With several models, each is at /NAME. SIGHUP has the models' files read anew.

    \b
    Example:
      textcnn serve -m tickets.textcnn --port 8000
    """
    with needs_extra("serve", "textcnn serve"):
        from textcnn.serving.models import ModelFiles
        from textcnn.serving.processes import serve_models
        from textcnn.serving.server import address_of, listen
    if not host.strip():  # which the system would take for every address
        raise click.BadParameter("it is empty.", param_hint="--host")
    if workers > 1 and not hasattr(os, "fork"):
        raise click.UsageError("--workers needs Linux or macOS. Run several servers instead.")
    if reload and any(isinstance(each, RemotePath) for each in models):
        raise click.UsageError("--reload follows files on this machine. For a URL, send SIGHUP.")
    files = ModelFiles(models or [None], backend, follows_files=reload)
    with listen(host, port) as listener:
        for name, served in files.served.items():
            path = f"/{quote(name)}" * (len(models) > 1)
            tell(f"serving {served.engine.file.identified()}, at {address_of(listener)}{path}")
        serve_models(files, listener, workers=workers, say=_tell_if_possible)


def _tell_if_possible(message: str) -> None:
    with suppress(OSError):  # the terminal may be gone
        tell(message)
