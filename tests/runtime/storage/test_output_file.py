"""An output appears only if none is there at that very moment."""

import os
from pathlib import Path

import pytest
from project import TICKETS, cli, read_jsonl, refusal, ticket_rows, write_jsonl
from reading import saved

from textcnn import TextCNNError
from textcnn.formats.file_types import xlsx
from textcnn.scoring import run
from textcnn.storage import output_file
from textcnn.storage.output_file import write_file


def without_hard_links(*_):
    raise PermissionError


@pytest.mark.parametrize("link", [Path.hardlink_to, without_hard_links])
def test_a_name_that_is_taken_keeps_its_file(here, monkeypatch, link):
    monkeypatch.setattr(Path, "hardlink_to", link)
    for _ in range(2):
        write_file(Path("a.csv.gz"), b"first", force=False)
    with pytest.raises(TextCNNError, match=r"kept as a-2\.csv\.gz"):
        write_file(Path("a.csv.gz"), b"second", force=False)
    files = {file.name: file.read_bytes() for file in here.iterdir()}
    assert files == {"a.csv.gz": b"first", "a-2.csv.gz": b"second"}


def test_scored_rows_are_kept_when_their_name_is_taken_meanwhile(here, monkeypatch):
    write_jsonl("in.jsonl", ticket_rows(5))
    real = run.score_chunk
    monkeypatch.setattr(run, "score_chunk", lambda *given: saved("out.jsonl", "x") and real(*given))
    assert "kept as out-2.jsonl" in refusal("score", "in.jsonl", "-o", "out.jsonl", "--workers", 1)
    assert (Path("out.jsonl").read_text(), len(read_jsonl("out-2.jsonl"))) == ("x", 5)
    assert len(os.listdir()) == 3


def test_replacing_is_tried_again_while_a_scanner_holds_the_file(here, monkeypatch):
    failures, real = [PermissionError] * 2, Path.replace

    def held(draft, path):
        if failures:
            raise failures.pop()
        real(draft, path)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(output_file, "_PAUSES_FOR_A_SCANNER", (0, 0, 0))
    write_file(Path(saved("a", "old")), b"new", force=True)
    assert Path("a").read_text() == "new"


def test_a_sheet_that_would_overflow_is_refused_before_it_is_made(here, monkeypatch):
    monkeypatch.setattr(xlsx.Writer, "most_rows", 5000)
    monkeypatch.setattr(run, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    monkeypatch.delattr(xlsx.Writer, "convert")
    write_jsonl("in.jsonl", ticket_rows(5001))
    assert "only 5,000 rows" in refusal("score", "in.jsonl", "-o", "out.xlsx", "--workers", 1)
    assert os.listdir() == ["in.jsonl"]


def test_a_file_system_without_inode_numbers_loses_nothing(here, monkeypatch):
    for name in ("in/a.txt", "in/b/b.txt", "in/c/c.txt"):
        saved(name, "one\ntwo\n")
    real = os.stat

    def without_numbers(*given, **options):
        status = real(*given, **options)
        times = {"st_mtime_ns": status.st_mtime_ns, "st_mtime": status.st_mtime}
        return os.stat_result((status.st_mode, 0, *status[2:]), times)

    monkeypatch.setattr(os, "stat", without_numbers)
    cli("score", "in", "-m", TICKETS, "-o", saved("out.jsonl", "old"), "--force")
    assert len(read_jsonl("out.jsonl")) == 6
