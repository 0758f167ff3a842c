"""`textcnn verify`."""

from dataclasses import asdict
from pathlib import Path

import click

from textcnn.backends import probes
from textcnn.cli.options import json_option, model_option, print_json
from textcnn.engine import load_engine
from textcnn.errors import TextCNNError


@click.command()
@model_option
@json_option
def verify(model: Path | None, as_json: bool) -> None:
    """Check that this machine gives the answers that the model gave at export.

    \b
    Example:
      textcnn verify -m tickets.textcnn
    """
    engine = load_engine(model)
    result = probes.verify(engine.file, engine.tokenizer, engine.backend)
    figures = (
        f"{result.probes} probes, {result.wrong_ids} tokenized differently, scores within "
        f"{result.max_difference:.1e}"
    )
    if as_json:
        print_json(asdict(result))
    if not result.ok:
        raise TextCNNError(
            f"this machine gives other answers: {figures}. "
            "Copy the model again, or try another onnxruntime."
        )
    if not as_json:
        click.echo(f"ok: {figures}")
