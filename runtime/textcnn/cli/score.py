"""`textcnn score`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from textcnn.backends.choice import BackendChoice
from textcnn.cli.options import (
    backend_option,
    check_min_score,
    force_option,
    max_tokens_option,
    min_score_option,
    model_option,
    tell,
)
from textcnn.cli.reading import reads_data, rejects_option
from textcnn.cores import usable_cores
from textcnn.engine import load_engine
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.model_file.archive import model_paths
from textcnn.reports.terminal import aligned, printable
from textcnn.scoring.earlier_outputs import EarlierOutputs
from textcnn.scoring.job import Job
from textcnn.scoring.predictions import ScoreOptions, added_columns
from textcnn.scoring.progress_file import Progress
from textcnn.scoring.run import RunOptions, run_job


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@model_option
@backend_option
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    help="A file, in the format of its extension, or FOLDER/ to mirror the input's shards. "
    "Default: standard output.",
)
@click.option("--all-scores", is_flag=True, help="Add a score_<label> column for every label.")
@click.option("--explain", is_flag=True, help="Add predicted_because, the strongest phrases.")
@min_score_option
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
@click.option("--prefix", default="", help="Put this before the new columns' names.")
@click.option(
    "--escape-formulas",
    is_flag=True,
    help="In a CSV, keep a spreadsheet from running cells as formulas.",
)
@click.option(
    "--workers", type=click.IntRange(1), help="Default: the cores that this process may use."
)
@click.option("--resume", is_flag=True, help="Go on with a stopped run, or start if there is none.")
@rejects_option
@force_option
@reads_data()
def score(
    inputs: tuple[str, ...],
    model: Path | None,
    backend: BackendChoice,
    output: str | None,
    escape_formulas: bool,
    workers: int | None,
    resume: bool,
    rejects: Path | None,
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
    engine = load_engine(model, backend=backend)
    scoring = ScoreOptions(**options)
    check_min_score(scoring.min_score, engine.manifest)
    scoring.check(engine.manifest)
    output = None if output == "-" else output
    our_column = added_columns(engine.manifest, scoring)[0].name
    is_earlier_output = EarlierOutputs(inputs, output=output, rejects=rejects, column=our_column)
    job = Job(
        find_inputs(inputs or ["-"], read, is_earlier_output),
        output=output,
        read=read.for_model(engine.manifest),
        options=scoring,
        escape_formulas=escape_formulas,
        rejects=rejects,
    )
    job.check_paths(model_files=model_paths(model), resume=resume, force=force)
    with _display(job) as (say, show_progress):
        run = RunOptions(
            workers=workers or usable_cores(),
            resume=resume,
            force=force,
            log=ReadingLog(say),
            on_progress=show_progress,
        )
        progress = run_job(engine, job, run)
    if job.output or sys.stderr.isatty() or progress.rejected or progress.filtered:
        tell(_closing_count(progress, rejects))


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


def _closing_count(progress: Progress, rejects: Path | None) -> str:
    line = f"{progress.rows:,} rows written"
    line += f", {progress.filtered:,} filtered out" if progress.filtered else ""
    line += f", {progress.rejected:,} rejected (see {rejects})" if progress.rejected else ""
    ranked = sorted(progress.counts.items(), key=lambda item: -item[1])
    by_label = aligned([(f"  {label}", f"{count:,}") for label, count in ranked])
    return f"{line}\n{by_label}".rstrip()
