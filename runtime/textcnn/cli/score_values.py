"""Reading the values of `score --min-score` and `--shard`."""

import re

import click

from textcnn.cli.options import check_min_score
from textcnn.engine import Engine
from textcnn.scoring.job import Shard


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
