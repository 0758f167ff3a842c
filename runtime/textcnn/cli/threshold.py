"""`textcnn threshold`."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import click
import numpy as np

from textcnn.cli.options import (
    force_option,
    max_tokens_option,
    model_option,
    model_output_option,
    name_option,
    warn,
)
from textcnn.cli.reading import reading_with_rejects, reads_data, rejects_option
from textcnn.data.labels import require_label
from textcnn.data.task import MULTI_LABEL, NUMERIC
from textcnn.errors import InputError
from textcnn.evaluating import metrics
from textcnn.evaluating.guarantee import (
    Figure,
    Outcomes,
    lowest_threshold,
    promise_text,
    with_promise,
    without_overall_threshold,
)
from textcnn.evaluating.label_threshold import Target, threshold_for, with_threshold
from textcnn.evaluating.marking import MarkedRows, Marker
from textcnn.evaluating.tally import Tally
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import files_of
from textcnn.formats.options import ReadOptions
from textcnn.inference.engine import load_engine
from textcnn.model_file.archive import check_model_output, model_paths
from textcnn.model_file.manifest import Manifest
from textcnn.reports.measuring import in_slices, read_for_measuring
from textcnn.reports.terminal import aligned, printable
from textcnn.storage.output_file import check_apart, write_file
from textcnn.storage.remote.path import Location

_SHARE = click.FloatRange(0, 1, min_open=True)
_LABELS_SHOWN = 5
Slices = Callable[[], Iterator[MarkedRows]]


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@model_option
@click.option(
    "--agreement",
    type=_SHARE,
    help="Promise that this share of all texts end with DATA's answer, when those without a label "
    "are handed on.",
)
@click.option(
    "--precision",
    type=_SHARE,
    help="Promise that this share of the answers is right; with --label, aim at it for that label.",
)
@click.option("--label", help="Give this one label its own threshold.")
@click.option("--recall", type=_SHARE, help="Find this share of the rows of --label.")
@model_output_option
@name_option
@max_tokens_option
@rejects_option
@force_option
@reads_data(labels=True)
def threshold(
    data: tuple[str, ...],
    model: Location | None,
    agreement: float | None,
    label: str | None,
    recall: float | None,
    precision: float | None,
    output: Location,
    name: str | None,
    max_tokens: int | None,
    rejects: Location | None,
    force: bool,
    read: ReadOptions,
) -> None:
    """Store a threshold in a copy of the model: one that keeps a promise, or one label's own.

    DATA must be a random sample of labelled rows that the model never learned.

    \b
    Examples:
      textcnn threshold fresh-logs.jsonl -m router.textcnn --agreement 0.95 -o guarded.textcnn
      textcnn threshold held-out.csv -m posts.textcnn --label spam --recall 0.9 -o strict.textcnn
    """
    target = _target({"agreement": agreement, "precision": precision, "recall": recall}, label)
    check_model_output(output, force)
    engine = load_engine(model)
    _check_model(engine.manifest, is_overall=label is None)
    at = None if label is None else require_label(engine.manifest.labels, label)
    inputs = find_inputs(data, read)
    check_apart([output, rejects], inputs=files_of(inputs) + model_paths(model))
    with reading_with_rejects(rejects, force=force) as log:
        read = replace(read, purpose="promising" if label is None else "tuning")
        file = read_for_measuring(inputs, read, log, engine=engine)
    marker = Marker(engine, file.label_counts, max_tokens=max_tokens)

    def slices() -> Iterator[MarkedRows]:
        return (marker.marked(block.examples) for block in in_slices(file, len(marker.names)))

    if at is None:
        manifest, lines = _promise(slices, marker, target)
    else:
        manifest, lines = _own_threshold(slices, marker, target, label=at, rows=file.rows)
    written = engine.file.written(replace(manifest, name=name or manifest.name))
    write_file(output, written, force=force)
    for line in [*lines, f"wrote {output}"]:
        click.echo(printable(line, keep="\n"))


def _target(wanted: dict[str, float | None], label: str | None) -> Target:
    targets = [Target(figure, share) for figure, share in wanted.items() if share]
    figures = ("agreement", "precision") if label is None else ("recall", "precision")
    if len(targets) != 1 or targets[0].figure not in figures:
        raise click.UsageError(
            "give one of --agreement and --precision or, with --label, of --recall and --precision."
        )
    if label is None and targets[0].share == 1:
        raise click.UsageError("no number of rows can promise 100%. Give less, such as 0.99.")
    return targets[0]


def _check_model(manifest: Manifest, *, is_overall: bool) -> None:
    if manifest.task == NUMERIC:
        raise InputError("this model predicts a number. Filter by it with `textcnn score`.")
    if is_overall and manifest.own_thresholds:
        raise InputError(
            "some labels of this model have their own thresholds, which an overall one would not "
            "change. Give the model that it was copied from."
        )
    if manifest.promise and not is_overall:
        warn("the copy gives other answers, so it makes no promise")


def _promise(slices: Slices, marker: Marker, target: Target) -> tuple[Manifest, list[str]]:
    base = without_overall_threshold(marker.engine.manifest)
    outcomes = Outcomes.of(each.decided_by(base.stored_thresholds) for each in slices())
    figure: Figure = "agreement" if target.figure == "agreement" else "precision"
    cut, promise = lowest_threshold(outcomes, figure, target.share)
    manifest = with_promise(base, cut, promise)

    answered = right = 0
    support, missed = np.zeros((2, len(marker.names)), np.int64)
    for marked in (each.decided_by(manifest.stored_thresholds) for each in slices()):
        is_answered = marked.chosen.any(axis=1)
        answered += int(is_answered.sum())
        right += int((is_answered & marked.right).sum())
        support += marked.truth.sum(axis=0)
        missed += marked.truth[is_answered & ~marked.right].sum(axis=0)
    table = [
        ["threshold", f"{cut:.4g}"],
        ["answered", _with_interval(promise.answered, rows=promise.rows)],
        ["agreement among the answered", _with_interval(right / answered, rows=answered)],
        [f"bound on the {figure}", f"{promise.bound:.1%}"],
    ]
    lines = [promise_text(promise), aligned(table, left=(0, 1))]
    if manifest.task == MULTI_LABEL:
        lines.append(
            "a row is answered if it gets any label, and agrees if it gets just the file's"
        )
    worst = [at for at in np.argsort(-missed, kind="stable")[:_LABELS_SHOWN] if missed[at]]
    if worst:
        suffering = [[marker.names[at], f"{missed[at]:,} of {support[at]:,}"] for at in worst]
        lines.append(
            aligned([["the labels that suffer most", "rows answered wrongly"], *suffering])
        )
    lines.append(
        "it holds for texts like these, if these are a random sample that it never learned"
    )
    return manifest, lines


def _own_threshold(
    slices: Slices, marker: Marker, target: Target, *, label: int, rows: int
) -> tuple[Manifest, list[str]]:
    old_manifest = marker.engine.manifest
    cut = threshold_for(slices(), rows=rows, manifest=old_manifest, label=label, target=target)
    manifest = with_threshold(old_manifest, label, cut)
    before, after = Tally(), Tally()
    for marked in slices():
        marked.add_to(before)
        marked.decided_by(manifest.stored_thresholds).add_to(after)
    old, new = _figures(before, label), _figures(after, label)
    table = [["", "before (95% interval)", "after"]]
    table += [[figure, old[figure], new[figure]] for figure in new]
    with_it = f"{before.support[label]:,} of {rows:,} rows have it"
    heading = printable(f'"{marker.names[label]}" is given from a score of {cut:.4g}; {with_it}')
    return manifest, [heading, aligned(table, left=(0, 1, 2))]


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
