"""The labels and the answers so far, and a change to them."""

from dataclasses import dataclass, field, replace
from typing import Self

from textcnn.data.labels import loose_name
from textcnn.errors import InputError
from textcnn.formats.labels.cells import read_cell
from textcnn.formats.labels.label_list import LONGEST_NAME, MOST_LABELS
from textcnn.formats.rows.tagged_lines import PREFIX
from textcnn.model_file.records import record_from
from textcnn.storage.journal import Line

Answer = tuple[int, ...]  # labels, by their numbers


@dataclass(frozen=True)
class Label:
    name: str
    description: str = ""


@dataclass(frozen=True)
class Entry:
    """What is known of one text."""

    labels: Answer | None = None
    is_given: bool = False  # by the input
    chat_model: str | None = None  # that gave the answer, or was asked in vain
    measures: bool = False  # chance drew it, and a person answered without a suggestion
    drawn_rows: int = 0  # that are in the random sample of --ask
    skipped: int = 0  # the higher, the later

    def answered(self, labels: Answer | None, chat_model: str | None = None) -> Self:
        return replace(self, labels=labels, is_given=False, chat_model=chat_model, skipped=0)


BLANK = Entry()


@dataclass(frozen=True)
class Change:
    """New values for some of the labels and the entries. None removes a label."""

    labels: dict[int, Label | None] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    several: bool | None = None

    def to_json(self) -> Line:
        labels = {at: it and [it.name, it.description] for at, it in self.labels.items()}
        entries = {
            key: {
                name: value for name, value in vars(entry).items() if value != getattr(BLANK, name)
            }
            for key, entry in self.entries.items()
        }
        stored = {"several": self.several, "labels": labels or None, "texts": entries or None}
        return {name: value for name, value in stored.items() if value is not None}

    @classmethod
    def from_json(cls, line: Line) -> Self:
        if unknown := line.keys() - {"several", "labels", "texts"}:
            raise ValueError(unknown)
        return cls(
            {int(at): it and Label(*map(str, it)) for at, it in line.get("labels", {}).items()},
            {key: record_from(Entry, it, key) for key, it in line.get("texts", {}).items()},
            line.get("several"),
        )


@dataclass
class Answers:
    """Texts go by their keys, and labels by numbers that no rename changes."""

    labels: dict[int, Label] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)  # the latest last
    several: bool = False  # labels a row

    def __getitem__(self, key: str) -> Entry:
        return self.entries.get(key, BLANK)

    def copy(self) -> "Answers":
        return Answers(dict(self.labels), dict(self.entries), self.several)

    def find(self, name: str) -> int | None:
        same = (at for at, each in self.labels.items() if loose_name(each.name) == loose_name(name))
        return next(same, None)

    def require(self, label: int) -> Label:
        if label not in self.labels:
            raise InputError("that label was merged or deleted, perhaps in another tab.")
        return self.labels[label]

    def names(self, answer: Answer) -> list[str]:
        return [self.labels[label].name for label in answer if label in self.labels]

    def keys_with(self, label: int) -> list[str]:
        return [key for key, entry in self.entries.items() if label in (entry.labels or ())]

    def before(self, change: Change) -> Change:
        """Return the present values of all that a change sets. That would undo it."""
        return Change(
            {at: self.labels.get(at) for at in change.labels},
            {key: self[key] for key in change.entries},
            None if change.several is None else self.several,
        )

    def apply(self, change: Change) -> None:
        """Raise InputError for a change that cannot be made, and may leave it half made."""
        self.several = self.several if change.several is None else change.several
        for number, label in change.labels.items():
            self._set_label(number, label)
        for key, entry in change.entries.items():
            self.entries.pop(key, None)
            if entry != BLANK:
                self.entries[key] = entry
        reaches_all = change.several is False or None in change.labels.values()
        for entry in (self.entries if reaches_all else change.entries).values():
            self._check(entry.labels)

    def _set_label(self, number: int, label: Label | None) -> None:
        if label is None:
            self.labels.pop(number, None)
        elif self.find(label.name) not in (None, number):
            raise InputError(f'there is a label "{label.name}" already. Merge the two instead.')
        elif number not in self.labels and len(self.labels) >= MOST_LABELS:
            raise InputError(f"there are {MOST_LABELS:,} labels, the limit.")
        else:
            self.labels[number] = label

    def _check(self, answer: Answer | None) -> None:
        for label in answer or ():
            self.require(label)
        if answer is not None and len(answer) != 1 and not self.several:
            raise InputError("some rows would have several labels, or none, where a row gets one.")

    def removal(self, label: int, into: int | None) -> Change:
        """A row that loses its only label is open again."""
        heirs, entries = () if into is None else (into,), {}
        for each in (label, *heirs):
            self.require(each)
        for key in self.keys_with(label):
            others = (each for each in self[key].labels or () if each != label)
            left = tuple(dict.fromkeys((*others, *heirs)))
            entries[key] = replace(
                self[key], labels=left or None, measures=self[key].measures and bool(left)
            )
        return Change({label: None}, entries)


def checked_name(typed: str) -> str:
    """Return the name as `train` will read it back."""
    name = " ".join(typed.split())
    try:
        read = read_cell(name, separator=None, bare_lists=True)
    except ValueError:
        read = None
    if not isinstance(read, str) or len(read) > LONGEST_NAME or PREFIX in name:
        raise InputError(
            f"a label needs a name of 1 to {LONGEST_NAME} characters, which is neither a list in "
            "brackets nor a spreadsheet's error."
        )
    return read
