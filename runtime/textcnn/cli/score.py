"""`textcnn score`."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from textcnn.cli.locations import COPIED_FILE
from textcnn.cli.options import (
    ask_options,
    backend_option,
    escape_formulas_option,
    force_option,
    max_tokens_option,
    models_option,
    tell,
)
from textcnn.cli.reading import reads_data, rejects_option
from textcnn.cli.score_values import (
    check_handing_off,
    check_least_sure,
    min_score_of_each,
    parse_shard,
    parse_share,
    take_ranking,
)
from textcnn.data.labels import label_name
from textcnn.data.task import MULTI_LABEL
from textcnn.formats.listing import find_inputs
from textcnn.formats.opening.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import Engine, load_engine
from textcnn.model_file.archive import model_paths
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.provenance import UNSURE_SHARE
from textcnn.reports.terminal import SCREENFUL, aligned, printable
from textcnn.scoring.earlier_outputs import EarlierOutputs
from textcnn.scoring.hand_off import Asking
from textcnn.scoring.job import Job, Shard
from textcnn.scoring.least_sure import MOST_ROWS
from textcnn.scoring.panel import Panel
from textcnn.scoring.predictions import ScoreOptions
from textcnn.scoring.progress_file import Progress
from textcnn.scoring.run import RunOptions, run_job
from textcnn.scoring.staleness import is_stale
from textcnn.storage.remote.path import Location
from textcnn.system.cores import usable_cores


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@models_option
@backend_option
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    help="A file, in the format of its extension, or FOLDER/ to mirror the input's shards. "
    "Default: standard output.",
)
@click.option("--all-scores", is_flag=True, help="Add a score_<label> column for every label.")
@click.option(
    "--top-k",
    type=click.IntRange(1),
    metavar="K",
    help="Add top_labels and top_scores: the K best, whether they pass or not.",
)
@click.option("--explain", is_flag=True, help="Add predicted_because, the strongest phrases.")
@click.option(
    "--min-score",
    "min_scores",
    multiple=True,
    metavar="[NAME=]X",
    help="Give no label below this score, from 0 to 1. Overrides the model's thresholds. With "
    "several models, NAME=X is one model's own.",
)
@max_tokens_option
@click.option(
    "--keep",
    multiple=True,
    metavar="LABEL",
    help="Keep only the rows predicted LABEL or, with --min-score, whose score for it reaches "
    "that.",
)
@click.option(
    "--drop", multiple=True, metavar="LABEL", help="Drop the rows that --keep would keep."
)
@click.option(
    "--keep-top",
    metavar="SHARE",
    callback=parse_share,
    help="Keep this share of all rows, such as 10%: the highest by the --keep label's score, or "
    "by a numeric model's value.",
)
@click.option(
    "--least-sure",
    type=click.IntRange(1, MOST_ROWS),
    metavar="N",
    help="Keep the N rows that are most worth labelling next.",
)
@click.option("--keep-unsure", is_flag=True, help="Keep only the rows that get no label.")
@ask_options("Send those rows to this chat model, and a small random share of all.")
@click.option("--labels", type=COPIED_FILE, help="The labels and their descriptions, for --ask.")
@click.option("--prefix", default="", help="Put this before the new columns' names.")
@escape_formulas_option
@click.option(
    "--workers", type=click.IntRange(1), help="Default: the cores that this process may use."
)
@click.option(
    "--shard",
    metavar="I/N",
    callback=parse_shard,
    help="Score only the I-th of N shares of the files, counted from 1.",
)
@click.option("--resume", is_flag=True, help="Go on with a stopped run, or start if there is none.")
@rejects_option
@force_option
@reads_data()
def score(
    inputs: tuple[str, ...],
    models: tuple[Location, ...],
    keep_top: Fraction | None,
    least_sure: int | None,
    ask: str | None,
    endpoint: str | None,
    labels: Path | None,
    min_scores: tuple[str, ...],
    shard: Shard | None,
    backend: BackendChoice,
    output: str | None,
    escape_formulas: bool | None,
    workers: int | None,
    resume: bool,
    rejects: Location | None,
    force: bool,
    read: ReadOptions,
    **options: Any,
) -> None:
    """Add a label and a score to every row of files, folders or standard input (-).

    \b
    Example:
      textcnn score reviews.csv -o scored.csv
    """
    if not inputs and sys.stdin.isatty():
        raise click.UsageError("Missing argument 'INPUT...'.")
    if shard and (keep_top or least_sure):
        flag = "--keep-top" if keep_top else "--least-sure"
        raise click.UsageError(f"{flag} compares all the rows, so it cannot go with --shard.")
    if (endpoint or labels) and not ask:
        raise click.UsageError("--endpoint and --labels are for --ask.")
    sources: list[Location | None] = list(models) or [None]
    engines = [load_engine(source, backend=backend) for source in sources]
    cuts = min_score_of_each(min_scores, engines)
    panel, ranking = Panel.of(engines, ScoreOptions(**options), min_scores=cuts), None
    if least_sure:
        check_least_sure(panel, keep_top=keep_top)
    if keep_top:
        panel, ranking = take_ranking(panel)
    panel.check()
    output = None if output == "-" else output
    our_column = panel.added[0].name
    is_earlier_output = EarlierOutputs(inputs, output=output, rejects=rejects, column=our_column)
    job = Job(
        find_inputs(inputs or ["-"], read, is_earlier_output),
        output=output,
        read=read,
        escape_formulas=escape_formulas,
        rejects=rejects,
        top_share=keep_top,
        ranking=ranking,
        least_sure=least_sure,
        shard=shard or Shard(),
    )
    model_files = [path for source in sources for path in model_paths(source)]
    job.check_paths(model_files=[*model_files, *filter(None, [labels])], resume=resume, force=force)
    if ask or options["keep_unsure"]:
        check_handing_off(panel, job, asks=bool(ask))
    asking = _asking(ask, endpoint, labels, engines[0].manifest, read) if ask else None
    panel = replace(panel, hand_off=asking.hand_off if asking else None)
    if not job.inputs:
        tell(f"nothing to do: none of the {len(job.all_inputs):,} file(s) falls to this job")
        return
    with _display(job) as (say, show_progress):
        run = RunOptions(
            workers=workers or usable_cores(),
            resume=resume,
            force=force,
            log=ReadingLog(say),
            on_progress=show_progress,
            asking=asking,
        )
        progress = run_job(panel, job, run)
    has_news = progress.rejected or progress.filtered or progress.escaped or keep_top
    if job.output or sys.stderr.isatty() or has_news:
        tell("\n".join([_closing_count(progress, rejects), *_closing_notes(progress, job, panel)]))
    for line in asking.closing_lines if asking else ():
        tell(line)
    for source, engine, (unsure, rows) in zip(sources, engines, progress.unsure, strict=False):
        if is_stale(engine.manifest.validation, unsure=unsure, rows=rows):
            tell(_staleness_note(source, engine, share=unsure / rows, first_input=job.inputs[0]))


def _asking(
    name: str, endpoint: str | None, labels: Path | None, manifest: Manifest, read: ReadOptions
) -> Asking:
    from textcnn.chat import ChatModel
    from textcnn.formats.labels.label_list import read_label_list

    descriptions = dict.fromkeys(map(label_name, manifest.labels), "")
    if labels:
        descriptions = read_label_list(labels, encoding=read.encoding, log=ReadingLog(tell))
    chat = ChatModel(name, endpoint, descriptions, several=manifest.task == MULTI_LABEL)
    return Asking(chat, manifest, say=tell)


def _staleness_note(
    source: Location | None, engine: Engine, *, share: float, first_input: Input
) -> str:
    texts, model = str(first_input.path or "TEXTS"), str(source or "sentiment")
    return (
        f"{engine.file.model_name} is unsure of {share:.0%} of these rows, against "
        f"{UNSURE_SHARE:.0%} in validation: they may be on new topics. To look, and to teach it:\n"
        f"  {shlex.join(['textcnn', 'label', texts, '-m', model, '-o', 'more.csv'])}"
    )


@contextmanager
def _display(job: Job) -> Iterator[tuple[Callable[[str], None], Callable[[int, int], None]]]:
    """Give a way to say something, and one to move the progress bar, if a terminal shows one."""
    if not sys.stderr.isatty() or (job.streams and sys.stdout.isatty()):
        yield tell, lambda position, rows: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread may be running when the workers fork
    total = sum(input.size for input in job.inputs) or None
    with tqdm(total=total, unit="B", unit_scale=True, leave=False) as bar:

        def show(position: int, rows: int) -> None:
            bar.set_postfix_str(f"{rows:,} rows", refresh=False)
            bar.update(position - bar.n)

        yield (lambda message: bar.write(printable(message), file=sys.stderr)), show


def _closing_count(progress: Progress, rejects: Location | None) -> str:
    line = f"{progress.rows:,} rows written"
    line += f", {progress.filtered:,} filtered out" if progress.filtered else ""
    line += f", {progress.rejected:,} rejected (see {rejects})" if progress.rejected else ""
    ranked = sorted(progress.counts.items(), key=lambda item: -item[1])
    shown, rest = ranked[:SCREENFUL], [count for _, count in ranked[SCREENFUL:]]
    shown += [(f"{len(rest):,} rarer labels", sum(rest))] if rest else []
    by_label = aligned([(f"  {label}", f"{count:,}") for label, count in shown])
    return f"{line}\n{by_label}".rstrip()


def _closing_notes(progress: Progress, job: Job, panel: Panel) -> Iterator[str]:
    if progress.escaped:
        yield (
            f"{progress.escaped:,} cell(s) escaped with an apostrophe, so that no spreadsheet runs "
            "them; --no-escape-formulas leaves them"
        )
    if progress.cut and job.ranking and progress.rows:
        member = panel.members[job.ranking.member]
        label = label_name(member.engine.manifest.labels[job.ranking.label])
        yield f"the cut fell at {progress.cut.score:.7g} for {panel.qualified(member, label)}"
    if job.least_sure and progress.rows < job.least_sure and progress.filtered:
        yield f"fewer than {job.least_sure:,}: the other unsure rows are blank, or near-copies"
    for member in panel.members:
        yield f"model: {member.engine.file.identified()}"
