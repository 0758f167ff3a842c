"""--shard, and a --min-score for each model."""

from pathlib import Path

import pytest
from project import PRICES, TICKETS, cli, rated_rows, read_jsonl, refusal, vague_rows, write_jsonl
from reading import saved

from textcnn.storage.output_file import locked


@pytest.fixture
def shards(here):
    Path("in").mkdir()
    for number in range(5):
        write_jsonl(f"in/{number}.jsonl", [{"text": f"fine {number}"}])


@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_jobs_write_each_file_once(shards, jobs):
    shares = []
    for number in range(1, jobs + 1):
        cli("score", "in", "-m", TICKETS, "-o", "in/out/", "--shard", f"{number}/{jobs}")
        shares.append(len(list(Path("in").glob("out/*"))) - sum(shares))
    assert (sum(shares), max(shares)) == (5, -(-5 // jobs))


@pytest.mark.parametrize("added", ["00.jsonl", "2a.jsonl", "new/0.jsonl"])
def test_a_file_that_comes_between_two_jobs_costs_no_other_its_turn(shards, added):
    cli("score", "in", "-m", TICKETS, "-o", "one/", "--shard", "1/2")
    saved(f"in/{added}", '{"text": "late"}\n')
    cli("score", "in", "-m", TICKETS, "-o", "two/", "--shard", "2/2")
    for number in range(5):
        assert sum(Path(out, f"{number}.jsonl").exists() for out in ("one", "two")) == 1


def test_jobs_may_not_share_one_file(shards):
    assert "Give a folder" in refusal("score", "in", "-o", "out.jsonl", "--shard", "1/2")
    for number in range(5):
        saved(f"in/{number}.jsonl", "broken\n")
    arguments = ["score", "in", "-o", "out/", "--rejects", "bad.jsonl", "--force", "--shard"]
    cli(*arguments, "1/2")
    assert "its own --rejects" in refusal(*arguments, "2/2")


@pytest.mark.parametrize("rows", ['{"text": "a"}\n', '{"text": "a"}\nbroken\n'])
def test_no_job_reads_the_rows_that_another_set_aside(shards, rows):
    for number in range(5):
        saved(f"in/{number}.jsonl", rows)
    for job in (1, 2, 3, 1, 2, 3):
        own = ["--shard", f"{job}/3", "--rejects", f"in/bad-{job + 1}.jsonl"]
        cli("score", "in", "-m", TICKETS, "-o", "out/", "--force", *own)
    assert {file.name for file in Path("out").iterdir()} == {f"{at}.jsonl" for at in range(5)}


def test_jobs_do_not_lock_each_other_out(shards):
    Path("out").mkdir()
    arguments = ["score", "in", "-m", TICKETS, "-o", "out/", "--shard"]
    with locked(Path("out/textcnn-1-of-2")):
        cli(*arguments, "2/2")
        assert "another run" in refusal(*arguments, "1/2")


def test_a_job_may_not_write_over_anothers_input(shards):
    arguments = ["score", "in", "-o", "out/", "--rejects", "in/1.jsonl", "--force", "--shard"]
    for job in ("1/2", "2/2"):
        assert "also an input" in refusal(*arguments, job)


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
