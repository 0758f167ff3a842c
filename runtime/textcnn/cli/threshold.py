"""`textcnn threshold`."""

from dataclasses import replace
from pathlib import Path

import click

from textcnn.cli.options import (
    force_option,
    max_tokens_option,
    model_option,
    model_output_option,
    name_option,
)
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.engine import load_engine
from textcnn.errors import InputError
from textcnn.evaluating import metrics
from textcnn.evaluating.evaluation import evaluate
from textcnn.evaluating.label_threshold import Target, threshold_for, with_threshold
from textcnn.formats.examples_reader import read_examples
from textcnn.formats.inputs import files_of
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.labels import require_label
from textcnn.model_file.archive import check_model_output, model_paths
from textcnn.output_file import check_apart, write_file
from textcnn.reports.terminal import aligned, printable
from textcnn.sequences import Flags
from textcnn.task import NUMERIC

_SHARE = click.FloatRange(0, 1, min_open=True)


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@model_option
@click.option("--label", required=True, help="The label that matters.")
@click.option("--recall", type=_SHARE, help="Find at least this share of its rows.")
@click.option("--precision", type=_SHARE, help="Be right on at least this share of its answers.")
@model_output_option
@name_option
@max_tokens_option
@rejects_option
@force_option
@reads_data(labels=True)
def threshold(
    data: tuple[str, ...],
    model: Path | None,
    label: str,
    recall: float | None,
    precision: float | None,
    output: Path,
    name: str | None,
    max_tokens: int | None,
    rejects: Path | None,
    force: bool,
    read: ReadOptions,
) -> None:
    """Give one label its own threshold, in a copy of the model.

    DATA are labelled rows that the model was not trained on.

    \b
    Example:
      textcnn threshold held-out.csv -m posts.textcnn --label spam --recall 0.9 -o strict.textcnn
    """
    wanted = {"recall": recall, "precision": precision}
    targets = [Target(figure, share) for figure, share in wanted.items() if share]
    if len(targets) != 1:
        raise click.UsageError("give one of --recall and --precision.")
    check_model_output(output, force)
    engine = load_engine(model)
    if engine.manifest.task == NUMERIC:
        raise InputError("this model predicts a number. Filter by it with `textcnn score`.")
    at, inputs = require_label(engine.manifest.labels, label), find_inputs(data, read)
    check_apart([output, rejects], inputs=files_of(inputs) + model_paths(model))
    with reading_with_rejects(rejects, force=force) as log:
        examples = read_examples(inputs, read.for_model(engine.manifest), log).examples

    before = evaluate(engine, examples, min_score=None, max_tokens=max_tokens)
    chosen_threshold = threshold_for(before, at, targets[0])
    manifest = with_threshold(engine.manifest, at, chosen_threshold)
    manifest = replace(manifest, name=name or manifest.name)
    write_file(output, engine.file.written(manifest))

    after = before.decided_by(manifest.stored_thresholds)
    old, new = (_figures(each.chosen, each.truth, at) for each in (before, after))
    table = [["", "before", "after, with its 95% interval"]]
    table += [[figure, old[figure].partition(" ")[0], new[figure]] for figure in new]
    rows = f"{int(before.truth[:, at].sum()):,} of {len(examples):,} rows have it"
    click.echo(
        printable(f'"{before.names[at]}" is given from a score of {chosen_threshold:.4g}; {rows}')
    )
    click.echo(aligned(table, left=(0, 2)))
    click.echo(printable(f"wrote {output}"))


def _figures(chosen: Flags, truth: Flags, label: int) -> dict[str, str]:
    given, true = chosen[:, label], truth[:, label]
    outcomes = {
        "recall": given[true],
        "precision": true[given],
        "accuracy, all labels": metrics.right_rows(chosen, truth),
    }
    return {figure: _with_interval(each) for figure, each in outcomes.items()}


def _with_interval(outcomes: Flags) -> str:
    if not len(outcomes):
        return "none"
    low, high = metrics.wilson_interval(float(outcomes.mean()), len(outcomes))
    return f"{outcomes.mean():.1%} ({low:.1%} to {high:.1%})"
