"""`textcnn info` and `textcnn verify`."""

from dataclasses import asdict
from pathlib import Path

import click

from textcnn import probes
from textcnn.cli.options import json_option, model_option, print_json
from textcnn.encoders import PythonEncoder
from textcnn.engine import load_engine
from textcnn.errors import TextCNNError
from textcnn.labels import label_name
from textcnn.reports.terminal import aligned


@click.command()
@model_option
@json_option
def info(model: Path | None, as_json: bool) -> None:
    """Describe a model.

    \b
    Example:
      textcnn info -m tickets.textcnn
    """
    engine = load_engine(model)
    manifest, tokens = engine.manifest, len(engine.tokenizer.vocabulary.ids)
    inner_loop = "Python" if isinstance(engine.tokenizer.encoder, PythonEncoder) else "C"
    if as_json:
        print_json(manifest.to_dict() | {"vocabulary_size": tokens, "tokenizer": inner_loop})
        return
    low, high = min(manifest.thresholds), max(manifest.thresholds)

    def listed(figures: dict[str, object]) -> str:
        return ", ".join(
            f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
            for key, value in figures.items()
            if isinstance(value, str | int | float)
        )

    rows = {
        "task": manifest.task,
        f"{len(manifest.labels)} labels": ", ".join(map(label_name, manifest.labels)),
        "thresholds": "none"
        if not high
        else f"{low:.3f}"
        if low == high
        else f"{low:.3f} to {high:.3f}",
        "text columns": ", ".join(manifest.text_columns),
        "recipe": manifest.recipe.get("name"),
        "vocabulary": f"{tokens:,} tokens, encoded in {inner_loop}",
        "filters": ", ".join(
            f"{b.filters} of width {b.receptive_field} ({b.pooling})" for b in manifest.branches
        ),
        "graph": "folded" if manifest.folded else "not folded",
        "training": listed(manifest.training),
        "validation": listed(manifest.validation),
        "parity": listed(manifest.parity),
    }
    click.echo(aligned([row for row in rows.items() if row[1]], left=(0, 1)))


@click.command()
@model_option
@json_option
def verify(model: Path | None, as_json: bool) -> None:
    """Check that this machine gives the answers that the model gave at export.

    \b
    Example:
      textcnn verify -m tickets.textcnn
    """
    result = probes.verify(load_engine(model))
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
