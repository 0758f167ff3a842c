"""--shard, and a --min-score for each model."""

from pathlib import Path

import pytest
from project import PRICES, TICKETS, cli, rated_rows, read_jsonl, refusal, vague_rows, write_jsonl

from textcnn.scoring.outputs import locked


@pytest.fixture
def shards(here):
    Path("in").mkdir()
    for number in range(5):
        write_jsonl(f"in/{number}.jsonl", [{"text": f"fine {number}"}])


@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_jobs_write_each_file_once(shards, jobs):
    for number in range(1, jobs + 1):
        cli("score", "in", "-m", TICKETS, "-o", "in/out/", "--shard", f"{number}/{jobs}")
        assert len(list(Path("in/out").iterdir())) == sum(at % jobs < number for at in range(5))


def test_jobs_do_not_lock_each_other_out(shards):
    Path("out").mkdir()
    arguments = ["score", "in", "-m", TICKETS, "-o", "out/", "--shard"]
    with locked(Path("out/textcnn-1-of-2")):
        cli(*arguments, "2/2")
        assert "another run" in refusal(*arguments, "1/2")


def test_a_job_may_not_write_over_anothers_input(shards):
    arguments = ["score", "in", "-o", "in/1.jsonl", "--shard", "1/2", "--force"]
    assert "also an input" in refusal(*arguments)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["in", "--shard", "0/4"], "Count them from 1"),
        (["in", "--shard", "5/4"], "Count them from 1"),
        (["in", "--shard", "1/4", "--least-sure", "3"], "all the rows"),
        (["in", "--shard", "1/4", "--keep-top", "10%"], "all the rows"),
        (["-", "--shard", "1/4"], "not a pipe"),
        (["in", "--min-score", "other=0.5"], "Choose from sentiment"),
        (["in", "--min-score", "0.5", "--min-score", "0.6"], "twice"),
        (["in", "--min-score", "sentiment=high"], "not a number"),
        (["in", "--min-score", "sentiment=3"], "not from 0 to 1"),
    ],
)
def test_wrong_shares_and_cuts_are_refused(shards, arguments, words):
    assert words in cli("score", *arguments, status=1 if "-" in arguments else 2).stderr


@pytest.mark.parametrize("own_cut", ["tickets=0.6", "0.6"])
def test_each_model_has_its_own_cut(here, own_cut):
    pairs = zip(vague_rows(200), rated_rows(200), strict=True)
    write_jsonl("in.jsonl", [{"text": f"{one['text']} {other['text']}"} for one, other in pairs])
    score = ["score", "in.jsonl", "-m", TICKETS, "-m", PRICES, "--all-scores"]
    cli(*score, "-o", "all.jsonl")
    filters = ["--keep", "tickets.billing", "--keep", "prices.value"]
    cli(*score, "-o", "kept.jsonl", *filters, "--min-score", own_cut, "--min-score", "prices=2500")
    expected = [
        row["text"]
        for row in read_jsonl("all.jsonl")
        if row["tickets_score_billing"] >= 0.6 and row["prices_predicted_value"] >= 2500
    ]
    assert 0 < len(expected) < 60
    assert [row["text"] for row in read_jsonl("kept.jsonl")] == expected
