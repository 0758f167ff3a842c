"""`textcnn serve`."""

import click

from textcnn.cli.options import backend_option, model_option, tell
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import load_engine
from textcnn.storage.remote.path import Location
from textcnn.system.extras import needs_extra


@click.command()
@model_option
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
def serve(model: Location | None, backend: BackendChoice, host: str, port: int) -> None:
    """Answer HTTP requests, in Hugging Face's text-classification protocol.

    \b
    Example:
      textcnn serve -m tickets.textcnn --port 8000
    """
    with needs_extra("serve", "textcnn serve"):
        from textcnn.serving.app import make_app
        from textcnn.serving.server import address_of, listen, run_server
    if not host.strip():  # which the system would take for every address
        raise click.BadParameter("it is empty.", param_hint="--host")
    engine = load_engine(model, backend=backend)
    app = make_app(engine)
    with listen(host, port) as listener:
        tell(f"serving {engine.file.identified()}, at {address_of(listener)}")
        run_server(app, listener, tell)
