"""`textcnn verify`."""

from dataclasses import asdict

import click

from textcnn.cli.options import backend_option, json_option, model_option, print_json
from textcnn.errors import TextCNNError
from textcnn.inference.backends import probes
from textcnn.inference.backends.choice import BackendChoice, every_backend
from textcnn.inference.engine import load_engine
from textcnn.model_file.kernel_index import INDEX
from textcnn.storage.remote.path import Location


@click.command()
@model_option
@backend_option
@json_option
def verify(model: Location | None, backend: BackendChoice, as_json: bool) -> None:
    """Check that this machine gives the answers that the model gave at export.

    Without --backend, it checks both back ends.

    \b
    Example:
      textcnn verify -m tickets.textcnn
    """
    engine = load_engine(model, backend=backend)
    if engine.file.members.get(INDEX) not in (None, engine.file.derived_index()):
        raise TextCNNError(
            f"{engine.file.name}: {INDEX} does not agree with its other members, so the C library "
            "cannot be trusted with it. Rewrite it with `textcnn upgrade`."
        )
    chosen = every_backend(engine.file, engine.tokenizer) if backend == "auto" else [engine.backend]
    result = probes.verify(engine.file, engine.tokenizer, chosen)
    within = " and ".join(f"{worst:.1e} ({name})" for name, worst in result.backends.items())
    figures = (
        f"{result.probes} probes, {result.wrong_ids} tokenized differently, scores within {within}"
    )
    if as_json:
        print_json(asdict(result))
    if not result.ok:
        raise TextCNNError(
            f"this machine gives other answers: {figures}. "
            "Copy the model again, or try the other --backend."
        )
    if not as_json:
        click.echo(f"ok: {figures}")
