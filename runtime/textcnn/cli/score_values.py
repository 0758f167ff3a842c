"""Reading those flags of `score` whose values depend on the models, or on each other."""

import re
from dataclasses import replace
from fractions import Fraction

import click

from textcnn.cli.options import check_min_score
from textcnn.data.labels import require_label
from textcnn.data.task import NUMERIC
from textcnn.errors import InputError
from textcnn.inference.engine import Engine
from textcnn.prediction import thresholds_for
from textcnn.scoring.job import Job, Shard
from textcnn.scoring.panel import Panel
from textcnn.scoring.selection import Ranking

_SHARE = re.compile(r"(\d{1,3}(?:\.\d{1,12})?|\.\d{1,12})\s*(%?)", re.ASCII)


def min_score_of_each(given: tuple[str, ...], engines: list[Engine]) -> list[float | None]:
    """A bare number is for every model that has none of its own."""
    names, by_name = [engine.file.model_name for engine in engines], dict[str, float]()
    for each in given:
        name, _, number = (part.strip() for part in each.rpartition("="))
        if name and name not in names:
            raise _bad_min_score(f'no model is named "{name}". Choose from {", ".join(names)}.')
        if name in by_name:
            raise _bad_min_score(f"it is given twice{f' for {name}' * bool(name)}.")
        try:
            by_name[name] = float(number)
        except ValueError:
            raise _bad_min_score(f"{number!r} is not a number. Write 0.8, or NAME=0.8.") from None
    min_scores = [by_name.get(name, by_name.get("")) for name in names]
    for min_score, engine in zip(min_scores, engines, strict=True):
        check_min_score(min_score, engine.manifest)
    return min_scores


def _bad_min_score(problem: str) -> click.BadParameter:
    return click.BadParameter(problem, param_hint="--min-score")


def parse_shard(_: click.Context, __: click.Parameter, given: str | None) -> Shard | None:
    if given is None:
        return None
    parts = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", given, re.ASCII)
    if not (parts and 1 <= int(parts[1]) <= int(parts[2])):
        raise click.BadParameter(f"{given!r} is no share. Count them from 1: 1/64 to 64/64.")
    return Shard(int(parts[1]), int(parts[2]))


def parse_share(_: click.Context, __: click.Parameter, given: str | None) -> Fraction | None:
    """A bare 10, or 1, could be rows or a percentage."""
    if given is None:
        return None
    if parts := _SHARE.fullmatch(given.strip().replace(",", ".")):
        share = Fraction(parts[1]) / (100 if parts[2] else 1)
        if 0 < share < 1 or (share == 1 and parts[2]):
            return share
    raise click.BadParameter(f"{given!r} is no share of the rows. Write one as 10% or as 0.1.")


def take_ranking(panel: Panel) -> tuple[Panel, Ranking]:
    """With --keep-top, --keep names the score to rank by, and is no filter of its own."""
    members = panel.members
    if any(member.options.min_score is not None for member in members):
        raise click.UsageError("give only one of --keep-top and --min-score.")
    rankings = [
        Ranking(at, require_label(member.engine.manifest.labels, label))
        for at, member in enumerate(members)
        for label in member.options.keep
    ]
    numeric = [at for at, member in enumerate(members) if member.engine.manifest.task == NUMERIC]
    rankings = rankings or [Ranking(at, 0) for at in numeric]
    if len(rankings) != 1:
        raise click.UsageError("--keep-top ranks by one label's score. Name it with one --keep.")
    unfiltered = (replace(member, options=replace(member.options, keep=())) for member in members)
    return Panel(tuple(unfiltered)), rankings[0]


def check_least_sure(panel: Panel, *, keep_top: Fraction | None) -> None:
    [member, *others] = panel.members
    if others or member.engine.manifest.task == NUMERIC:
        raise click.UsageError("--least-sure needs one model, and one that gives labels.")
    if keep_top or member.options.keep or member.options.drop:
        raise click.UsageError("--least-sure cannot be joined with --keep, --drop or --keep-top.")


def check_handing_off(panel: Panel, job: Job, *, asks: bool) -> None:
    """For --ask and --keep-unsure."""
    [member, *others], flag = panel.members, "--ask" if asks else "--keep-unsure"
    manifest, options = member.engine.manifest, member.options
    if others or manifest.task == NUMERIC:
        raise click.UsageError(f"{flag} needs one model, and one that gives labels.")
    if options.keep or options.drop or job.reads_twice or (asks and options.keep_unsure):
        raise click.UsageError(f"{flag} cannot be joined with a flag that keeps or drops rows.")
    if not thresholds_for(manifest, options.min_score).are_set:
        raise InputError(
            f"this model answers every text, so {flag} would find none. Store a threshold with "
            "`textcnn threshold --agreement 0.95`, or give --min-score."
        )
    if asks and (job.streams or not all(each.rereadable for each in job.inputs)):
        raise InputError("--ask needs files, so that no reply is lost: an input, and -o.")
