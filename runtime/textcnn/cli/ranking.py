"""The flags of `score` that compare a row with all the others: --keep-top and --least-sure."""

import re
from dataclasses import replace
from fractions import Fraction

import click

from textcnn.labels import require_label
from textcnn.scoring.panel import Panel
from textcnn.scoring.selection import Ranking
from textcnn.task import NUMERIC

_SHARE = re.compile(r"(\d{1,3}(?:\.\d{1,12})?|\.\d{1,12})\s*(%?)", re.ASCII)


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
