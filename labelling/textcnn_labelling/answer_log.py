"""The answers, kept in step with their journal. docs/labelling.md specifies that."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from textcnn.data.labels import loose_name
from textcnn.errors import InputError
from textcnn.storage.journal import Journal, write_journal
from textcnn.storage.output_file import write_file
from textcnn_labelling import format_1
from textcnn_labelling.answers import Answers, Change, Label

_FORMAT, _VERSION = "textcnn-labelling", 2


class AnswerLog:
    """Threads read `answers`, which is never changed. Whoever builds on it holds `lock`."""

    def __init__(self, path: Path) -> None:
        self._journal, self.lock = _opened(path), threading.RLock()
        self._made: list[tuple[Change, Change]] = []  # each with what it replaced
        self._next_label, self.answers = 0, Answers()
        self.known_keys, self.known_names = set[str](), set[str]()  # even if they have gone since
        self.asked_keys = set[str]()  # of a chat model, even if a person has overruled it since
        self.on_change: Callable[[], None] = lambda: None
        for number, line in enumerate(self._journal.stored, 2):
            try:
                self._note(change := Change.from_json(line))
                self.answers.apply(change)
            except (AttributeError, InputError, TypeError, ValueError) as error:
                raise self._journal.damaged_at(number) from error

    def __len__(self) -> int:
        return len(self._made)

    def make(self, change: Change) -> int:
        """Return the change's number, once it is on the disk."""
        with self.lock:
            changed = self.answers.copy()
            changed.apply(change)
            self._journal.append(change.to_json())
            self._note(change)
            self.answers = changed
            self.on_change()
            return len(self._made) - 1

    def undo(self, number: int) -> tuple[int, Change]:
        """Make the change that takes another back. Undoing that one does the first again."""
        with self.lock:
            if number not in range(len(self._made)):
                raise InputError("there is no such change. Load the page again.")
            made, replaced = self._made[number]
            if self.answers.before(made) != made:
                raise InputError("that was changed again since, perhaps in another tab.")
            # A label that it made stays, if other rows have come to use it.
            labels = {
                at: label
                for at, label in replaced.labels.items()
                if label or replaced.entries.keys() >= set(self.answers.keys_with(at))
            }
            return self.make(change := replace(replaced, labels=labels)), change

    def numbered(self, descriptions: Mapping[str, str]) -> tuple[dict[str, int], Change]:
        """Return each name's number, and the change that makes the labels that are new."""
        known = {loose_name(each.name): at for at, each in self.answers.labels.items()}
        new = Change()
        for name, description in descriptions.items():
            if loose_name(name) not in known:
                known[loose_name(name)] = number = self._next_label + len(new.labels)
                new.labels[number] = Label(name, description)
        return {name: known[loose_name(name)] for name in descriptions}, new

    def after(self, changes: int) -> Answers:
        answers = Answers()
        for change, _ in self._made[:changes]:
            answers.apply(change)
        return answers

    def bring_in(
        self, names: Mapping[str, str], given: Mapping[str, Sequence[str]], *, several: bool
    ) -> None:
        """Add the labels and the answers that the journal has never had."""
        given = {key: row for key, row in given.items() if key not in self.known_keys}
        wanted = {name: names[name] for name in names if loose_name(name) not in self.known_names}
        wanted = dict.fromkeys((name for row in given.values() for name in row), "") | wanted
        numbers, new = self.numbered(wanted)
        entries = {
            key: replace(
                self.answers[key],
                labels=tuple(dict.fromkeys(map(numbers.__getitem__, row))),
                is_given=True,
            )
            for key, row in given.items()
        }
        needs_several = any(len(row) != 1 for row in given.values()) or (several and not self._made)
        if new.labels or entries:
            self.make(Change(new.labels, entries, several=needs_several or None))

    def _note(self, change: Change) -> None:
        self._made.append((change, self.answers.before(change)))
        self.known_keys.update(key for key, it in change.entries.items() if it.labels is not None)
        self.asked_keys.update(key for key, it in change.entries.items() if it.chat_model)
        self.known_names.update(loose_name(it.name) for it in change.labels.values() if it)
        self._next_label = max([self._next_label, *(at + 1 for at in change.labels)])


def _opened(path: Path) -> Journal:
    journal = Journal(path, _FORMAT, _VERSION)
    if journal.version == _VERSION:
        return journal
    lines = [change.to_json() for change in format_1.changes_of(journal)]
    write_file(path.with_name("answers-format-1.jsonl"), path.read_bytes(), force=True)
    write_journal(path, _FORMAT, _VERSION, lines)
    return Journal(path, _FORMAT, _VERSION)
