"""The answers, kept in step with their journal. Threads read `answers`, which is never changed."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from textcnn.data.labels import loose_name
from textcnn.errors import InputError
from textcnn_labelling.answers import Answers, Label, checked_name
from textcnn_labelling.journal import Change, Journal


class Book:
    def __init__(self, path: Path) -> None:
        self._journal, self._lock = Journal(path), threading.RLock()
        self._standing: list[tuple[int, Change]] = []  # those not undone, each with its line
        self._lines, self._next_label = 1, 0
        self._known_keys, self._known_names = set[str](), set[str]()
        self.on_change: Callable[[], None] = lambda: None
        try:
            for change in self._journal.stored:
                self._note(change)
        except (AttributeError, IndexError, TypeError, ValueError) as error:
            raise self._journal.damaged_at(self._lines) from error
        self.answers = self._replayed(self._standing)

    @property
    def last_change(self) -> int | None:
        """The one that can be undone. What the command's files brought in cannot."""
        line, change = self._standing[-1] if self._standing else (None, {})
        return None if change.get("imported") else line

    def bring_in(
        self, names: Mapping[str, str], given: Mapping[str, Sequence[str]], *, several: bool
    ) -> None:
        """Add the labels and the answers that the journal has never had."""
        given = {key: row for key, row in given.items() if key not in self._known_keys}
        wanted = {name: names[name] for name in names if loose_name(name) not in self._known_names}
        wanted = dict.fromkeys((name for row in given.values() for name in row), "") | wanted
        numbers, labels = self._numbered(wanted)
        answers = {key: [numbers[name] for name in row] for key, row in given.items()}
        if labels or answers:
            change = {"imported": True, "labels": labels, "answers": answers}
            self._make(change | {"several": several or self.answers.several})

    def answer(
        self, keys: Sequence[str], labels: Sequence[int], *, names: Sequence[str], is_blind: bool
    ) -> None:
        """`names` are further labels, which are made if they are new."""
        with self._lock:
            numbers, new = self._numbered(dict.fromkeys(map(checked_name, names), ""))
            answers = {key: [*labels, *numbers.values()] for key in keys}
            self._make({"labels": new, "answers": answers, "blind": is_blind})

    def skip(self, key: str) -> None:
        self._make({"skip": key})

    def describe(self, number: int, label: Label) -> None:
        with self._lock:
            is_renamed = self.answers.require(number).name != label.name
            name = checked_name(label.name) if is_renamed else label.name
            self._make({"labels": {str(number): [name, label.description]}})

    def remove(self, label: int, *, into: int | None) -> None:
        self._make({"remove": label, "into": into})

    def allow_several(self, several: bool) -> None:
        self._make({"several": several})

    def undo(self, change: int) -> list[str]:
        """Return the keys of the texts that it was about."""
        with self._lock:
            if change != self.last_change:
                raise InputError("something was changed since, perhaps in another tab. Try again.")
            _, undone = self._standing[-1]
            self._save({"undo": change}, self._replayed(self._standing[:-1]))
        return [undone["skip"]] if "skip" in undone else list(undone.get("answers", ()))

    def _numbered(self, descriptions: Mapping[str, str]) -> tuple[dict[str, int], Change]:
        """Return each name's number, and the labels that are new."""
        known = {loose_name(each.name): at for at, each in self.answers.labels.items()}
        new: Change = {}
        for name, description in descriptions.items():
            if loose_name(name) not in known:
                known[loose_name(name)] = number = self._next_label + len(new)
                new[str(number)] = [name, description]
        return {name: known[loose_name(name)] for name in descriptions}, new

    def _make(self, change: Change) -> None:
        with self._lock:
            changed = self.answers.copy()
            changed.apply(change)
            self._save(change, changed)

    def _save(self, change: Change, changed: Answers) -> None:
        self._journal.append(change)
        self._note(change)
        self.answers = changed
        self.on_change()

    def _note(self, change: Change) -> None:
        self._lines += 1
        if "undo" in change:
            self._standing.pop()
        else:
            self._standing.append((self._lines, change))
        self._known_keys.update(change.get("answers", ()))
        for number, (name, _) in change.get("labels", {}).items():
            self._next_label = max(self._next_label, int(number) + 1)
            self._known_names.add(loose_name(name))

    def _replayed(self, changes: list[tuple[int, Change]]) -> Answers:
        answers = Answers()
        for line, change in changes:
            try:
                answers.apply(change)
            except (AttributeError, InputError, TypeError, ValueError) as error:
                raise self._journal.damaged_at(line) from error
        return answers
