import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from project import (
    COMMAND,
    HOSTILE,
    TAGS,
    TICKETS,
    altered,
    cli,
    python,
    refusal,
    tag_rows,
    ticket_rows,
    write_csv,
    write_jsonl,
)

from textcnn.cli.main import COMMANDS
from textcnn.reports.terminal import aligned


def test_predict_prints_a_line_a_text():
    lines = cli(
        "predict", "-m", TICKETS, stdin="charged twice\n\ncannot sign in\r\n"
    ).stdout.splitlines()
    assert [line.split("\t")[0] for line in lines[::2]] == ["billing", "login"]
    assert len(cli("predict", "-m", TICKETS, "a", "--top-k", 2).stdout.split("\t")) == 4
    assert cli("predict", "-m", TICKETS, "zzz", "--min-score", 0.99).stdout.startswith("(no label)")


def test_predict_json_has_the_four_keys(tickets):
    answer = json.loads(cli("predict", "-m", TICKETS, "charged twice", "--json").stdout)
    expected = tickets.classify("charged twice")
    assert answer == {
        "label": "billing",
        "labels": ["billing"],
        "score": expected.score,
        "scores": expected.scores,
    }


def test_info_describes_the_model():
    assert "billing, delivery, login" in cli("info", "-m", TICKETS).stdout
    assert json.loads(cli("info", "--json").stdout)["labels"] == ["negative", "positive"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(name):
    assert f"textcnn {name}" in cli(name, "--help").stdout.partition("Example")[2]


def test_help_never_imports_torch():
    for arguments in (["--help"], ["train", "--help"]):
        assert "torch" not in python("-X", "importtime", "-m", "textcnn", *arguments).stderr


def test_a_missing_extra_is_named(here):
    write_csv("t.csv", ticket_rows(20))
    script = (
        "import sys; sys.modules['torch'] = None; from textcnn.cli.main import main; "
        "main(['train', 't.csv', '-o', 't.textcnn'])"
    )
    done = subprocess.run(
        [Path(COMMAND).with_name("python"), "-c", script], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert 'pip install ".[train]"' in done.stderr


def test_wrong_usage_exits_with_2():
    cli("predict", "--min-score", 7, status=2)
    cli("explain", "a", "-o", "page.pdf", status=2)


@pytest.fixture
def labelled(here):
    rows = [
        ("charged twice", "billing", "web"),
        ("I want a refund", "Billing", "web"),
        ("cannot sign in", "login", "mail"),
        ("forgot my password", "billing", "mail"),
        ("the parcel is late", "sales", "mail"),
        ("no label", "", "mail"),
    ]
    return write_csv(
        "t.csv", [dict(zip(("text", "label", "channel"), row, strict=True)) for row in rows]
    )


def test_evaluate_counts_unknown_labels_as_wrong(labelled):
    figures = json.loads(
        cli("evaluate", labelled, "-m", TICKETS, "--by", "Channel", "--json").stdout
    )
    assert (figures["rows"], figures["accuracy"], figures["skipped_rows"]) == (5, 0.6, 1)
    assert figures["unknown_labels"] == {"sales": 1}
    expected = {"precision": 1, "recall": 2 / 3, "f1": 0.8, "support": 3}
    assert {key: figures["per_label"]["billing"][key] for key in expected} == pytest.approx(
        expected
    )
    assert {name: each["accuracy"] for name, each in figures["by"].items()} == {
        "web": 1,
        "mail": 1 / 3,
    }
    assert "does not know" in cli("evaluate", labelled, "-m", TICKETS).stdout


def test_evaluate_against_an_older_model(labelled):
    Path("old.textcnn").write_bytes(altered(TICKETS, labels=["login", "delivery", "billing"]))
    old = json.loads(
        cli("evaluate", labelled, "-m", TICKETS, "--against", "old.textcnn", "--json").stdout
    )["against"]
    assert (old["accuracy"], old["gained"], old["lost"]) == (0.2, 3, 1)
    assert old["per_label"]["billing"] == {"gained": 2, "lost": 1}


def test_evaluate_several_labels_a_row(here):
    write_jsonl("t.jsonl", tag_rows(30, seed=4))
    assert (
        json.loads(cli("evaluate", "t.jsonl", "-m", TAGS, "--json", "-o", "r.html").stdout)[
            "macro_f1"
        ]
        == 1
    )
    assert "t.jsonl, line 1: 0 labels" in refusal("evaluate", "t.jsonl", "-m", TICKETS)


def test_explain_json_adds_up_and_the_text_reads_without_colour():
    why = json.loads(
        cli("explain", "hi, charged twice", "-m", TICKETS, "--label", "login", "--json").stdout
    )
    assert why["bias"] + sum(span["contribution"] for span in why["spans"]) == pytest.approx(
        why["logit"]
    )
    lines = cli("explain", "hi, charged twice", "-m", TICKETS).stdout.splitlines()
    assert lines[0].startswith("billing: score")
    assert any(line.startswith("for") and "charged" in line for line in lines)


def test_filters_list_phrases_that_belong_to_the_label_they_push(here, tickets):
    found = json.loads(
        cli(
            "filters", write_csv("t.csv", ticket_rows(60)), "-m", TICKETS, "--top", 4, "--json"
        ).stdout
    )
    assert len(found) == 4
    assert all(each["phrases"] for each in found)
    assert [each["influence"] for each in found] == sorted(
        (each["influence"] for each in found), reverse=True
    )
    assert [tickets.classify(" ".join(each["phrases"])).label for each in found] == [
        each["label"] for each in found
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", "a", "--top-k", "3"],
        ["explain", HOSTILE[2]],
        ["info"],
        ["score", "t.csv"],
        ["evaluate", "t.csv"],
        ["filters", "t.csv"],
        ["score", "t.csv", "--keep", "x"],
    ],
    ids=" ".join,
)
def test_a_terminal_escape_stays_text(here, arguments):
    Path("m.textcnn").write_bytes(altered(TICKETS, labels=HOSTILE[:3]))
    write_csv("t.csv", [{"text": HOSTILE[2], "label": HOSTILE[2]}])
    reading, writing = pty.openpty()
    done = subprocess.run(
        [COMMAND, *arguments, "-m", "m.textcnn"],
        stdout=writing,
        stderr=writing,
        env=os.environ | {"NO_COLOR": "1"},
    )
    shown = os.read(reading, 1 << 16)
    assert done.returncode == (1 if "--keep" in arguments else 0), shown  # no label is "x"
    assert b"\\x1b" in shown
    assert b"\x1b]" not in shown
    assert b"\x1b[31m" not in shown


def test_columns_line_up_under_wide_characters():
    lines = aligned([["好评", 1], ["e\u0301", 22], ["label", 333]]).splitlines()
    assert lines == ["好评     1", "e\u0301       22", "label  333"]
