"""Rows that `--ask` marked: drawn at random to judge a model by, or handed off as hard."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from textcnn.errors import InputError
from textcnn.formats.labels.cells import amount_of
from textcnn.formats.options import ReadOptions
from textcnn.formats.rows.cells import cell_text
from textcnn.formats.rows.chunks import Chunk
from textcnn.formats.rows.column_names import CHAT_LABEL, DRAWN, SUGGESTED, our_column
from textcnn.formats.surveying.columns import take_texts
from textcnn.formats.surveying.reading import Reading

_RANDOM_ROWS = "rows drawn at random, such as fresh logs, or the file NAME-random of `label --ask`"


@dataclass
class Marks:
    """What the marks of all inputs have said so far."""

    drawn_texts: set[str] = field(default_factory=set)  # which nothing may learn
    handed_off_texts: set[str] = field(default_factory=set)

    def usable(
        self, chunks: Iterable[Chunk], reading: Reading, options: ReadOptions, skipped: Counter[str]
    ) -> Iterator[Chunk]:
        """Drop the rows that are not for this purpose."""
        for chunk in chunks:
            column = our_column(chunk.columns, DRAWN) if options.purpose else None
            if options.purpose == "promising":
                _refuse_chosen_rows(chunk, has_marks=bool(column))
            if column:
                drawn = _drawn_rows(chunk, column)
                if options.purpose == "learning":
                    self._note(chunk, reading, drawn)
                    unusable, why = drawn, "that were drawn at random, for `textcnn threshold`"
                else:
                    unusable, why = set(range(len(chunk))) - drawn, "that were not drawn at random"
                skipped.update([why] * len(unusable))
                chunk.drop(unusable)
            if len(chunk):
                yield chunk

    def note_drawn(self, chunk: Chunk, text_columns: tuple[str, ...]) -> None:
        if column := our_column(chunk.columns, DRAWN):
            drawn = chunk.take(sorted(_drawn_rows(chunk, column)))
            self.drawn_texts.update(take_texts(drawn, text_columns))

    def _note(self, chunk: Chunk, reading: Reading, drawn: set[int]) -> None:
        self.note_drawn(chunk, reading.texts)
        if column := our_column(chunk.columns, CHAT_LABEL):
            cells = enumerate(map(cell_text, chunk.column(column)))
            handed_off = [row for row, cell in cells if cell and row not in drawn]
            self.handed_off_texts.update(take_texts(chunk.take(handed_off), reading.texts))


def _drawn_rows(chunk: Chunk, column: str) -> set[int]:
    drawn = set()
    for row, cell in enumerate(chunk.column(column)):
        try:
            drawn.update([row] if amount_of(cell) else [])
        except ValueError:
            raise chunk.rejection(row, f'"{column}" must be true or false').error() from None
    return drawn


def _refuse_chosen_rows(chunk: Chunk, *, has_marks: bool) -> None:
    if our_column(chunk.columns, SUGGESTED):
        raise InputError(
            f"{chunk.source}: its rows were picked as the hard ones, so they can promise nothing. "
            f"Give {_RANDOM_ROWS}."
        )
    is_scored = all(our_column(chunk.columns, f"predicted_{it}") for it in ("label", "score"))
    if is_scored and not has_marks:
        raise InputError(
            f"{chunk.source}: `score` wrote it, and may have picked or handed off its rows. "
            f"Give {_RANDOM_ROWS}, or the file that was scored."
        )
