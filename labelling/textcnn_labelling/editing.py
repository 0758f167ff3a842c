"""A person's changes. Each names what the person saw, and is refused if that is no longer so."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from textcnn.data.labels import NONE_OF_THESE, listed
from textcnn.errors import InputError
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.answers import Answer, Answers, Change, Label, checked_name
from textcnn_labelling.old_model import OldModel
from textcnn_labelling.pile import Pile


@dataclass(frozen=True)
class Done:
    change: int
    said: str


class Editor:
    def __init__(self, log: AnswerLog, pile: Pile, old_model: OldModel | None) -> None:
        self._log, self._pile, self._old_model = log, pile, old_model

    def answer(
        self,
        seen: Mapping[str, Answer | None],
        labels: Sequence[int],
        *,
        names: Sequence[str] = (),
        measures: bool = False,
    ) -> Done:
        """`names` are further labels, which are made if they are new."""
        with self._log.lock:
            answers = self._check_rows(seen)
            numbers, new = self._log.numbered(dict.fromkeys(map(checked_name, names), ""))
            answer = tuple(dict.fromkeys([*labels, *numbers.values()]))
            entries = {
                key: replace(
                    answers[key].answered(answer), measures=answers[key].measures or measures
                )
                for key in seen
            }
            number = self._log.make(Change(new.labels, entries))
            given = _quoted(self._log.answers.names(answer)) + ", which is new" * bool(new.labels)
            return Done(number, f"Gave {self._rows(seen)} {given}")

    def skip(self, key: str) -> Done:
        with self._log.lock:
            entry = replace(self._log.answers[key], skipped=len(self._log) + 2)
            return Done(
                self._log.make(Change(entries={key: entry})), f"Skipped {self._rows([key])}"
            )

    def describe(self, number: int, label: Label, *, seen: Label) -> Done:
        with self._log.lock:
            if (present := self._log.answers.require(number)) != seen:
                now = present.name + f": {present.description}" * bool(present.description)
                raise InputError(f'that label was changed meanwhile, and is now "{now}".')
            name, said = seen.name, f'Described "{seen.name}"'
            if label.name != seen.name:
                self._check_own(number)
                name = checked_name(label.name)
                said = f'Renamed "{seen.name}" to "{name}"'
            described = Label(name, " ".join(label.description.split()))
            return Done(self._log.make(Change({number: described})), said)

    def remove(self, number: int, *, into: int | None, seen_name: str, seen_rows: int) -> Done:
        with self._log.lock:
            answers = self._log.answers
            name, rows = answers.require(number).name, self._pile.rows_of_labels(answers)[number]
            if (name, rows) != (seen_name, seen_rows):
                raise InputError(f'that label is now "{name}", with {_counted(rows)}. Look again.')
            self._check_own(number)
            said = f'Deleted "{name}", and reopened its {_counted(rows)}'
            if into is not None:
                heir = answers.require(into).name
                said = f'Merged "{name}", with its {_counted(rows)}, into "{heir}"'
            return Done(self._log.make(answers.removal(number, into)), said)

    def allow_several(self, several: bool) -> Done:
        """With one label a row, "none of these" is a label."""
        if self._old_model:
            raise InputError(f"{self._old_model.name} settles how many labels a row has.")
        with self._log.lock:
            if several:
                return Done(self._log.make(Change(several=True)), "Allowed several labels a row")
            answers = self._log.answers
            sizes = {
                key: len(it.labels) for key, it in answers.entries.items() if it.labels is not None
            }
            if many := [key for key in sizes if sizes[key] > 1]:
                raise InputError(f"{self._rows(many)}: several labels. Correct those first.")
            none = [key for key in sizes if not sizes[key]]
            numbers, new = self._log.numbered({NONE_OF_THESE: ""} if none else {})
            entries = {key: replace(answers[key], labels=(numbers[NONE_OF_THESE],)) for key in none}
            said = (
                "Allowed only one label a row"
                + f', and gave {self._rows(none)} "{NONE_OF_THESE}"' * bool(none)
            )
            return Done(self._log.make(Change(new.labels, entries, several=False)), said)

    def _check_rows(self, seen: Mapping[str, Answer | None]) -> Answers:
        answers = self._log.answers
        if not seen:
            raise InputError("no row is ticked.")
        if changed := [key for key in seen if answers[key].labels != seen[key]]:
            now = answers[changed[0]].labels
            state = "open again" if now is None else f"now {_quoted(answers.names(now))}"
            first = "" if len(changed) == 1 else "the first is "
            raise InputError(f"{self._rows(changed)} changed meanwhile: {first}{state}.")
        return answers

    def _check_own(self, label: int) -> None:
        if self._old_model and self._old_model.has(self._log.answers.require(label).name):
            raise InputError(
                f"{self._old_model.name} teaches the next model this label, so it must stay."
            )

    def _rows(self, keys: Collection[str]) -> str:
        """Count them, and quote the text if there is just one."""
        pile = self._pile
        rows = _counted(sum(pile.rows_of[key] for key in keys if key in pile.rows_of))
        if len(keys) != 1 or (place := pile.place_of.get(next(iter(keys)))) is None:
            return rows
        words = " ".join(pile.texts[place][:200].split())
        return f"{rows} (“{words[:40]}{'…' * (len(words) > 40)}”)"


def _counted(rows: int) -> str:
    return f"{rows:,} row" + "s" * (rows != 1)


def _quoted(names: list[str]) -> str:
    return listed(names) or "no label"
