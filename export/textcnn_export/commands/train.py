"""`textcnn train`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textcnn.cli.locations import COPIED_FILE
from textcnn.cli.options import (
    force_option,
    model_output_option,
    name_option,
    seed_option,
    tell,
    warn,
)
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.data.task import NUMERIC
from textcnn.formats.labels.label_list import read_label_list
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.column_names import CHAT_LABEL, our_column
from textcnn.storage.output_file import check_apart, locked
from textcnn.storage.remote.path import Location, location_of
from textcnn.system.extras import needs_extra
from textcnn_export.commands.model_output import print_summary
from textcnn_export.commands.progress_display import progress_shown
from textcnn_export.commands.training_data import (
    Inputs,
    TrainingData,
    find_training_inputs,
    read_training_data,
)
from textcnn_export.commands.training_outputs import TrainingOutputs

if TYPE_CHECKING:
    from textcnn_export.model_writer import Exported
    from textcnn_training.checkpoint import Checkpoint
    from textcnn_training.corpus.sources import Sources
    from textcnn_training.pretrained.classifier import Classifier
    from textcnn_training.recipe import Recipe
    from textcnn_training.run import TrainingRun


@dataclass(frozen=True)
class _Flags:
    data: tuple[str, ...]
    output: Location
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
    min_label_rows: int
    target_precision: float | None
    max_tokens: int | None
    seed: int
    device: str
    resume: bool
    rejects: Location | None
    force: bool

    @property
    def has_stand_in(self) -> bool:
        return bool(self.labels or self.teacher)


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1)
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
    help="Validation rows, never trained on. Default: part of DATA, which then joins the rest.",
)
@click.option("--numeric", is_flag=True, help="Predict a number, such as a rating, not a label.")
@click.option("--weight-column", metavar="NAME", help="The column that says how much a row counts.")
@click.option(
    "--labels",
    type=COPIED_FILE,
    help="Learn from the labels' names: one a line, with any description after a colon or a tab. "
    "DATA's labels, if it has any, outrank them.",
)
@click.option(
    "--teacher",
    metavar="NAME_FOLDER_OR_FILE",
    help="Learn from a .textcnn file, a Hugging Face classifier or a fastText model. DATA's "
    "labels, if it has any, outrank it.",
)
@click.option(
    "--teacher-normalize",
    is_flag=True,
    help="Give a fastText teacher lower case, with spaces around punctuation.",
)
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    help="The pretrained encoder. Default: English or multilingual ones, by the texts.",
)
@click.option(
    "--unlabeled",
    multiple=True,
    metavar="DATA",
    help="Texts for the teachers to label and the model to learn from. Their labels are not read.",
)
@click.option("--vectors", type=COPIED_FILE, help="A word2vec or GloVe file, for the Kim recipes.")
@click.option(
    "--from",
    "start_from",
    type=COPIED_FILE,
    metavar="NAME.pt",
    help="Continue from this checkpoint.",
)
@click.option("--balanced", is_flag=True, help="Weigh rare labels as much as common ones.")
@click.option(
    "--min-label-rows",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Leave out the labels that have fewer rows.",
)
@click.option(
    "--target-precision",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Store the threshold at which this share of answers is right.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    help="Train on the first N tokens of each text. Default: all of them.",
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
    """Train on texts, labelled or not; write the checkpoint NAME.pt and the model NAME.textcnn.

    \b
    Examples:
      textcnn train tickets.csv -o tickets.textcnn
      textcnn train unsorted.txt --labels queues.txt -o tickets.textcnn
    """
    flags = _Flags(**given)
    _check_usage(flags)
    read = replace(
        read,
        needs_labels=not flags.has_stand_in,
        numeric=flags.numeric,
        weight_column=flags.weight_column,
        joins_title=not flags.start_from,
    )
    outputs = TrainingOutputs(flags.output, force=flags.force, resume=flags.resume)
    outputs.check()
    inputs = find_training_inputs(
        read, train=flags.data, valid=flags.valid, unlabeled=flags.unlabeled
    )
    _check_outputs_apart(flags, inputs, outputs)
    with locked(flags.output):
        outputs.check_state()
        with needs_extra("train", "Training"), progress_shown("training"):
            exported = _train(flags, inputs, outputs, read)
        place = outputs.write_model(exported.file)
    print_summary(exported.manifest, place, size=len(exported.file))
    outputs.check_names_were_kept()


def _check_usage(flags: _Flags) -> None:
    if sum(map(bool, (flags.quality, flags.recipe, flags.start_from))) > 1:
        raise click.UsageError("give only one of --quality, --recipe and --from.")
    if not flags.data and not (flags.has_stand_in and flags.unlabeled):
        raise click.UsageError("give DATA, the files to train on.")
    if flags.start_from and flags.has_stand_in:
        raise click.UsageError("--from has its own labels and teacher. Give neither beside it.")
    if flags.teacher_normalize and not flags.teacher:
        raise click.UsageError("--teacher-normalize needs --teacher.")


def _check_outputs_apart(flags: _Flags, inputs: Inputs, outputs: TrainingOutputs) -> None:
    named = [location_of(name) for name in (flags.recipe, flags.teacher) if name]
    written = [outputs.model, outputs.checkpoint, outputs.state, flags.rejects]
    check_apart(written, inputs=[*inputs.files, *named, flags.vectors, flags.labels])
    # The new checkpoint may replace the old.
    check_apart([flags.output, flags.rejects], inputs=[flags.start_from])


def _train(
    flags: _Flags, inputs: Inputs, outputs: TrainingOutputs, read: ReadOptions
) -> "Exported":
    old, teacher = _checkpoint(flags), _teacher(flags, outputs)
    recipe = _recipe(flags, old)
    if old:
        read = read.for_model(old.manifest)
    if teacher:
        is_numeric = teacher.task == NUMERIC
        read = replace(read, numeric=is_numeric, remembered_task=teacher.task)
    # Read before the slow imports, so that a mistake in a file is reported at once.
    with reading_with_rejects(flags.rejects, force=outputs.may_be_there) as log:
        descriptions = {}
        if flags.labels:
            descriptions = read_label_list(flags.labels, encoding=read.encoding, log=log)
        offered = tuple(descriptions) or (teacher.labels if teacher else read.remembered_labels)
        data = read_training_data(
            inputs,
            replace(read, remembered_labels=offered, listed_labels=tuple(descriptions)),
            log,
            seed=flags.seed,
            working_folder=outputs.working_folder,
        )

    from textcnn_export.pipeline import FileLayout, train_and_export
    from textcnn_training.checkpoint import checkpoint_bytes
    from textcnn_training.options import TrainingOptions, unused

    options = TrainingOptions(
        recipe,
        descriptions=descriptions,
        teacher=teacher,
        start_from=old,
        encoder=flags.encoder,
        vectors=flags.vectors,
        max_tokens=flags.max_tokens,
        balanced=flags.balanced,
        min_label_rows=flags.min_label_rows,
        target_precision=flags.target_precision,
        name=flags.name,
    ).with_checkpoint_choices()
    if flags.unlabeled and not options.learns_from_unlabelled:
        raise unused("--unlabeled", used_by="--quality good or best")
    label_column = data.train.label_column
    layout = FileLayout(
        data.train.text_columns or read.text_columns,
        None if our_column([label_column or ""], CHAT_LABEL) else label_column,
        label_separator=read.label_separator,
        weight_column=data.train.weight_column,
    )
    return train_and_export(
        _sources(data, outputs.working_folder),
        options,
        run=_run(flags, outputs),
        layout=layout,
        keep=lambda checkpoint: outputs.write_checkpoint(checkpoint_bytes(checkpoint)),
    )


def _sources(data: TrainingData, working_folder: Path) -> "Sources":
    from textcnn_training.corpus.large_file import LargeFile
    from textcnn_training.corpus.sources import Sources

    large_file = LargeFile(data.train, working_folder) if data.train.block_count > 1 else None
    return Sources(
        large_file.sample if large_file else data.train.examples,
        data.unlabeled,
        data.valid,
        large_file,
        handed_off=frozenset(data.train.marks.handed_off_texts),
    )


def _checkpoint(flags: _Flags) -> "Checkpoint | None":
    if not flags.start_from:
        return None
    from textcnn_training.checkpoint import load_checkpoint

    return load_checkpoint(flags.start_from)


def _teacher(flags: _Flags, outputs: TrainingOutputs) -> "Classifier | None":
    if not flags.teacher:
        return None
    from textcnn_training.pretrained.classifier_choice import open_classifier

    return open_classifier(
        flags.teacher,
        normalizes=flags.teacher_normalize,
        numeric=flags.numeric,
        run=_run(flags, outputs),
    )


def _recipe(flags: _Flags, old: "Checkpoint | None") -> "Recipe":
    from textcnn_training.recipe import load_recipe, recipe_of

    if old:
        return recipe_of(old.manifest, str(flags.start_from))
    return load_recipe(flags.recipe or flags.quality or "good")


def _run(flags: _Flags, outputs: TrainingOutputs) -> "TrainingRun":
    from textcnn_training.run import TrainingRun, choose_device

    return TrainingRun(
        flags.seed,
        say=tell,
        warn=warn,
        device=choose_device(flags.device),
        state_path=outputs.state,
        resume=flags.resume,
    )
