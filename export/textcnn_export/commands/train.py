"""`textcnn train`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textcnn.cli.options import (
    FILE,
    force_option,
    model_output_option,
    name_option,
    seed_option,
    tell,
    warn,
)
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.errors import InputError
from textcnn.extras import needs_extra
from textcnn.formats.label_list import read_label_list
from textcnn.formats.options import ReadOptions
from textcnn.model_file.archive import check_model_output
from textcnn.output_file import check_apart, check_writable, write_file
from textcnn.task import NUMERIC
from textcnn_export.commands.model_output import print_summary
from textcnn_export.commands.progress_display import progress_shown
from textcnn_export.commands.training_data import (
    Inputs,
    find_training_inputs,
    read_labelled,
    read_unlabelled,
    read_valid_for,
)

if TYPE_CHECKING:
    from textcnn_export.model_writer import Exported
    from textcnn_training.plan import Plan
    from textcnn_training.recipe import Recipe
    from textcnn_training.run import TrainingRun


@dataclass(frozen=True)
class _Flags:
    data: tuple[str, ...]
    output: Path
    name: str | None
    quality: str | None
    recipe: str | None
    valid: tuple[str, ...]
    numeric: bool
    weight_column: str | None
    labels: Path | None
    teacher: str | None
    teacher_normalize: bool
    encoder: str | None
    unlabeled: tuple[str, ...]
    vectors: Path | None
    start_from: Path | None
    balanced: bool
    target_precision: float | None
    max_tokens: int | None
    seed: int
    device: str
    resume: bool
    rejects: Path | None
    force: bool

    @property
    def has_labeller(self) -> bool:
        return bool(self.labels or self.teacher)

    @property
    def checkpoint_path(self) -> Path:
        return self.output.with_suffix(".pt")

    @property
    def state_path(self) -> Path:
        return self.output.with_suffix(".resume")

    @property
    def may_replace(self) -> bool:
        return self.force or (self.resume and self.state_path.exists())


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@model_output_option
@name_option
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
    help="Validation rows. Default: a tenth of DATA, up to 2,000 rows; a small file is "
    "cross-validated.",
)
@click.option("--numeric", is_flag=True, help="Predict a number, such as a rating, not a label.")
@click.option("--weight-column", metavar="NAME", help="The column that says how much a row counts.")
@click.option(
    "--labels",
    type=FILE,
    help="Learn from the labels' names: one a line, with any description after a colon or a tab. "
    "DATA then needs no labels.",
)
@click.option(
    "--teacher",
    metavar="NAME_FOLDER_OR_FILE",
    help="Learn from a Hugging Face classifier or a fastText model. DATA then needs no labels.",
)
@click.option(
    "--teacher-normalize",
    is_flag=True,
    help="Give a fastText teacher lower case, with spaces around punctuation.",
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
    help="Texts without labels, for the encoder to label and the model to learn from.",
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
@seed_option
@click.option(
    "--device",
    default="auto",
    metavar="cpu|cuda|cuda:N",
    help="Where to train. Default: an NVIDIA GPU if PyTorch finds one, and otherwise the CPU.",
)
@click.option(
    "--resume", is_flag=True, help="Go on with an interrupted run, or start if there is none."
)
@rejects_option
@force_option
@reads_data(labels=True)
def train(read: ReadOptions, **given: Any) -> None:
    """Train on labelled texts; write the checkpoint NAME.pt and the model NAME.textcnn.

    \b
    Examples:
      textcnn train tickets.csv -o tickets.textcnn
      textcnn train unsorted.txt --labels queues.txt -o tickets.textcnn
    """
    flags = _Flags(**given)
    _check_usage(flags)
    read = replace(read, numeric=flags.numeric, weight_column=flags.weight_column)
    labelled, unlabeled = flags.data, flags.unlabeled
    if flags.has_labeller:
        labelled, unlabeled = (), flags.data + flags.unlabeled
    check_model_output(flags.output, flags.force)
    check_writable(flags.checkpoint_path, flags.may_replace)
    inputs = find_training_inputs(read, train=labelled, valid=flags.valid, unlabeled=unlabeled)
    _check_outputs_apart(flags, inputs)
    with needs_extra("train", "Training"), progress_shown("training"):
        exported = (_from_labeller if flags.has_labeller else _from_labels)(flags, inputs, read)
    write_file(flags.output, exported.file)
    flags.state_path.unlink(missing_ok=True)
    print_summary(exported.manifest, flags.output)


def _check_usage(flags: _Flags) -> None:
    if sum(map(bool, (flags.quality, flags.recipe, flags.start_from))) > 1:
        raise click.UsageError("give only one of --quality, --recipe and --from.")
    if sum(map(bool, (flags.labels, flags.teacher, flags.start_from))) > 1:
        raise click.UsageError("give only one of --labels, --teacher and --from.")
    if flags.teacher_normalize and not flags.teacher:
        raise click.UsageError("--teacher-normalize needs --teacher.")
    if flags.has_labeller and (flags.balanced or flags.weight_column):
        raise click.UsageError("--balanced and --weight-column are for rows with labels.")
    if flags.has_labeller and flags.target_precision and not flags.valid:
        raise click.UsageError("a precision is measured on true labels. Give some with --valid.")


def _check_outputs_apart(flags: _Flags, inputs: Inputs) -> None:
    named = [Path(name) for name in (flags.recipe, flags.teacher) if name]
    outputs = [flags.output, flags.checkpoint_path, flags.state_path, flags.rejects]
    check_apart(outputs, inputs=[*inputs.files, *named, flags.vectors, flags.labels])
    # The new checkpoint may replace the old.
    check_apart([flags.output, flags.rejects], inputs=[flags.start_from])


def _from_labels(flags: _Flags, inputs: Inputs, read: ReadOptions) -> "Exported":
    from textcnn_training.recipe import load_recipe, parse_recipe

    if flags.start_from:
        from textcnn_training.checkpoint import load_checkpoint

        old = load_checkpoint(flags.start_from)
        recipe = parse_recipe(old.manifest.recipe, str(flags.start_from))
        read = read.for_model(old.manifest)
    else:
        old, recipe = None, load_recipe(flags.recipe or flags.quality or "good")
    # Read before the slow imports, so that a mistake in the file is reported at once.
    with reading_with_rejects(flags.rejects, force=flags.may_replace) as log:
        rows = read_labelled(inputs, read, log, seed=flags.seed)

    from textcnn_export.pipeline import Columns, train_and_export

    return train_and_export(
        rows.train,
        _plan(flags, recipe, start_from=old, unlabeled=rows.unlabeled),
        run=_run(flags),
        valid=rows.valid,
        columns=Columns(rows.text_columns, rows.label_column, read.label_separator),
        checkpoint_path=flags.checkpoint_path,
    )


def _from_labeller(flags: _Flags, inputs: Inputs, read: ReadOptions) -> "Exported":
    from textcnn_training.recipe import load_recipe

    recipe = load_recipe(flags.recipe or flags.quality or "good")
    with reading_with_rejects(flags.rejects, force=flags.may_replace) as log:
        names = flags.labels and read_label_list(flags.labels, encoding=read.encoding, log=log)
        texts = read_unlabelled(inputs, read, log, seed=flags.seed)

        from textcnn_export.pipeline import Columns, export_fitted
        from textcnn_training.fit_to_teacher import fit_to_teacher
        from textcnn_training.labellers.choice import open_classifier, open_names
        from textcnn_training.pretrained.start import choose_encoder

        plan, run = _plan(flags, recipe), _run(flags)
        encoder = choose_encoder(texts, plan, run)
        if names:
            labeller = open_names(names, texts, encoder=encoder, plan=plan, run=run)
        else:
            assert flags.teacher is not None
            labeller = open_classifier(flags.teacher, normalizes=flags.teacher_normalize, run=run)
        if flags.numeric and labeller.task != NUMERIC:
            raise InputError("this teacher gives labels, not a number. Leave out --numeric.")
        valid = read_valid_for(inputs, read, log, labels=labeller.labels, task=labeller.task)
    fitted = fit_to_teacher(texts, labeller, plan, encoder=encoder, valid=valid, run=run)
    columns = Columns(read.text_columns, label_separator=read.label_separator)
    return export_fitted(fitted, columns=columns, checkpoint_path=flags.checkpoint_path)


def _plan(flags: _Flags, recipe: "Recipe", **rest: Any) -> "Plan":
    from textcnn_training.plan import Plan

    return Plan(
        recipe.with_training(max_tokens=flags.max_tokens) if flags.max_tokens else recipe,
        encoder=flags.encoder,
        vectors=flags.vectors,
        balanced=flags.balanced,
        name=flags.name,
        target_precision=flags.target_precision,
        **rest,
    )


def _run(flags: _Flags) -> "TrainingRun":
    from textcnn_training.run import TrainingRun, choose_device

    return TrainingRun(
        flags.seed,
        say=tell,
        warn=warn,
        device=choose_device(flags.device),
        state_path=flags.state_path,
        resume=flags.resume,
    )
