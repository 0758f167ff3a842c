"""The one pure function: a chunk of input to its bytes of output."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from textcnn.engine import Engine
from textcnn.formats.chunks import Chunk, Rejected
from textcnn.formats.columns import take_texts
from textcnn.formats.format import UNWRITABLE, BaseWriter, Columns
from textcnn.scoring.predictions import ScoreOptions, predict_columns, refuse_clash


@dataclass(frozen=True)
class WorkItem:
    chunk: Chunk
    text_columns: tuple[str, ...]
    writer: BaseWriter
    options: ScoreOptions


@dataclass(frozen=True)
class Scored:
    data: bytes
    rows: int  # in `data`
    filtered: int
    counts: Counter[str]
    rejected: list[Rejected]


def score_chunk(engine: Engine, item: WorkItem) -> Scored:
    chunk = item.chunk
    chunk.parse()
    refuse_clash(chunk.columns, item.writer.layout.added, chunk.source)
    while True:
        texts = take_texts(chunk, item.text_columns)
        predictions = predict_columns(engine, texts, item.options)
        rows = range(len(chunk)) if predictions.kept is None else predictions.kept
        kept = chunk if predictions.kept is None else chunk.take(predictions.kept)
        try:
            data = item.writer.encode(kept, predictions.values)
            break
        except UNWRITABLE:
            reasons = _unwritable_rows(item.writer, kept, predictions.values)
            chunk.reject({rows[at]: reason for at, reason in reasons.items()})
    rejected = sorted(chunk.rejected, key=lambda row: row.line)
    return Scored(data, len(kept), len(chunk) - len(kept), predictions.counts, rejected)


def _unwritable_rows(writer: BaseWriter, chunk: Chunk, added: Columns) -> dict[int, str]:
    """Find the rows that the output cannot hold. Raise if it can hold each, but not all."""

    def problem(rows: list[int]) -> str | None:
        try:
            writer.encode(chunk.take(rows), [[column[row] for row in rows] for column in added])
        except RecursionError:
            return "a field is nested too deeply to convert. Keep the input's format"
        except OverflowError as error:
            return f"a field cannot be converted ({error}). Keep the input's format"
        except ValueError as error:
            return str(error)
        return None

    reasons = {row: reason for row in range(len(chunk)) if (reason := problem([row]))}
    if reasons:
        return reasons
    rows = list(range(len(chunk)))
    misfit = bisect_left(
        rows, True, hi=max(len(rows) - 1, 0), key=lambda row: bool(problem(rows[: row + 1]))
    )
    reason = problem(rows[: misfit + 1]) or "the row cannot be converted. Keep the input's format"
    raise Rejected(chunk.source, chunk.lines[misfit] if rows else 1, reason).error()
