"""An output never costs an input, a link or a file's permissions."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from project import COMMAND, TICKETS, cli, read_jsonl, refusal, ticket_rows, write_jsonl
from reading import saved


@pytest.fixture(autouse=True)
def files(here):
    Path("in").mkdir()
    write_jsonl("in/a.jsonl", ticket_rows(3))
    shutil.copy(TICKETS, "m.textcnn")
    for name in ("link.html", "link.jsonl"):
        Path(name).symlink_to("m.textcnn")
    os.link("in/a.jsonl", "twin.jsonl")


@pytest.mark.parametrize(
    "arguments",
    [
        ["score", "in", "--rejects", "m.textcnn"],
        ["score", "in", "-o", "link.jsonl"],
        ["score", "in", "-o", "twin.jsonl"],
        ["score", "in", "-o", "in/a.jsonl"],
        ["score", "in", "-o", "in/"],
        ["score", "in", "--rejects", "in/a.jsonl"],
        ["score", "in", "-o", "o.jsonl", "--rejects", "./o.jsonl"],
        ["evaluate", "in", "--rejects", "in/a.jsonl"],
        ["evaluate", "in", "-o", "link.html"],
        ["explain", "a text", "-o", "link.html"],
    ],
    ids=" ".join,
)
def test_no_output_is_ever_an_input(arguments):
    assert "is also an input or another output" in refusal(*arguments, "-m", "m.textcnn", "--force")
    assert Path("m.textcnn").read_bytes() == TICKETS.read_bytes()
    assert read_jsonl("in/a.jsonl") == ticket_rows(3)


@pytest.mark.parametrize(
    ("command", "name"), [("score", "o.csv"), ("score", "o.xlsx"), ("evaluate", "o.html")]
)
def test_an_output_goes_through_a_link_and_keeps_the_permissions(command, name):
    private = Path(saved("elsewhere/private", "old"))
    private.chmod(0o600)
    Path(name).symlink_to(private)
    cli(command, "in", "-o", name, "--force")
    assert Path(name).is_symlink()
    assert (private.stat().st_size > 100, private.stat().st_mode & 0o777) == (True, 0o600)
    assert list(private.parent.iterdir()) == [private]


def test_a_link_to_standard_output_gets_the_rows():
    Path("out.csv").symlink_to("/dev/stdout")
    command = [COMMAND, "score", "in", "-o", "out.csv", "--force"]
    with open("caught", "w") as caught:
        subprocess.run(command, stdout=caught, check=True)
    piped = subprocess.check_output(command, text=True)
    assert piped.startswith("id,text,label,predicted_label")
    assert Path("caught").read_text() == piped
    assert Path("out.csv").is_symlink()


def test_standard_output_may_not_be_appended_to_the_input():
    with open("in/a.jsonl", "a") as output:
        assert subprocess.run([COMMAND, "score", "in"], stdout=output).returncode == 1
    assert read_jsonl("in/a.jsonl") == ticket_rows(3)


@pytest.mark.parametrize("output", ["in/out.jsonl", "in/out.txt", "in/out.xlsx", "in/scored/"])
def test_an_output_inside_the_input_folder_is_the_same_on_every_run(output):
    saved("in/b.jsonl", json.dumps({"text": "more"}) + "\nbroken\n")
    runs = []
    for _ in range(3):
        said = cli("score", "in", "-o", output, "--rejects", "in/bad.jsonl", "--force").stderr
        runs.append((said, {path: path.read_bytes() for path in Path("in").rglob("*.*")}))
    assert runs[0] == runs[1] == runs[2]
