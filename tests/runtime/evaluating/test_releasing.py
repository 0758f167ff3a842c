"""Comparing a new model with the old one, with labels and without."""

import json

import pytest
from project import PRICES, STRICT, TYPED, cli, refusal, vague_rows, write_jsonl

import textcnn

ROWS = vague_rows(400)
TEXTS = [row["text"] for row in ROWS]
PAIR = ("-m", STRICT, "--against", TYPED)


@pytest.fixture(autouse=True)
def files(here):
    write_jsonl("rows.jsonl", ROWS)
    write_jsonl("texts.jsonl", [{"text": text} for text in [*TEXTS, " "]])


def test_without_labels_it_says_which_answers_change():
    figures = json.loads(cli("evaluate", "texts.jsonl", *PAIR, "--json").stdout)
    old, new = (textcnn.load(path).predict(TEXTS) for path in (TYPED, STRICT))
    assert (figures["rows"], figures["changed_rows"]) == (400, (old != new).sum())
    assert sum(change["rows"] for change in figures["changes"]) == figures["changed_rows"] > 0
    for change in figures["changes"]:
        at = int(change["examples"][0]["place"].split()[-1]) - 1
        assert (TEXTS[at], old[at]) == (change["examples"][0]["text"], change["old"])
        assert new[at] == change["new"]
    assert "→ login" in cli("evaluate", "texts.jsonl", *PAIR, "-o", "changes.html").stdout


def test_a_model_does_not_differ_from_itself_and_labels_are_needed_without_an_old_one():
    cli("evaluate", "texts.jsonl", "-m", PRICES, "--against", PRICES, "--require", "changed<=0")
    assert 'no column "label"' in refusal("evaluate", "texts.jsonl", "-m", STRICT)
    said = refusal(
        "evaluate", "texts.jsonl", *PAIR, "--require", "accuracy>=old", "--require", "changed<1%"
    )
    assert "it needs rows with labels" in said
    assert "changed<1%: it is 0." in said


def test_a_requirement_may_be_relative_to_the_old_model():
    figures = json.loads(cli("evaluate", "rows.jsonl", *PAIR, "--json").stdout)
    gain = round(figures["accuracy"] - figures["against"]["accuracy"], 6)
    met = [f"accuracy >= old {100 * gain:+.4f}%", "login.recall>old"]
    cli("evaluate", "rows.jsonl", *PAIR, *(f"--require={each}" for each in met))
    assert ", and was 0." in refusal(
        "evaluate", "rows.jsonl", *PAIR, "--require", f"accuracy>old{gain:+}"
    )


@pytest.mark.parametrize(
    ("flags", "condition", "message"),
    [(PAIR[:2], "accuracy>=old", "--against"), (PAIR, "accuracy>=old-1", "old-1%")],
)
def test_a_relative_requirement_that_cannot_be_meant_is_refused(flags, condition, message):
    assert message in cli("evaluate", "rows.jsonl", *flags, "--require", condition, status=2).stderr
