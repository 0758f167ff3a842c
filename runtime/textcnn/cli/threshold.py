"""`textcnn threshold`."""

from collections.abc import Iterator
from dataclasses import replace

import click

from textcnn.cli.options import (
    force_option,
    max_tokens_option,
    model_option,
    model_output_option,
    name_option,
)
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.data.labels import require_label
from textcnn.data.task import NUMERIC
from textcnn.errors import InputError
from textcnn.evaluating import metrics
from textcnn.evaluating.label_threshold import Target, threshold_for, with_threshold
from textcnn.evaluating.marking import MarkedRows, Marker
from textcnn.evaluating.tally import Tally
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import files_of
from textcnn.formats.options import ReadOptions
from textcnn.inference.engine import load_engine
from textcnn.model_file.archive import check_model_output, model_paths
from textcnn.reports.measuring import in_slices, read_for_measuring
from textcnn.reports.terminal import aligned, printable
from textcnn.storage.output_file import check_apart, write_file
from textcnn.storage.remote.path import Location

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
    model: Location | None,
    label: str,
    recall: float | None,
    precision: float | None,
    output: Location,
    name: str | None,
    max_tokens: int | None,
    rejects: Location | None,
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
        file = read_for_measuring(inputs, read, log, engine=engine)
    marker = Marker(engine, file.label_counts, max_tokens=max_tokens)

    def slices() -> Iterator[MarkedRows]:
        return (marker.marked(block.examples) for block in in_slices(file, len(marker.names)))

    chosen_threshold = threshold_for(
        slices(), rows=file.rows, manifest=engine.manifest, label=at, target=targets[0]
    )
    manifest = with_threshold(engine.manifest, at, chosen_threshold)
    manifest = replace(manifest, name=name or manifest.name)
    write_file(output, engine.file.written(manifest), force=force)

    before, after = Tally(), Tally()
    for marked in slices():
        marked.add_to(before)
        marked.decided_by(manifest.stored_thresholds).add_to(after)
    old, new = _figures(before, at), _figures(after, at)
    table = [["", "before (95% interval)", "after"]]
    table += [[figure, old[figure], new[figure]] for figure in new]
    rows = f"{before.support[at]:,} of {file.rows:,} rows have it"
    click.echo(
        printable(f'"{marker.names[at]}" is given from a score of {chosen_threshold:.4g}; {rows}')
    )
    click.echo(aligned(table, left=(0, 1, 2)))
    click.echo(printable(f"wrote {output}"))


def _figures(tally: Tally, label: int) -> dict[str, str]:
    return {
        "recall": _with_interval(tally.recall(label), rows=tally.support[label]),
        "precision": _with_interval(tally.precision(label), rows=tally.times_given[label]),
        "accuracy, all labels": _with_interval(tally.accuracy, rows=tally.rows),
    }


def _with_interval(share: float, *, rows: int) -> str:
    if not rows:
        return "none"
    low, high = metrics.wilson_interval(share, rows)
    return f"{share:.1%} ({low:.1%} to {high:.1%})"
