"""`textcnn info`."""

from dataclasses import asdict

import click

from textcnn.cli.options import backend_option, json_option, model_option, print_json
from textcnn.data.labels import label_name
from textcnn.data.task import NUMERIC
from textcnn.evaluating.guarantee import promise_text
from textcnn.inference.backends.choice import BackendChoice, why_not_native
from textcnn.inference.engine import Engine, load_engine
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.provenance import Parity, Search, Taught, Training, Validation
from textcnn.reports.terminal import aligned
from textcnn.storage.remote.path import Location
from textcnn.tokenizing.native import NativeTokenizer

_MOST_LABELS_SHOWN = 40


@click.command()
@model_option
@backend_option
@json_option
def info(model: Location | None, backend: BackendChoice, as_json: bool) -> None:
    """Describe a model.

    \b
    Example:
      textcnn info -m tickets.textcnn
    """
    engine = load_engine(model, backend=backend)
    manifest, tokens = engine.manifest, len(engine.file.vocabulary.ids)
    language = "C" if isinstance(engine.tokenizer, NativeTokenizer) else "Python"
    if as_json:
        loaded = {"vocabulary_size": tokens, "tokenizer": language, "backend": engine.backend.name}
        identity = {"name": engine.file.model_name, "digest": engine.file.digest}
        print_json(manifest.to_dict() | loaded | identity)
        return
    branches = [
        f"{b.filters} of width {b.receptive_field} ({b.pooling})" for b in manifest.branches
    ]
    rows = {
        "name": engine.file.model_name,
        "digest": engine.file.digest,
        "task": manifest.task.name,
        f"{len(manifest.labels)} labels": _some_labels(manifest),
        "thresholds": _range_of(manifest.thresholds),
        "own thresholds": _own_thresholds(manifest),
        "promise": promise_text(manifest.promise) if manifest.promise else "",
        "values": " to ".join(f"{value:g}" for value in manifest.value_range or ()),
        "text columns": ", ".join(manifest.text_columns),
        "recipe": manifest.recipe.get("name"),
        "vocabulary": f"{tokens:,} tokens, encoded in {language}",
        "filters": ", ".join(branches),
        "graph": "folded" if manifest.folded else "not folded",
        "back end": _backend_in_use(engine),
        "training": _listed(manifest.training),
        "teacher": _listed(manifest.teacher),
        "validation": _listed(manifest.validation),
        "none of these": "takes a share of the scores" * manifest.none_of_these,
        "credit": manifest.credit or "",
        "licence": manifest.licence or "",
        "continues": manifest.continues or "",
        "libraries": ", ".join(map(" ".join, (manifest.libraries or {}).items())),
        "parity": _listed(manifest.parity),
        "search for the best k": _listed(manifest.search),
    }
    if manifest.task == NUMERIC:
        del rows["1 labels"], rows["thresholds"]
    click.echo(aligned([row for row in rows.items() if row[1]], left=(0, 1)))


def _backend_in_use(engine: Engine) -> str:
    if engine.backend.name == "native" and isinstance(engine.tokenizer, NativeTokenizer):
        return f"native, with {engine.tokenizer.instruction_set} instructions"
    reason = why_not_native(engine.file, engine.tokenizer)
    return f"onnx; not native, because {reason}" if reason else "onnx"


def _some_labels(manifest: Manifest) -> str:
    names = [label_name(label) for label in manifest.labels[:_MOST_LABELS_SHOWN]]
    return ", ".join(names) + ", …; --json lists all" * (len(manifest.labels) > len(names))


def _range_of(thresholds: tuple[float, ...]) -> str:
    low, high = min(thresholds), max(thresholds)
    if not high:
        return "none"
    return f"{low:.3f}" if low == high else f"{low:.3f} to {high:.3f}"


def _own_thresholds(manifest: Manifest) -> str:
    pairs = zip(manifest.labels, manifest.own_thresholds or (), strict=False)
    return ", ".join(f"{label_name(label)} {own:.4g}" for label, own in pairs if own is not None)


def _listed(record: Training | Taught | Validation | Parity | Search | None) -> str:
    """Spell a record's plain values on one line."""
    values = asdict(record) if record else {}
    return ", ".join(
        f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in values.items()
        if isinstance(value, str | int | float)
    )
