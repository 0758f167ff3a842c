"""The labelled file: the input's rows, with their answers."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from textcnn.formats.rows.chunks import AddedColumn, Chunk, RowChunk, RowShape
from textcnn.formats.rows.column_names import DRAWN, SUGGESTED, name_key
from textcnn.formats.rows.format import FillIn
from textcnn.formats.writing import rows_file
from textcnn_labelling.answers import BLANK, Answer, Answers, Entry
from textcnn_labelling.pile import Part, Pile

_LABEL, _LABELLED_BY = "label", "labelled_by"


def labelled_file(
    target: Path,
    pile: Pile,
    answers: Answers,
    *,
    suggested: Mapping[int, Answer],
    parts: list[Part],
    marks_measuring_rows: bool = False,
) -> bytes:
    """A chat model's answers for the rows that were drawn at random are in `random_file` alone."""
    has_chat = any(entry.chat_model or entry.drawn_rows for entry in answers.entries.values())

    def cells(entry: Entry, place: int | None) -> dict[str, Any]:
        is_drawn = bool(entry.drawn_rows) or (marks_measuring_rows and entry.measures)
        shown = BLANK if entry.drawn_rows and entry.chat_model else entry
        return {
            _LABEL: _cell(answers, shown.labels),
            SUGGESTED: _cell(answers, None if place is None else suggested.get(place)),
            _LABELLED_BY: _labelled_by(shown),
            DRAWN: is_drawn,
        }

    names = [
        _LABEL,
        SUGGESTED,
        *[_LABELLED_BY] * has_chat,
        *[DRAWN] * (has_chat or marks_measuring_rows),
    ]
    return _spelled(target, pile, answers, parts=parts, names=names, cells=cells)


def random_file(target: Path, pile: Pile, answers: Answers) -> bytes:
    left = Counter(
        {pile.place_of[key]: it.drawn_rows for key, it in answers.entries.items() if it.drawn_rows}
    )
    parts = []
    for part in pile.parts:
        rows = []
        for row, place in enumerate(part.places):
            if place is not None and left[place]:
                left[place] -= 1
                rows.append(row)
        parts += [part.take(rows)] if rows else []

    def cells(entry: Entry, _: int | None) -> dict[str, Any]:
        return {
            _LABEL: _cell(answers, entry.labels),
            _LABELLED_BY: _labelled_by(entry),
            DRAWN: True,
        }

    return _spelled(
        target, pile, answers, parts=parts, names=[_LABEL, _LABELLED_BY, DRAWN], cells=cells
    )


def path_beside(output: Path, word: str) -> Path:
    stem, dot, endings = output.name.partition(".")
    return output.with_name(f"{stem}-{word}{dot}{endings}")


def random_path(output: Path) -> Path:
    return path_beside(output, "random")


def label_column_of(pile: Pile) -> str:
    """Our column gets a `_` where the input has one of that name for something else."""
    taken = {name for part in pile.parts for name in _kept_columns(part.chunk, pile)}
    return next(name for size in count() if (name := _LABEL + "_" * size) not in taken)


def _spelled(
    target: Path,
    pile: Pile,
    answers: Answers,
    *,
    parts: list[Part],
    names: list[str],
    cells: Callable[[Entry, int | None], dict[str, Any]],
) -> bytes:
    def entry_of(part: Part, row: int, place: int | None) -> Entry:
        if place is None:
            return BLANK
        if not pile.is_in_conflict(answers, key := pile.keys[place]):
            return answers[key]
        return replace(answers[key], labels=answers[part.rival_keys.get(row, "")].labels)

    def columns(part: Part) -> list[list[Any]]:
        rows = [cells(entry_of(part, row, at), at) for row, at in enumerate(part.places)]
        return [[row[name] for row in rows] for name in names]

    added = [
        AddedColumn(
            name, bool if name == DRAWN else str, answers.several and name in (_LABEL, SUGGESTED)
        )
        for name in names
    ]
    return rows_file(
        target,
        [
            (_without_our_columns(it.chunk, pile), columns(it))
            for it in parts or [pile.parts[0].take([])]
        ],
        added=added,
        escape_formulas=True,
        fill_in=FillIn(pile.text_columns, tuple(each.name for each in answers.labels.values())),
    )


def _cell(answers: Answers, answer: Answer | None) -> Any:
    if answer is None:
        return None
    names = answers.names(answer)
    return names if answers.several else next(iter(names), None)


def _labelled_by(entry: Entry) -> str | None:
    is_a_models = entry.chat_model and entry.labels is not None
    return f"{entry.chat_model} (model-labelled)" if is_a_models else None


def _kept_columns(chunk: Chunk, pile: Pile) -> dict[str, str]:
    """A column `label` that was read is among the answers now."""
    was_read = name_key(pile.label_column or _LABEL) == _LABEL
    replaced = {name_key(SUGGESTED), *[_LABEL] * was_read}
    return {
        name: title
        for name, title in zip(chunk.columns, chunk.titles, strict=True)
        if name_key(title) not in replaced or name in pile.text_columns
    }


def _without_our_columns(chunk: Chunk, pile: Pile) -> Chunk:
    kept = _kept_columns(chunk, pile)
    if len(kept) == len(chunk.columns):
        return chunk
    rows = list(map(list, zip(*map(chunk.exact_column, kept), strict=True)))
    shape = RowShape(list(kept.values()), chunk.description)
    if isinstance(chunk, RowChunk):
        shape = replace(chunk.shape, titles=shape.titles)
    return RowChunk(chunk.source, chunk.format, chunk.lines, shape, rows)
