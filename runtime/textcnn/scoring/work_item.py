"""The pure functions of a chunk: to its bytes of output, or to what a first pass needs of it."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.sequences import Floats, pick, row_slices
from textcnn.data.texts import Texts, have_text
from textcnn.formats.rows.chunks import Chunk, Rejected
from textcnn.formats.rows.format import UNWRITABLE, BaseWriter, Columns
from textcnn.formats.surveying.columns import take_texts_of_each
from textcnn.prediction import thresholds_for
from textcnn.scoring import hand_off, least_sure
from textcnn.scoring.hand_off import chances_of
from textcnn.scoring.panel import Panel
from textcnn.scoring.predictions import Predictions, ScoredTexts, refuse_clash
from textcnn.scoring.selection import Cut, Ranking


@dataclass(frozen=True)
class WorkItem:
    chunk: Chunk
    position: list[int]  # its input, and its number in that input
    text_columns: tuple[tuple[str, ...], ...]  # for each model
    writer: BaseWriter
    ranking: Ranking | None = None
    # What a first pass found.
    cut: Cut | None = None
    picked: list[int] | None = None


@dataclass(frozen=True)
class Scored:
    data: bytes
    rows: int  # in `data`
    filtered: int
    counts: Counter[str]
    rejected: list[Rejected]
    escaped: int  # cells
    unsure: list[tuple[int, int]]  # for each model: so many texts, out of so many


@dataclass(frozen=True)
class Surveyed:
    rows: int
    rejected: list[Rejected]
    scores: Floats | None = None
    candidates: list[least_sure.Candidate] | None = None
    to_ask: list[hand_off.Candidate] = field(default_factory=list)


def score_chunk(panel: Panel, item: WorkItem) -> Scored:
    chunk, texts = item.chunk, _texts_of(item)
    rows = len(chunk)
    if item.picked is not None:
        chunk, texts = chunk.take(item.picked), [pick(list(own), item.picked) for own in texts]
    scored = [
        ScoredTexts(member.engine, own, member.options)
        for member, own in zip(panel.members, texts, strict=True)
    ]
    kept, rejected = _kept_rows(panel, scored, item), list(chunk.rejected)
    filtered = rows - (len(chunk) if kept is None else len(kept))
    while True:
        written = chunk if kept is None else chunk.take(kept)
        predictions = _predictions(panel, scored, kept)
        if panel.hand_off:
            predictions = panel.hand_off.completed(
                predictions,
                panel.members[0].engine,
                texts=list(texts[0]) if kept is None else pick(list(texts[0]), kept),
                chances=chances_of(item.position, rows)[slice(None) if kept is None else kept],
            )
        try:
            data = item.writer.encode(written, predictions.values)
            break
        except UNWRITABLE:
            reasons = _unwritable_rows(item.writer, written, predictions.values)
            rejected += [written.rejection(row, reason) for row, reason in reasons.items()]
            kept = [row for at, row in enumerate(kept or range(len(chunk))) if at not in reasons]
    rejected.sort(key=lambda row: row.line)
    escaped = item.writer.count_escaped(written, predictions.values)
    unsure = [own.unsure() for own in scored if item.picked is None]
    return Scored(data, len(written), filtered, predictions.counts, rejected, escaped, unsure)


def rank_chunk(panel: Panel, item: WorkItem) -> Surveyed:
    """Give each row's score for the ranking, and NaN for a row without text."""
    assert item.ranking is not None
    member, texts = panel.members[item.ranking.member], _texts_of(item)[item.ranking.member]
    ranked = ScoredTexts(member.engine, texts, member.options).scores_of(item.ranking.label)
    return Surveyed(len(texts), item.chunk.rejected, scores=ranked)


def doubt_chunk(panel: Panel, item: WorkItem, *, wanted: int) -> Surveyed:
    """Give the chunk's least sure rows."""
    [member], [texts] = panel.members, _texts_of(item)
    engine, strings = member.engine, list(texts)
    margins, labels = np.empty(len(texts)), np.empty(len(texts), np.int64)
    for some in row_slices(len(texts), len(engine.manifest.labels)):
        scores = engine.score(texts[some], member.options.max_tokens)
        margins[some], labels[some] = least_sure.margins(scores, engine.manifest), scores.argmax(1)
    rows = np.flatnonzero(have_text(texts))
    rows = rows[np.argsort(margins[rows], kind="stable")][: least_sure.candidates_for(wanted)]
    candidates = [
        least_sure.Candidate(
            margins.item(row),
            position=[*item.position, row],
            label=labels.item(row),
            text=least_sure.comparable(strings[row]),
        )
        for row in rows.tolist()
    ]
    return Surveyed(len(texts), item.chunk.rejected, candidates=candidates)


def hand_off_chunk(panel: Panel, item: WorkItem) -> Surveyed:
    """Give the rows that get no label, and those that may be drawn. Blank ones do not count."""
    [member], [texts] = panel.members, _texts_of(item)
    engine, options, strings = member.engine, member.options, list(texts)
    names = list(map(label_name, engine.manifest.labels))
    thresholds = thresholds_for(engine.manifest, options.min_score)
    answers = chain.from_iterable(
        engine.decide(texts[rows], options.max_tokens, thresholds).named(names)
        for rows in row_slices(len(texts), len(names))
    )
    rows = map(hand_off.Candidate, strings, chances_of(item.position, len(texts)).tolist(), answers)
    with_text = [row for row in rows if row.text.strip()]
    to_ask = [row for row in with_text if row.chance < hand_off.RANDOM_SHARE or not row.labels]
    return Surveyed(len(with_text), item.chunk.rejected, to_ask=to_ask)


def _texts_of(item: WorkItem) -> list[Texts]:
    chunk = item.chunk
    chunk.parse()
    refuse_clash(chunk.columns, item.writer.layout.added, chunk.source)
    return take_texts_of_each(chunk, item.text_columns)


def _kept_rows(panel: Panel, scored: list[ScoredTexts], item: WorkItem) -> list[int] | None:
    """Return None if all are kept. A row must pass every model's filters."""
    passing = [
        own.pass_filters()
        for member, own in zip(panel.members, scored, strict=True)
        if member.options.filters
    ]
    if item.cut and item.ranking:
        scores = scored[item.ranking.member].scores_of(item.ranking.label)
        passing.append(item.cut.keeps(scores, chunk=item.position) & ~np.isnan(scores))
    return list(np.flatnonzero(np.all(passing, axis=0)).tolist()) if passing else None


def _predictions(panel: Panel, scored: list[ScoredTexts], kept: list[int] | None) -> Predictions:
    values, counts = [], Counter[str]()
    for member, own in zip(panel.members, scored, strict=True):
        predictions = own.predictions(kept)
        values += predictions.values
        for label, count in predictions.counts.items():
            counts[panel.qualified(member, label)] = count
    return Predictions(values, counts)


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
