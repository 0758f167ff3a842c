"""The answers and their journal."""

import os
import random
import shutil

import pytest
from project import ROOT, read_jsonl, write_jsonl

from textcnn.errors import InputError
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.answers import Label
from textcnn_labelling.editing import Editor
from textcnn_labelling.labelled_file import labelled_file
from textcnn_labelling.pile import Pile, read_pile

NAMES = ["x", "X", "y", "z"]


def named(log):
    entries = log.answers.entries.items()
    return {key: log.answers.names(it.labels) for key, it in entries if it.labels is not None}


def editor_of(log):
    return Editor(log, Pile([], [], ()), None)


def give(log, key, *names, **options):
    return editor_of(log).answer({key: log.answers[key].labels}, [], names=names, **options)


class Client:
    """A tab, which looks at the answers only now and then."""

    def __init__(self, log):
        self.seen, self.undo, self.redo = log.answers, [], []


class TwoClients:
    """`expected` is kept without the product's help: each text's label numbers."""

    def __init__(self, folder, chance):
        rows = [{"text": text} for text in "abcdab"]
        inputs = find_inputs([str(write_jsonl(folder / "pile.jsonl", rows))], ReadOptions())
        self.pile, self.folder = read_pile(inputs, ReadOptions(), ReadingLog()), folder
        self.chance, self.expected, self.refusals = chance, dict.fromkeys(self.pile.keys), 0
        self.restart()
        self.clients = [Client(self.log), Client(self.log)]

    def restart(self, _=None):
        self.log = AnswerLog(self.folder / "answers.jsonl")
        self.editor = Editor(self.log, self.pile, None)

    def look(self, client):
        client.seen = self.log.answers

    def note(self, client, done, changed):
        client.undo.append((done.change, {key: self.expected[key] for key in changed}, changed))
        self.expected |= changed
        self.look(client)

    def answer(self, client):
        keys = self.chance.sample(self.pile.keys, self.chance.randint(1, 3))
        labels = self.chance.sample(
            list(client.seen.labels), min(len(client.seen.labels), self.chance.randint(0, 2))
        )
        names = self.chance.sample(NAMES, not labels)
        seen = {key: client.seen[key].labels for key in keys}
        done = self.editor.answer(seen, labels, names=names)
        assert all(self.expected[key] == seen[key] for key in keys)
        self.note(client, done, dict.fromkeys(keys, (*labels, *map(self.log.answers.find, names))))

    def rename(self, client):
        for number, seen in list(client.seen.labels.items())[:1]:
            is_current = self.log.answers.labels.get(number) == seen
            done = self.editor.describe(number, Label(self.chance.choice(NAMES)), seen=seen)
            assert is_current
            self.note(client, done, {})

    def merge(self, client):
        if len(client.seen.labels) < 2:
            return
        gone, heir = self.chance.sample(list(client.seen.labels), 2)
        name, rows = client.seen.labels[gone].name, self.pile.rows_of_labels(client.seen)[gone]
        done = self.editor.remove(gone, into=heir, seen_name=name, seen_rows=rows)
        moved = {key: it for key, it in self.expected.items() if gone in (it or ())}
        self.note(
            client,
            done,
            {
                key: tuple(dict.fromkeys([*(at for at in it if at != gone), heir]))
                for key, it in moved.items()
            },
        )

    def allow_several(self, client):
        self.note(client, self.editor.allow_several(not client.seen.several), {})

    def undo(self, client):
        self.take_back(client, client.undo, client.redo)

    def redo(self, client):
        self.take_back(client, client.redo, client.undo)

    def take_back(self, client, steps, opposite):
        if steps:
            change, before, after = steps.pop()
            opposite.append((self.log.undo(change)[0], after, before))
            assert after.items() <= self.expected.items()
            self.expected |= before
            self.look(client)

    def act(self):
        others = [self.look, self.rename, self.merge, self.allow_several, self.restart]
        action = self.chance.choice([*[self.answer] * 4, *[self.undo] * 2, self.redo, *others])
        try:
            action(self.chance.choice(self.clients))
        except InputError:
            self.refusals += 1


@pytest.mark.parametrize("seed", range(8))
def test_two_clients_with_stale_views_change_only_what_they_saw(tmp_path, seed):
    run, output = TwoClients(tmp_path, random.Random(seed)), tmp_path / "out.jsonl"
    for _ in range(150):
        run.act()
        assert {key: run.log.answers[key].labels for key in run.expected} == run.expected
    assert 10 < run.refusals < 100
    answers = run.log.answers
    run.restart()
    assert run.log.answers == answers
    output.write_bytes(labelled_file(output, run.pile, answers, suggested={}, parts=run.pile.parts))
    for row in read_jsonl(output):
        labels = run.expected[run.pile.keys[run.pile.texts.index(row["text"])]]
        names = labels and [answers.labels[at].name for at in labels]
        assert row["label"] == (names if answers.several or not names else names[0])


def test_a_line_that_a_kill_cut_short_is_dropped(tmp_path):
    give(AnswerLog(path := tmp_path / "answers.jsonl"), "a", "x")
    path.write_bytes(path.read_bytes() + b'{"texts": {"b": {"labels": [0')
    give(AnswerLog(path), "c", "y")
    assert named(AnswerLog(path)) == {"a": ["x"], "c": ["y"]}


def test_an_answer_that_the_disk_refuses_is_not_taken_and_spoils_nothing(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(28, "No space left on device")

    give(log := AnswerLog(path := tmp_path / "answers.jsonl"), "a", "x")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        with pytest.raises(OSError, match="No space"):
            give(log, "b", "a long new name")
    give(log, "c", "x")
    assert named(log) == named(AnswerLog(path)) == {"a": ["x"], "c": ["x"]}


@pytest.mark.parametrize(
    "line", ["nonsense", '{"texts": {"b": {"labels": [7]}}}', '{"labels": 3}', '{"answers": {}}']
)
def test_a_damaged_line_is_named(tmp_path, line):
    give(AnswerLog(path := tmp_path / "answers.jsonl"), "a", "x")
    path.write_text(f"{path.read_text()}{line}\n")
    with pytest.raises(InputError, match="line 3: is damaged"):
        AnswerLog(path)


def test_what_the_files_bring_never_overrules_the_person(tmp_path):
    log = AnswerLog(tmp_path / "answers.jsonl")
    log.bring_in({"x": "", "y": ""}, {"a": ["x"]}, several=False)
    give(log, "a", "z")
    editor_of(log).remove(log.answers.find("y"), into=None, seen_name="y", seen_rows=0)
    log.bring_in({"x": "", "y": ""}, {"a": ["x"], "b": ["x"]}, several=False)
    assert (named(log), log.answers.find("y")) == ({"a": ["z"], "b": ["x"]}, None)


def test_undoing_an_answer_keeps_its_new_label_if_another_row_has_it(tmp_path):
    first = give(log := AnswerLog(tmp_path / "answers.jsonl"), "a", "x")
    give(log, "b", "x")
    log.undo(first.change)
    assert named(log) == {"b": ["x"]}


@pytest.mark.parametrize("name", ["", " ", "[a, b]", "#N/A", "__label__x", "x" * 101])
def test_a_name_that_train_would_misread_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="needs a name"):
        give(AnswerLog(tmp_path / "answers.jsonl"), "a", name)


@pytest.mark.parametrize("release", ["format_3", "format_4"])
def test_the_saved_labelling_of_each_release_opens(tmp_path, release):
    path = shutil.copyfile(ROOT / "tests" / release / "answers.jsonl", tmp_path / "answers.jsonl")
    for log in (AnswerLog(path), AnswerLog(path)):
        assert named(log) == {"a": ["payments"], "b": ["login", "payments"], "d": []}
        entries = log.answers.entries
        assert [key for key in entries if entries[key].skipped] == ["e"]
        assert [key for key in entries if entries[key].measures] == ["b"]
