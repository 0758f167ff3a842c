"""Reading the saved labelling of format 1, whose lines are commands and not new values."""

from dataclasses import replace

from textcnn.errors import InputError
from textcnn.storage.journal import Journal, Line
from textcnn_labelling.answers import Answers, Change, Entry, Label


def changes_of(journal: Journal) -> list[Change]:
    standing, answers, changes = list[tuple[int, Line]](), Answers(), []
    for number, line in enumerate(journal.stored, 2):
        standing[-1:] = [] if "undo" in line else [*standing[-1:], (number, line)]
    for number, line in standing:
        try:
            changes.append(_change_of(line, number, answers))
            answers.apply(changes[-1])
        except (AttributeError, InputError, TypeError, ValueError) as error:
            raise journal.damaged_at(number) from error
    return changes


def _change_of(line: Line, number: int, answers: Answers) -> Change:
    if "remove" in line:
        return answers.removal(line["remove"], line.get("into"))
    if key := line.get("skip"):
        return Change(entries={key: replace(answers[key], skipped=number)})
    labels = line.get("labels", {})
    entries = {
        key: Entry(
            tuple(dict.fromkeys(answer)),
            is_given=bool(line.get("imported")),
            measures=bool(line.get("blind")) or answers[key].measures,
        )
        for key, answer in line.get("answers", {}).items()
    }
    return Change({int(at): Label(*labels[at]) for at in labels}, entries, line.get("several"))
