"""Writing the output, which someone may have gone on with in a spreadsheet."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from textcnn.data.labels import loose_name
from textcnn.errors import InputError
from textcnn.formats.opening.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.storage.output_file import write_file, write_to_a_free_name
from textcnn.storage.remote.path import Location
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.answers import Answers, Change
from textcnn_labelling.labelled_file import label_column_of, path_beside, random_file, random_path
from textcnn_labelling.pile import Pile, read_pile

Names = tuple[str, ...]


class Output:
    """Labels that were edited there become answers, and the edited file is kept."""

    def __init__(self, path: Path, folder: Path, pile: Pile, log: AnswerLog) -> None:
        self.path, self._pile, self._log = path, pile, log
        self._record, self._lock = folder / "output.sha256", threading.Lock()
        self.notice: str | None = None  # of the last edits that were taken in

    def write(self, content_of: Callable[[Answers], bytes], *, force: bool = False) -> None:
        with self._lock:
            if not force:
                self.take_in_edits()
            with self._log.lock:
                answers, changes = self._log.answers, len(self._log)
            content, present = content_of(answers), _digest(self.path)
            # Both, since a kill may come between the two files.
            before = {digest: it for digest, it in self._written().items() if digest == present}
            after = {hashlib.sha256(content).hexdigest(): changes}
            self._note(before | after)
            write_file(self.path, content, force=True)
            self._note(after)
            if any(entry.drawn_rows for entry in answers.entries.values()):
                self._write_sample(answers)

    def _write_sample(self, answers: Answers) -> None:
        """A file there that differs from the last one written is someone's work, and is kept."""
        path, last = random_path(self.path), self._record.with_name("random.sha256")
        content = random_file(path, self._pile, answers)
        if path.exists() and _digest(path) != (last.read_text() if last.exists() else None):
            _keep_edited(path)
        write_file(path, content, force=True)
        write_file(last, _digest(path).encode(), force=True)

    def take_in_edits(self) -> None:
        written, present = self._written(), _digest(self.path)
        if not present or present in written:
            return
        changes = next(iter(written.values()), len(self._log))
        edited = self._read_edited()
        copy = _keep_edited(self.path)
        taken, passed_over = self._merge(edited, base=self._log.after(changes))
        self._note({present: len(self._log)})
        self.notice = (
            f"{self.path} was edited elsewhere: took in its labels for {taken:,} text(s)"
            + f", and kept the saved answers of {passed_over:,}" * bool(passed_over)
            + f". The edited file is kept as {copy}."
        )

    def _read_edited(self) -> Pile:
        options = ReadOptions(
            text_columns=self._pile.text_columns,
            label_columns=(label_column_of(self._pile),),
            blank="unlabelled",
        )
        try:
            return read_pile([Input.of_file(self.path)], options, ReadingLog())
        except InputError as error:
            raise InputError(
                f"{self.path} was edited elsewhere, and cannot be read: {error} The answers are "
                "saved. Mend that file, or move it away."
            ) from error

    def _merge(self, edited: Pile, *, base: Answers) -> tuple[int, int]:
        """An answer that was changed on both sides stays. So does one whose cell is empty."""
        with self._log.lock:
            answers, edits, passed_over = self._log.answers, dict[str, Names](), 0
            for key, rows in _labels_by_text(edited).items():
                new = self._new_among(rows, key, base)
                is_free = key in self._pile.place_of and answers[key].labels == base[key].labels
                if is_free and len(new) == 1:
                    edits[key] = new[0]
                elif new:
                    passed_over += 1
            self._answer(edits, base)
        return len(edits), passed_over

    def _new_among(self, rows: list[Names], key: str, base: Answers) -> list[Names]:
        """Return those of a text's labels in the edited file that were not written there."""
        is_in_conflict = self._pile.is_in_conflict(base, key)
        if is_in_conflict and len(rows) == 1:
            return rows
        written = (
            base[it].labels for it in (self._pile.rivals_of[key] if is_in_conflict else [key])
        )
        was = {_as_a_set(base.names(answer)) for answer in written if answer is not None}
        return [names for names in rows if _as_a_set(names) not in was]

    def _answer(self, edits: dict[str, Names], base: Answers) -> None:
        """A label that was renamed since is known by the name that the file has."""
        answers = self._log.answers
        names = {name for row in edits.values() for name in row}
        known = {name: at for name in names if (at := base.find(name)) in answers.labels}
        numbers, new = self._log.numbered(dict.fromkeys(sorted(names - known.keys()), ""))
        number_of: dict[str, Any] = numbers | known
        entries = {
            key: answers[key].answered(tuple(dict.fromkeys(number_of[name] for name in row)))
            for key, row in edits.items()
        }
        if entries:
            several = any(len(row) != 1 for row in edits.values())
            self._log.make(Change(new.labels, entries, several or None))

    def _written(self) -> dict[str, int]:
        """Map each digest that the output may have to the number of changes that it holds."""
        records = self._record.read_text().split() if self._record.exists() else []
        parts = (record.partition(":") for record in records)
        return {digest: int(changes or len(self._log)) for digest, _, changes in parts}

    def _note(self, written: dict[str, int]) -> None:
        records = " ".join(f"{digest}:{changes}" for digest, changes in written.items())
        write_file(self._record, records.encode(), force=True)


def check_ours(path: Path, folder: Path) -> None:
    if path.exists() and not (folder / "output.sha256").exists():
        raise InputError(
            f"{path}: exists, and labelling did not write it. To go on from it, give it as the "
            "input, with a new -o. To replace it, start with --force."
        )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


def _keep_edited(path: Path) -> Location:
    return write_to_a_free_name(path_beside(path, "edited"), path.read_bytes(), force=False)


def _labels_by_text(edited: Pile) -> dict[str, list[Names]]:
    labels = defaultdict(list)
    for key, names in edited.given.items():
        labels[key.partition(":")[0]].append(names)
    return labels


def _as_a_set(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(loose_name, names))
