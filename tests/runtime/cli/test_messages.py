"""What every command says, and never says."""

import pytest
from project import TICKETS, cli, ticket_rows, write_jsonl

SECRET = "hush-hush"


@pytest.mark.parametrize(
    "command",
    [["predict", "a"], ["score", "a.jsonl"], ["evaluate", "a.jsonl"], ["explain", "a"], ["info"]],
)
def test_the_default_model_is_named(here, command):
    write_jsonl("a.jsonl", ticket_rows(20))
    assert "using the shipped sentiment model" in cli(*command).stderr
    assert "shipped" not in cli(*command, "-m", TICKETS).stderr


def test_rows_that_share_no_label_with_the_model_point_to_the_flag(here):
    said = cli("evaluate", write_jsonl("a.jsonl", ticket_rows(20))).stderr
    assert "Give the right model with -m" in said
    assert "--quality best" not in said


@pytest.mark.parametrize("url", [f"ftp://me:{SECRET}@host/a", f"ftp://host/a?token={SECRET}"])
@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["info", "{}"], 2),
        (["{}"], 2),
        (["score", "a.jsonl", "--workers={}"], 2),
        (["score", " {}"], 1),
        (["recipe", "{}"], 1),
        (["score", "a.jsonl", "--text-column", "{}"], 1),
    ],
)
def test_a_links_secrets_are_hidden_wherever_it_is_given(here, url, command, status):
    write_jsonl("a.jsonl", ticket_rows(2))
    said = cli(*(part.format(url) for part in command), status=status).stderr
    assert "host/a" in said
    assert SECRET not in said
