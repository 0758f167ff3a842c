"""`textcnn filters`."""

import sys
from dataclasses import asdict

import click
from tqdm import tqdm

from textcnn.cli.options import (
    backend_option,
    json_option,
    max_tokens_option,
    model_option,
    print_json,
    tell,
)
from textcnn.cli.reading import reads_data
from textcnn.data.labels import label_name
from textcnn.explaining.filter_survey import FilterProfile, survey_filters
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_texts
from textcnn.formats.reading_log import ReadingLog
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import load_engine
from textcnn.reports.terminal import aligned
from textcnn.storage.remote.path import Location

_MOST_TEXTS_SURVEYED = 5000


@click.command()
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@model_option
@backend_option
@click.option(
    "--top", type=click.IntRange(1), default=20, show_default=True, help="How many filters to list."
)
@max_tokens_option
@json_option
@reads_data()
def filters(
    data: tuple[str, ...],
    model: Location | None,
    backend: BackendChoice,
    top: int,
    max_tokens: int | None,
    as_json: bool,
    read: ReadOptions,
) -> None:
    """List the most influential filters, and the phrases that fire them.

    It reads up to 5,000 texts, evenly spread over DATA.

    \b
    Example:
      textcnn filters reviews.csv --top 10
    """
    engine = load_engine(model, backend=backend)
    texts = read_texts(find_inputs(data, read), read.for_model(engine.manifest), ReadingLog(tell))
    sample = texts[:: -(-len(texts) // _MOST_TEXTS_SURVEYED)]
    sample_with_progress = tqdm(sample, leave=False, disable=not sys.stderr.isatty())
    profiles = survey_filters(engine, sample_with_progress, top=top, max_tokens=max_tokens)
    if as_json:
        print_json([asdict(profile) for profile in profiles])
        return
    header = ["filter", "width", "influence", "pushes", "fires most on"]
    click.echo(aligned([header, *map(_row, profiles)], left=(3, 4)))


def _row(profile: FilterProfile) -> list[str]:
    return [
        str(profile.filter),
        f"{profile.width} {profile.pooling}",
        f"{profile.influence:.2f}",
        label_name(profile.label),
        " | ".join(profile.phrases),
    ]
