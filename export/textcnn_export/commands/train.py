"""`textcnn train`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import click

from textcnn.cli.options import FILE, force_option, tell, warn
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.examples import Examples
from textcnn.extras import needs_extra
from textcnn.formats.examples_reader import LabelledFile, read_examples, read_texts
from textcnn.formats.inputs import Input, files_of
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.output_file import check_apart, check_writable, write_file
from textcnn_export.commands.model_output import check_model_output, output_option, print_summary


@dataclass(frozen=True)
class _Inputs:
    train: list[Input]
    valid: list[Input]
    unlabeled: list[Input]


@dataclass(frozen=True)
class _Rows:
    train: LabelledFile
    valid: Examples | None
    unlabeled: list[str]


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
@rejects_option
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
    rejects: Path | None,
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
    check_model_output(output, force)
    checkpoint_path, state_path = output.with_suffix(".pt"), output.with_suffix(".resume")
    may_replace = force or (resume and state_path.exists())
    check_writable(checkpoint_path, may_replace)
    inputs = _Inputs(
        train=find_inputs(data, read),
        valid=find_inputs(valid, read),
        unlabeled=find_inputs(unlabeled, replace(read, needs_labels=False)),
    )
    input_files = [*files_of(inputs.train + inputs.valid + inputs.unlabeled), vectors]
    input_files.append(Path(recipe) if recipe else None)
    check_apart([output, checkpoint_path, state_path, rejects], inputs=input_files)
    check_apart([output, rejects], inputs=[start_from])  # the new checkpoint may replace the old
    with needs_extra("train", "Training"):
        from textcnn_training.recipe import load_recipe, parse_recipe

        if start_from:
            from textcnn_training.checkpoint import load_checkpoint

            old = load_checkpoint(start_from)
            settings = parse_recipe(old.manifest.recipe, str(start_from))
            read = read.for_model(old.manifest)
        else:
            old, settings = None, load_recipe(recipe or quality or "good")

        # Read before the slow imports, so that a mistake in the file is reported at once.
        with reading_with_rejects(rejects, force=may_replace) as log:
            rows = _read(inputs, read, log)

        from textcnn_export.pipeline import Columns, train_and_export
        from textcnn_training.plan import Plan
        from textcnn_training.run import TrainingRun

    plan = Plan(
        settings.with_training(max_tokens=max_tokens) if max_tokens else settings,
        encoder=encoder,
        vectors=vectors,
        start_from=old,
        unlabeled=rows.unlabeled,
        balanced=balanced,
        target_precision=target_precision,
    )
    run = TrainingRun(
        seed,
        say=tell,
        warn=warn,
        show_progress=sys.stderr.isatty(),
        state_path=state_path,
        resume=resume,
    )
    exported = train_and_export(
        rows.train.examples,
        plan,
        run=run,
        valid=rows.valid,
        columns=Columns(rows.train.text_columns, rows.train.label_column, read.label_separator),
        checkpoint_path=checkpoint_path,
    )
    write_file(output, exported.file)
    state_path.unlink(missing_ok=True)
    print_summary(exported.manifest, output)


def _read(inputs: _Inputs, options: ReadOptions, log: ReadingLog) -> _Rows:
    train = read_examples(inputs.train, options, log)
    like_train = replace(
        options,
        remembered_text_columns=train.text_columns,
        remembered_label_column=train.label_column,
        remembered_labels=tuple(train.examples.label_counts()),
        remembered_task=train.examples.task,
    )
    valid = read_examples(inputs.valid, like_train, log).examples if inputs.valid else None
    texts_alone = replace(like_train, text_columns=(), needs_labels=False)
    unlabeled = read_texts(inputs.unlabeled, texts_alone, log) if inputs.unlabeled else []
    return _Rows(train, valid, unlabeled)
