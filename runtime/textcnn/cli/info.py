"""`textcnn info`."""

from dataclasses import asdict
from pathlib import Path

import click

from textcnn.cli.options import json_option, model_option, print_json
from textcnn.engine import load_engine
from textcnn.labels import label_name
from textcnn.model_file.provenance import Parity, Training, Validation
from textcnn.reports.terminal import aligned
from textcnn.tokenizing.encoders import PythonEncoder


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
    branches = [
        f"{b.filters} of width {b.receptive_field} ({b.pooling})" for b in manifest.branches
    ]
    rows = {
        "task": manifest.task.name,
        f"{len(manifest.labels)} labels": ", ".join(map(label_name, manifest.labels)),
        "thresholds": _range_of(manifest.thresholds),
        "text columns": ", ".join(manifest.text_columns),
        "recipe": manifest.recipe.get("name"),
        "vocabulary": f"{tokens:,} tokens, encoded in {inner_loop}",
        "filters": ", ".join(branches),
        "graph": "folded" if manifest.folded else "not folded",
        "training": _listed(manifest.training),
        "validation": _listed(manifest.validation),
        "parity": _listed(manifest.parity),
    }
    click.echo(aligned([row for row in rows.items() if row[1]], left=(0, 1)))


def _range_of(thresholds: tuple[float, ...]) -> str:
    low, high = min(thresholds), max(thresholds)
    if not high:
        return "none"
    return f"{low:.3f}" if low == high else f"{low:.3f} to {high:.3f}"


def _listed(record: Training | Validation | Parity | None) -> str:
    """Spell a record's plain values on one line."""
    values = asdict(record) if record else {}
    return ", ".join(
        f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in values.items()
        if isinstance(value, str | int | float)
    )
