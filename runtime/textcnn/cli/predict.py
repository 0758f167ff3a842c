"""`textcnn predict`."""

import io
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

import click

from textcnn.backends.choice import BackendChoice
from textcnn.cli.options import (
    backend_option,
    check_min_score,
    json_option,
    max_tokens_option,
    min_score_option,
    model_option,
    print_json,
)
from textcnn.errors import InputError
from textcnn.formats.text_lines import BadLine, open_text, read_lines
from textcnn.labels import label_name
from textcnn.model import engine_of, load
from textcnn.prediction import Prediction, decimals_for
from textcnn.reports.terminal import printable
from textcnn.tagged_lines import without_labels
from textcnn.task import NUMERIC, VALUE
from textcnn.texts import TOO_LONG, too_long


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@model_option
@backend_option
@click.option(
    "--top-k", type=click.IntRange(1), help="Show the K best labels, whether they pass or not."
)
@min_score_option
@max_tokens_option
@json_option
def predict(
    texts: tuple[str, ...],
    model: Path | None,
    backend: BackendChoice,
    top_k: int | None,
    min_score: float | None,
    max_tokens: int | None,
    as_json: bool,
) -> None:
    """Label each TEXT, or each line of standard input.

    \b
    Example:
      textcnn predict "Not bad at all." "A waste of an evening."
    """
    classifier = load(model, backend=backend)
    manifest = engine_of(classifier).manifest
    check_min_score(min_score, manifest)
    for text in map(without_labels, texts or _standard_input()):
        if manifest.task == NUMERIC:
            [value] = classifier.predict([text], min_score=min_score, max_tokens=max_tokens)
            value = round(float(value), decimals_for(manifest))
            print_json({VALUE: value} if as_json else value)
            continue
        prediction = classifier.classify(text, min_score=min_score, max_tokens=max_tokens)
        prediction = replace(prediction, scores=dict(islice(prediction.scores.items(), top_k)))
        if as_json:
            print_json(asdict(prediction))
        else:
            click.echo(_line(prediction, ranked=top_k is not None))


def _line(prediction: Prediction, ranked: bool) -> str:
    shown = prediction.scores if ranked else prediction.labels
    pairs = [(label_name(label), prediction.scores.get(label, 0)) for label in shown]
    return "\t".join(
        f"{printable(name)}\t{score:.4f}"
        for name, score in pairs or [("(no label)", prediction.score)]
    )


def _standard_input() -> Iterator[str]:
    """Each line is answered as it comes, so this waits for no more than the first bytes."""
    stream: Any = sys.stdin.buffer
    if not isinstance(stream, io.BufferedReader):
        stream = io.BufferedReader(stream)
    lines = read_lines(open_text(stream, head=stream.peek(), encoding="utf-8"))
    for number, line in enumerate(lines, 1):
        text = line.rstrip("\r\n")
        if too_long(text):
            raise InputError(f"standard input, line {number}: the text {TOO_LONG}.")
        if isinstance(line, BadLine):
            raise InputError(
                f"standard input, line {number}: too long, or not UTF-8. "
                "For other encodings, use `textcnn score --encoding`."
            )
        yield text
