"""`score --keep-unsure` and `score --ask`."""

import json
import random
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest
from chat_server import answering, chat_server, completion, failure
from project import (
    COMMAND,
    TAGS,
    TICKETS,
    cli,
    example,
    read_jsonl,
    refusal,
    tag_rows,
    vague_rows,
    write_jsonl,
)
from reading import records

import textcnn

TRUTH = {row["text"]: row["label"] for row in vague_rows(2000, seed=1)}
SCORE = ("score", "texts.jsonl", "-m", "guarded.textcnn")


@pytest.fixture(autouse=True)
def own(here):
    write_jsonl("texts.jsonl", [{"text": text} for text in [*TRUTH, " "]])
    rows = write_jsonl("rows.jsonl", vague_rows(500))
    cli("threshold", rows, "-m", TICKETS, "--agreement", 0.9, "-o", "guarded.textcnn")
    return dict(zip(TRUTH, textcnn.load("guarded.textcnn").predict(list(TRUTH)), strict=True))


def test_keep_unsure_keeps_the_rows_that_get_no_label(own):
    cli(*SCORE, "--keep-unsure", "-o", "out.jsonl")
    assert [row["text"] for row in read_jsonl("out.jsonl")] == [
        *(it for it in own if not own[it]),
        " ",
    ]
    assert "answers every text" in refusal("score", "texts.jsonl", "-m", TICKETS, "--keep-unsure")


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_the_unsure_and_a_random_share_are_asked_once_and_marked(own, output):
    with chat_server(answering(TRUTH)) as server:
        said = cli(*SCORE, *server.flags, "-o", output).stderr
        cli(*SCORE, *server.flags, "-o", output, "--force", "--workers", 2)
    *rows, blank = records(output)
    drawn = [row["text"] for row in rows if str(row["drawn_at_random"]).lower() == "true"]
    assert sorted(server.paid) == sorted({*drawn, *(text for text in own if not own[text])})
    assert 60 < len(drawn) < 140
    assert f"sending {len(server.paid):,} text(s) to replay at {server.url}" in said
    assert f"{len(TRUTH) - len(server.paid):,} call(s) saved" in said
    assert ("warning" not in said, not blank["answered_by"]) == (True, True)
    for row in rows:
        text = row["text"]
        assert row["predicted_label"] == (own[text] or TRUTH[text])
        assert row["answered_by"] == ("guarded" if own[text] else "replay (model-labelled)")
        assert (row["chat_label"] or None) == (TRUTH[text] if text in server.paid else None)
    said = cli("threshold", output, "-m", TICKETS, "--agreement", 0.8, "-o", "next.textcnn").stdout
    assert f"shown on {len(drawn)} rows" in said


def test_it_warns_when_the_random_rows_contradict_the_promise():
    with chat_server(answering(dict.fromkeys(TRUTH, "other"))) as server:
        assert (
            "contradicts the promise of 90.0%" in cli(*SCORE, *server.flags, "-o", "out.csv").stderr
        )


def test_several_labels_a_row():
    truth = {row["text"]: row["label"] for row in tag_rows(60)}
    write_jsonl("tags.jsonl", [{"text": text} for text in truth])
    with chat_server(answering(truth)) as server:
        cli("score", "tags.jsonl", "-m", TAGS, "--min-score", 1, *server.flags, "-o", "out.jsonl")
    assert {row["text"]: row["predicted_labels"] for row in read_jsonl("out.jsonl")} == truth


def test_asking_needs_an_output_and_no_filter():
    with chat_server(answering(TRUTH)) as server:
        assert "needs files" in refusal(*SCORE, *server.flags)
        cli(*SCORE, *server.flags, "--keep", "login", "-o", "out.csv", status=2)
        cli(*SCORE, "--endpoint", server.url, status=2)
    assert not server.requests


def test_kills_and_failures_lose_no_answer_and_pay_twice_only_for_those_in_flight():
    chance, kills, is_due = random.Random(0), 3, threading.Event()
    junk = dict.fromkeys(list(TRUTH)[::7], completion("Sorry!"))

    def reply(text, request):
        if len(server.requests) % 60 == 0:
            is_due.set()
        if chance.random() < 0.1:
            return failure(chance.choice([429, 500]))
        return junk.get(text) or answering(TRUTH)(text, request)

    with chat_server(reply) as server:
        for _ in range(kills):
            with subprocess.Popen([COMMAND, *SCORE, *server.flags, "-o", "out.jsonl"]) as process:
                is_due.clear()
                assert is_due.wait(60)
                process.kill()
        said = cli(*SCORE, *server.flags, "-o", "out.jsonl", "--resume").stderr
    assert "replies of earlier runs" in said
    assert len(server.paid) - len(set(server.paid)) <= 8 * kills
    assert max(Counter(server.paid).values()) <= 1 + kills
    labelled = {
        row["text"]: row["chat_label"] for row in read_jsonl("out.jsonl") if row["chat_label"]
    }
    assert labelled == {text: TRUTH[text] for text in set(server.paid) - junk.keys()}


def test_the_example_service_logs_what_threshold_reads(own, monkeypatch):
    with (
        chat_server(lambda text, _: completion(TRUTH[text])) as server,
        Path("log.jsonl").open("w") as log,
    ):
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        router, texts = (
            example("hand_off")["Router"]("guarded.textcnn", "replay", log),
            list(TRUTH)[:100],
        )
        assert list(map(router.label, texts)) == [own[text] or TRUTH[text] for text in texts]
    assert [
        json.loads(line)["text"] for line in Path("log.jsonl").read_text().splitlines()
    ] == server.paid
    assert "that were not drawn at random" in refusal(
        "threshold", "log.jsonl", "-m", TICKETS, "--agreement", 0.9, "-o", "x.textcnn"
    )
