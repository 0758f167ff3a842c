"""`textcnn score`."""

import sys
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from textcnn.backends.choice import BackendChoice
from textcnn.cli.options import (
    FILE,
    backend_option,
    force_option,
    max_tokens_option,
    min_score_option,
    model_option,
    reads_data,
    tell,
)
from textcnn.engine import load_engine
from textcnn.formats.inputs import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.reports.terminal import aligned
from textcnn.scoring.plan import Job
from textcnn.scoring.predictions import ScoreOptions
from textcnn.scoring.progress_file import Progress
from textcnn.scoring.run import ScoringRun
from textcnn.scoring.workers import usable_cores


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
@click.option("--rejects", type=FILE, help="Write unreadable rows here, as JSON Lines, and go on.")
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
    sources = find_inputs(inputs or ["-"], read)
    job = Job(
        sources,
        None if output == "-" else output,
        read.for_model(engine.manifest),
        ScoreOptions(**options),
        escape_formulas,
    )
    run = ScoringRun(engine, job, rejects, resume, force)
    quiet = not sys.stderr.isatty() or (job.output is None and sys.stdout.isatty())
    tqdm.monitor_interval = 0  # no thread may be running when the workers fork
    total = sum(source.size for source in sources) or None
    with tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=quiet) as bar:

        def show(position: int, rows: int) -> None:
            bar.set_postfix_str(f"{rows:,} rows", refresh=False)
            bar.update(position - bar.n)

        progress = run.run(workers or usable_cores(), show)
    if job.output or sys.stderr.isatty() or progress.rejected or progress.filtered:
        tell(_closing_count(progress, rejects))


def _closing_count(progress: Progress, rejects: Path | None) -> str:
    line = f"{progress.rows:,} rows written"
    line += f", {progress.filtered:,} filtered out" if progress.filtered else ""
    line += f", {progress.rejected:,} rejected (see {rejects})" if progress.rejected else ""
    ranked = sorted(progress.counts.items(), key=lambda item: -item[1])
    return "\n".join(
        filter(None, [line, aligned([(f"  {label}", f"{count:,}") for label, count in ranked])])
    )
