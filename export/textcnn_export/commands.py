"""`textcnn train`, `export` and `recipe`. torch is imported only once one of them runs."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textcnn.cli.options import FILE, chat, force_option, reads_data, tell
from textcnn.errors import InputError
from textcnn.extras import needs_extra
from textcnn.formats.labelled import LabelledRows, read_labelled, read_texts
from textcnn.formats.sources import ReadOptions
from textcnn.manifest import Manifest
from textcnn.output_file import check_writable, write_file
from textcnn.reports.terminal import printable

if TYPE_CHECKING:
    from textcnn_training.examples import Examples

output_option = click.option(
    "-o",
    "--output",
    type=FILE,
    required=True,
    metavar="NAME.textcnn",
    help="The model file to write.",
)


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@output_option
@click.option(
    "--quality",
    type=click.Choice(["fast", "good", "best"], case_sensitive=False),
    help="fast: from scratch, offline. good (the default): from a pretrained encoder. best: "
    "distilled from a fine-tuned one.",
)
@click.option(
    "--recipe",
    metavar="NAME_OR_TOML",
    help="A shipped recipe or your own file, instead of --quality.",
)
@click.option(
    "--valid",
    multiple=True,
    metavar="DATA",
    help="Validation rows. Default: a tenth of DATA, up to 2,000 rows.",
)
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    help="The pretrained encoder. Default: an English or a multilingual MiniLM, by the texts.",
)
@click.option(
    "--unlabeled",
    multiple=True,
    metavar="DATA",
    help="Texts without labels, for --quality best to learn from.",
)
@click.option("--vectors", type=FILE, help="A word2vec or GloVe file, for the Kim recipes.")
@click.option(
    "--from", "start_from", type=FILE, metavar="NAME.pt", help="Continue from this checkpoint."
)
@click.option("--balanced", is_flag=True, help="Weigh rare labels as much as common ones.")
@click.option(
    "--target-precision",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Store the threshold at which this share of answers is right.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    help="Train on the first N tokens of each text. Default: the recipe's.",
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="Decides the split and all other chance.",
)
@click.option(
    "--resume", is_flag=True, help="Go on with an interrupted run, or start if there is none."
)
@force_option
@reads_data(labels=True)
def train(
    data: tuple[str, ...],
    output: Path,
    quality: str | None,
    recipe: str | None,
    valid: tuple[str, ...],
    encoder: str | None,
    unlabeled: tuple[str, ...],
    vectors: Path | None,
    start_from: Path | None,
    balanced: bool,
    target_precision: float | None,
    max_tokens: int | None,
    seed: int,
    resume: bool,
    force: bool,
    read: ReadOptions,
) -> None:
    """Train on labelled texts; write the checkpoint NAME.pt and the model NAME.textcnn.

    \b
    Example:
      textcnn train tickets.csv -o tickets.textcnn
    """
    if sum(map(bool, (quality, recipe, start_from))) > 1:
        raise click.UsageError("give only one of --quality, --recipe and --from.")
    _check_name(output)
    checkpoint_path, state_path = output.with_suffix(".pt"), output.with_suffix(".resume")
    check_writable(output, force)
    check_writable(checkpoint_path, force or (resume and state_path.exists()))
    with needs_extra("train", "Training"):
        from textcnn_training.recipe import load_recipe, parse_recipe

        old = None
        if start_from:
            from textcnn_training.checkpoint import load_checkpoint

            old = load_checkpoint(start_from)
            read = read.for_model(old.manifest)
        settings = (
            parse_recipe(old.manifest.recipe, str(start_from))
            if old
            else load_recipe(recipe or quality or "good")
        )
        # Read before the slow imports, so that a mistake in the file is reported at once.
        rows = _read(data, read)
        read = replace(
            read,
            remembered_text_columns=rows.text_columns,
            remembered_label_column=rows.label_column,
        )
        valid_rows = _read(valid, read) if valid else None
        unlabeled_texts = read_texts(unlabeled, replace(read, text_columns=())) if unlabeled else []

        from textcnn_export.model_writer import export_model
        from textcnn_training.checkpoint import save_checkpoint
        from textcnn_training.fit import fit
        from textcnn_training.preparation import Plan
        from textcnn_training.run import Run

    if max_tokens:
        settings = settings.model_copy(
            update={"training": settings.training.model_copy(update={"max_tokens": max_tokens})}
        )
    plan = Plan(settings, encoder, vectors, old, unlabeled_texts, balanced, target_precision)
    run = Run(
        seed, tell, lambda message: tell(f"warning: {message}"), sys.stderr.isatty(), state_path
    )
    checkpoint, held_out = fit(
        _examples(rows), _examples(valid_rows) if valid_rows else None, plan, run, resume
    )
    columns = replace(
        checkpoint.manifest,
        text_columns=rows.text_columns,
        label_column=rows.label_column,
        label_separator=read.label_separator,
    )
    checkpoint = replace(checkpoint, manifest=columns)
    save_checkpoint(checkpoint, checkpoint_path)
    chat("exporting, and checking against PyTorch")
    model, manifest = export_model(checkpoint, held_out.texts)
    write_file(output, model)
    state_path.unlink(missing_ok=True)
    click.echo(printable(_summary(manifest, output, len(model)), keep="\n"))


def _check_name(output: Path) -> None:
    if output.suffix != ".textcnn":
        raise InputError(
            f"{output}: a model file's name ends in .textcnn. "
            f"Try -o {output.stem or 'NAME'}.textcnn"
        )


def _read(names: tuple[str, ...], read: ReadOptions) -> LabelledRows:
    rows = read_labelled(names, read)
    if skipped := rows.skipped():
        tell(f"{', '.join(names)}: skipped {skipped}")
    return rows


def _examples(rows: LabelledRows) -> "Examples":
    from textcnn_training.examples import Examples

    return Examples(rows.texts, rows.labels, rows.multi_label)


def _summary(manifest: Manifest, output: Path, size: int) -> str:
    lines = []
    if encoder := manifest.training.get("encoder"):
        lines.append(f"encoder: {encoder}")
    if "accuracy" in manifest.validation:
        lines.append(
            (
                "validation, {rows:,} rows: accuracy {accuracy:.1%}, macro F1 {macro_f1:.1%}, "
                "calibration error {calibration_error:.3f}"
            ).format_map(manifest.validation)
        )
    if target := manifest.validation.get("target_precision"):
        reached = (
            "precision {target:.1%}: the threshold {threshold:.3f} is stored, and still answers "
            "{answered:.1%} of texts"
        )
        missed = (
            "precision {target:.1%} is out of reach; "
            "the best is {precision:.1%}, so no threshold for it is stored"
        )
        lines.append(
            (
                (reached if target["reached"] else missed) + " (measured on {rows:,} rows)"
            ).format_map(target)
        )
    lines.append(
        "parity with PyTorch: {max_difference:.1e} at worst, on {texts:,} texts".format_map(
            manifest.parity
        )
    )
    lines.append(f"wrote {output} ({size / 1e6:.1f} MB). Try:")
    lines.append(f'  textcnn predict -m {shlex.quote(str(output))} "a text of your own"')
    return "\n".join(lines)


@click.command()
@click.argument("checkpoint", metavar="NAME.pt", type=FILE)
@output_option
@click.option("--no-fold", is_flag=True, help="Keep the plain traced graph, which is slower.")
@click.option("--check-on", multiple=True, metavar="DATA", help="Also check parity on these texts.")
@force_option
@reads_data()
def export(
    checkpoint: Path,
    output: Path,
    no_fold: bool,
    check_on: tuple[str, ...],
    force: bool,
    read: ReadOptions,
) -> None:
    """Turn a checkpoint into a model file, and check it against PyTorch.

    \b
    Example:
      textcnn export tickets.pt -o checked.textcnn --check-on tickets.csv
    """
    _check_name(output)
    check_writable(output, force)
    with needs_extra("train", "Exporting"):
        from textcnn_export.model_writer import export_model
        from textcnn_training.checkpoint import load_checkpoint
    loaded = load_checkpoint(checkpoint)
    texts = read_texts(check_on, read.for_model(loaded.manifest)) if check_on else []
    model, manifest = export_model(loaded, texts, folded=not no_fold)
    write_file(output, model)
    click.echo(printable(_summary(manifest, output, len(model)), keep="\n"))


@click.command()
@click.argument("name", required=False)
def recipe(name: str | None) -> None:
    """Print the shipped recipe NAME, to copy and edit, or list them all.

    \b
    Example:
      textcnn recipe good > mine.toml
    """
    with needs_extra("train", "Recipes"):
        from textcnn_training.recipe import recipe_text, shipped_names
    click.echo(
        printable(recipe_text(name).rstrip(), keep="\r\n\t") if name else "\n".join(shipped_names())
    )
