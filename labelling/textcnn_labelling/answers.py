"""The labels, and the answers so far: what a list of changes adds up to."""

from collections import Counter
from dataclasses import dataclass, field, replace

from textcnn.data.labels import loose_name
from textcnn.errors import InputError
from textcnn.formats.labels.cells import read_cell
from textcnn.formats.labels.label_list import LONGEST_NAME, MOST_LABELS
from textcnn.formats.rows.tagged_lines import PREFIX
from textcnn_labelling.journal import Change

Answer = tuple[int, ...]  # labels, by their numbers


@dataclass(frozen=True)
class Label:
    name: str
    description: str = ""


@dataclass
class Answers:
    """Texts go by their keys, and labels by numbers that no rename changes."""

    labels: dict[int, Label] = field(default_factory=dict)
    of_text: dict[str, Answer] = field(default_factory=dict)
    # First answers for rows that chance drew. A correction may follow the model, and would flatter.
    blind: dict[str, Answer] = field(default_factory=dict)
    skipped: dict[str, None] = field(default_factory=dict)  # the earliest first
    several: bool = False  # labels a row

    def copy(self) -> "Answers":
        return Answers(
            dict(self.labels),
            dict(self.of_text),
            dict(self.blind),
            dict(self.skipped),
            self.several,
        )

    @property
    def texts_of_label(self) -> Counter[int]:
        return Counter(label for answer in self.of_text.values() for label in answer)

    def find(self, name: str) -> int | None:
        same = (at for at, each in self.labels.items() if loose_name(each.name) == loose_name(name))
        return next(same, None)

    def apply(self, change: Change) -> None:
        """Raise InputError for a change that cannot be made, and may leave it half made."""
        if "several" in change:
            self._set_several(change["several"])
        for number, (name, description) in change.get("labels", {}).items():
            self._name(int(number), Label(name, description))
        for key, labels in change.get("answers", {}).items():
            self._answer(key, tuple(dict.fromkeys(labels)), is_blind=change.get("blind", False))
        if key := change.get("skip"):
            self.skipped.pop(key, None)
            self.skipped[key] = None
        if "remove" in change:
            self._remove(change["remove"], change.get("into"))

    def require(self, label: int) -> Label:
        if label not in self.labels:
            raise InputError("that label was merged or deleted, perhaps in another tab.")
        return self.labels[label]

    def _set_several(self, several: bool) -> None:
        answers = (*self.of_text.values(), *self.blind.values())
        if not several and any(len(answer) != 1 for answer in answers):
            raise InputError("some rows have several labels, or none. Correct those first.")
        self.several = several

    def _name(self, number: int, label: Label) -> None:
        if self.find(label.name) not in (None, number):
            raise InputError(f'there is a label "{label.name}" already. Merge the two instead.')
        if number not in self.labels and len(self.labels) >= MOST_LABELS:
            raise InputError(f"there are {MOST_LABELS:,} labels, the limit.")
        self.labels[number] = replace(label, description=" ".join(label.description.split()))

    def _answer(self, key: str, answer: Answer, *, is_blind: bool) -> None:
        for label in answer:
            self.require(label)
        if len(answer) != 1 and not self.several:
            raise InputError("a row gets one label here. Allow several under Labels.")
        self.of_text[key] = answer
        self.skipped.pop(key, None)
        if is_blind:
            self.blind[key] = answer

    def _remove(self, label: int, into: int | None) -> None:
        """A row that loses its only label is open again."""
        self.require(label)
        del self.labels[label]
        heirs = () if into is None else (into,)
        for heir in heirs:
            self.require(heir)
        for table in (self.of_text, self.blind):
            for key in [key for key, answer in table.items() if label in answer]:
                others = tuple(each for each in table.pop(key) if each != label)
                if others or heirs:
                    table[key] = tuple(dict.fromkeys(others + heirs))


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
