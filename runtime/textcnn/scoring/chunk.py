"""The one pure function: a chunk of input to its bytes of output."""

from collections import Counter
from dataclasses import dataclass

from textcnn.engine import Engine
from textcnn.formats.chunks import Chunk, Rejected
from textcnn.formats.columns import take_texts
from textcnn.formats.writer import Layout
from textcnn.scoring.predictions import ScoreOptions, predict_columns, refuse_clash


@dataclass(frozen=True)
class WorkItem:
    table: Chunk
    text_columns: tuple[str, ...]
    layout: Layout
    options: ScoreOptions


@dataclass(frozen=True)
class Scored:
    data: bytes
    rows: int  # in `data`
    filtered: int
    counts: Counter[str]
    rejected: list[Rejected]


def score_chunk(engine: Engine, task: WorkItem) -> Scored:
    table = task.table
    table.parse()
    refuse_clash(table.columns, task.layout.added, table.source)
    texts = take_texts(table, task.text_columns) if table.lines else []
    predictions = predict_columns(engine, texts, task.options)
    if predictions.kept is not None:
        table.keep(predictions.kept)
    data = task.layout.encode(table, predictions.values)
    rejected = sorted(table.rejected, key=lambda each: each.line)
    return Scored(
        data, len(table.lines), len(texts) - len(table.lines), predictions.counts, rejected
    )
