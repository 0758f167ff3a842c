"""The answers and their journal."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import ROOT

from textcnn.errors import InputError
from textcnn_labelling.answers import Label
from textcnn_labelling.book import Book

KEYS, NAMES, NUMBERS = (
    st.sampled_from("abcd"),
    st.sampled_from(["x", "X", "y", "z"]),
    st.integers(0, 3),
)
CHANGES = st.one_of(
    st.builds(
        lambda keys, names, blind: lambda book: book.answer(keys, [], names=names, is_blind=blind),
        st.lists(KEYS, max_size=3),
        st.lists(NAMES, max_size=2),
        st.booleans(),
    ),
    st.builds(lambda key: lambda book: book.skip(key), KEYS),
    st.builds(lambda at, name: lambda book: book.describe(at, Label(name, "more")), NUMBERS, NAMES),
    st.builds(lambda at, to: lambda book: book.remove(at, into=to), NUMBERS, st.none() | NUMBERS),
    st.builds(lambda several: lambda book: book.allow_several(several), st.booleans()),
)


def named(book):
    labels = book.answers.labels
    return {key: [labels[at].name for at in row] for key, row in book.answers.of_text.items()}


def give(book, key, *names):
    book.answer([key], [], names=names, is_blind=False)


@given(steps=st.lists(st.tuples(CHANGES, st.booleans()), max_size=12))
def test_a_change_is_made_whole_or_not_at_all_is_saved_and_can_be_undone(tmp_path_factory, steps):
    book = Book(path := tmp_path_factory.mktemp("book") / "answers.jsonl")
    for make, is_undone in steps:
        before = book.answers
        try:
            make(book)
        except InputError:
            assert book.answers is before
            continue
        if is_undone:
            book.undo(book.last_change)
            assert book.answers == before
        assert all(len(row) == 1 or book.answers.several for row in named(book).values())
    assert Book(path).answers == book.answers


def test_a_line_that_a_kill_cut_short_is_dropped(tmp_path):
    give(Book(path := tmp_path / "answers.jsonl"), "a", "x")
    path.write_bytes(path.read_bytes() + b'{"answers": {"b": [0')
    give(Book(path), "c", "y")
    assert named(Book(path)) == {"a": ["x"], "c": ["y"]}


def test_an_answer_that_the_disk_refuses_is_not_taken_and_spoils_nothing(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(28, "No space left on device")

    give(book := Book(path := tmp_path / "answers.jsonl"), "a", "x")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        with pytest.raises(OSError, match="No space"):
            give(book, "b", "a long new name")
    give(book, "c", "x")
    assert named(book) == named(Book(path)) == {"a": ["x"], "c": ["x"]}


@pytest.mark.parametrize("line", ["nonsense", '{"answers": {"b": [7]}}', '{"labels": 3}'])
def test_a_damaged_line_is_named(tmp_path, line):
    give(Book(path := tmp_path / "answers.jsonl"), "a", "x")
    path.write_text(f"{path.read_text()}{line}\n")
    with pytest.raises(InputError, match="line 3: is damaged"):
        Book(path)


def test_what_the_files_bring_never_overrules_the_person(tmp_path):
    book = Book(tmp_path / "answers.jsonl")
    book.bring_in({"x": "", "y": ""}, {"a": ["x"]}, several=False)
    assert book.last_change is None
    give(book, "a", "z")
    book.remove(book.answers.find("y"), into=None)
    book.bring_in({"x": "", "y": ""}, {"a": ["x"], "b": ["x"]}, several=False)
    assert (named(book), book.answers.find("y")) == ({"a": ["z"], "b": ["x"]}, None)


def test_a_correction_does_not_change_what_measures(tmp_path):
    book = Book(tmp_path / "answers.jsonl")
    book.answer(["a"], [], names=["x"], is_blind=True)
    give(book, "a", "y")
    assert book.answers.blind == {"a": (book.answers.find("x"),)}


@pytest.mark.parametrize("name", ["", " ", "[a, b]", "#N/A", "__label__x", "x" * 101])
def test_a_name_that_train_would_misread_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="needs a name"):
        give(Book(tmp_path / "answers.jsonl"), "a", name)


def test_the_saved_labelling_of_the_third_release_opens(tmp_path):
    book = Book(shutil.copyfile(ROOT / "tests/format_3/answers.jsonl", tmp_path / "answers.jsonl"))
    assert named(book) == {"a": ["payments"], "b": ["login", "payments"], "d": []}
    assert (list(book.answers.skipped), list(book.answers.blind)) == (["e"], ["b"])
