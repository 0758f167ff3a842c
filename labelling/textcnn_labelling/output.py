"""The labelled file: the input's rows, with `label` and `suggested_label`."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from textcnn.errors import InputError
from textcnn.formats.rows.chunks import AddedColumn, Chunk, RowChunk, RowShape
from textcnn.formats.rows.column_names import name_key
from textcnn.formats.rows.format import FillIn
from textcnn.formats.writing import rows_file
from textcnn.storage.output_file import write_file
from textcnn_labelling.answers import Answer, Answers
from textcnn_labelling.pile import Part, Pile

_REPLACED = ("label", "labels", "suggestedlabel")


def labelled_file(
    target: Path,
    pile: Pile,
    answers: Answers,
    *,
    suggested: Mapping[int, Answer],
    parts: list[Part],
) -> bytes:
    def cell(answer: Answer | None) -> Any:
        if answer is None:
            return None
        names = [answers.labels[label].name for label in answer if label in answers.labels]
        return names if answers.several else next(iter(names), None)

    def columns(part: Part) -> list[list[Any]]:
        given = [None if at is None else answers.of_text.get(pile.keys[at]) for at in part.places]
        ours = [None if at is None else suggested.get(at) for at in part.places]
        return [list(map(cell, given)), list(map(cell, ours))]

    return rows_file(
        target,
        [(_without_old_labels(part.chunk, pile), columns(part)) for part in parts],
        added=[AddedColumn(name, str, answers.several) for name in ("label", "suggested_label")],
        escape_formulas=True,
        fill_in=FillIn(pile.text_columns, tuple(each.name for each in answers.labels.values())),
    )


def _without_old_labels(chunk: Chunk, pile: Pile) -> Chunk:
    """Those are among the answers now."""
    kept = {
        name: title
        for name, title in zip(chunk.columns, chunk.titles, strict=True)
        if name_key(title) not in _REPLACED or name in pile.text_columns
    }
    if len(kept) == len(chunk.columns):
        return chunk
    rows = list(map(list, zip(*map(chunk.exact_column, kept), strict=True)))
    shape = RowShape(list(kept.values()), chunk.description)
    if isinstance(chunk, RowChunk):
        shape = replace(chunk.shape, titles=shape.titles)
    return RowChunk(chunk.source, chunk.format, chunk.lines, shape, rows)


class Output:
    """It replaces only what it wrote itself: someone may have gone on in a spreadsheet."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self._written, self._lock = path, folder / "output.sha256", threading.Lock()

    def check_ours(self) -> None:
        ours = self._written.read_text().split() if self._written.exists() else []
        if self.path.exists() and self._present_digest() not in ours:
            raise InputError(
                f"{self.path}: exists, and is not as labelling left it. To go on from it, give it "
                "as the input, with a new -o. To replace it, start with --force."
            )

    def write(self, content: bytes, *, force: bool = False) -> None:
        with self._lock:
            if not force:
                self.check_ours()
            # Both digests, since a kill may come between the two files.
            digests = f"{self._present_digest()} {hashlib.sha256(content).hexdigest()}"
            write_file(self._written, digests.encode(), force=True)
            write_file(self.path, content, force=True)

    def _present_digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest() if self.path.exists() else ""
