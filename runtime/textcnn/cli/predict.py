"""`textcnn predict`."""

import io
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from textcnn.cli.options import (
    backend_option,
    check_min_score,
    json_option,
    max_tokens_option,
    min_score_option,
    model_option,
    print_json,
)
from textcnn.data.labels import Label, label_name
from textcnn.data.task import NUMERIC, VALUE
from textcnn.data.texts import TOO_LONG, checked_texts, too_long
from textcnn.deciding.ranking import best_first
from textcnn.errors import InputError
from textcnn.formats.rows.tagged_lines import without_labels
from textcnn.formats.rows.text_lines import BadLine, open_text, read_lines
from textcnn.inference.backends.choice import BackendChoice
from textcnn.inference.engine import load_engine
from textcnn.prediction import Prediction, decimals_for, thresholds_for
from textcnn.reports.terminal import printable
from textcnn.storage.remote.path import Location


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
    model: Location | None,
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
    engine = load_engine(model, backend=backend)
    manifest = engine.manifest
    check_min_score(min_score, manifest)
    thresholds = thresholds_for(manifest, min_score)
    for text in map(without_labels, texts or _standard_input()):
        decision = engine.decide(checked_texts(text), max_tokens, thresholds)
        scores, names = decision.scores, manifest.labels
        [chosen], score = decision.named(range(len(names))), decision.reported_scores.item()
        if manifest.task == NUMERIC:
            value = round(score, decimals_for(manifest)) if chosen else None
            print_json({VALUE: value} if as_json else value)
            continue
        shown = best_first(scores, top_k or len(names))[0].tolist() if top_k or as_json else chosen
        ranked = {names[at]: scores.item(at) for at in shown}
        if as_json:
            labels = [names[at] for at in chosen]
            print_json(asdict(Prediction(labels[0] if labels else None, score, labels, ranked)))
        else:
            click.echo(_line(ranked if ranked and text.strip() else {"(no label)": score}))


def _line(scores: dict[Label, float]) -> str:
    cells = (f"{printable(label_name(label))}\t{score:.4f}" for label, score in scores.items())
    return "\t".join(cells)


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
