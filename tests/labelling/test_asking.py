"""`label --ask`, and training on what chat models have answered."""

import shlex
from pathlib import Path

import pytest
import toy
from chat_server import answering, chat_server, completion, failure
from project import TICKETS, cli, read_csv, refusal, vague_rows, write_csv, write_jsonl

from textcnn_export import pipeline
from textcnn_labelling.answer_log import AnswerLog

TRUTH = {row["text"]: row["label"] for row in vague_rows(600)}


@pytest.fixture
def asking(here):
    write_csv("texts.csv", [{"text": text} for text in TRUTH])
    Path("labels.txt").write_text("billing: charges\ndelivery\nlogin\n")
    Path("toy.toml").write_text(toy.TOML)
    encoder = toy.tiny_encoder(here / "encoder", positions=0)
    return ("label", "texts.csv", "--labels", "labels.txt", "--encoder", encoder, "-o", "asked.csv")


@pytest.fixture
def fitted(monkeypatch):
    """Each run's sources and result."""
    runs, fit = [], pipeline.fit
    monkeypatch.setattr(
        pipeline, "fit", lambda *given: runs.append((given[0], fit(*given))) or runs[-1][1]
    )
    return runs


def labels_in(path):
    return {row["text"]: row["label"] for row in read_csv(path) if row["label"]}


def test_it_asks_up_to_the_cap_and_its_random_rows_are_never_learned(asking, fitted, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    refused = set(list(TRUTH)[::20])

    def reply(text, request):
        return (
            completion(None, refusal="No.") if text in refused else answering(TRUTH)(text, request)
        )

    with chat_server(reply) as server:
        said = cli(*asking, *server.flags, "--pick", 240).stderr
        assert "sending 0 text(s)" in cli(*asking, *server.flags, "--pick", 240).stderr
    picked, drawn = labels_in("asked.csv"), [row["text"] for row in read_csv("asked-random.csv")]
    assert len(server.paid) == len(set(server.paid)) == 240
    assert set(server.paid[: len(drawn)]) == set(drawn)
    assert picked | labels_in("asked-random.csv") == {
        it: TRUTH[it] for it in set(server.paid) - refused
    }
    assert picked.keys().isdisjoint(drawn)
    assert {row["labelled_by"] for row in read_csv("asked.csv") if row["label"]} == {
        "replay (model-labelled)"
    }
    assert f"sending 240 text(s) to replay at {server.url}" in said
    assert (
        f"{len(refused & set(server.paid))} got a refusal or no label of the list; 24,000 tokens in"
        in said
    )
    assert not any(
        b"sk-secret" in path.read_bytes() for path in Path().rglob("*") if path.is_file()
    )

    train, guard = (shlex.split(line)[1:] for line in said.splitlines()[-2:])
    cli(
        *train, "--recipe", "toy.toml", "--unlabeled", "texts.csv", "asked-random.csv", *asking[4:6]
    )
    [(sources, _)] = fitted
    assert set(sources.examples.texts) == picked.keys()
    assert set(sources.unlabeled) == TRUTH.keys() - drawn
    assert "with 95% confidence" in cli(*[each.replace("0.95", "0.7") for each in guard]).stdout
    assert "were picked" in refusal(*[each.replace("-random", "") for each in guard], "--force")


def test_a_spent_quota_stops_it_and_the_same_command_goes_on(asking):
    def reply(text, request):
        is_spent = 30 <= len(server.requests) < 40 and not went_on
        return (
            failure(429, type="insufficient_quota") if is_spent else answering(TRUTH)(text, request)
        )

    with chat_server(reply) as server:
        went_on = False
        assert "the quota is spent" in refusal(*asking, *server.flags, "--pick", 120)
        log = AnswerLog(Path("asked.csv.labelling/answers.jsonl"))
        assert len(log.asked_keys) == len(server.paid) < 45
        went_on = True
        cli(*asking, *server.flags, "--pick", 120)
    assert len(server.paid) == len(set(server.paid)) == 120
    assert not any(entry.measures for entry in log.answers.entries.values())


def test_it_needs_a_cap_and_labels(asking):
    with chat_server(answering(TRUTH)) as server:
        cli(*asking, *server.flags, status=2)
        assert "--labels FILE" in refusal(
            "label", "texts.csv", "-o", "a.csv", *server.flags, "--pick", 5
        )
    assert not server.requests


def test_training_on_a_hand_off_learns_the_chat_models_answers_and_is_judged_on_the_logs(
    asking, fitted
):
    logs = [{"text": row["text"], "llm": row["label"]} for row in vague_rows(300, seed=5)]
    with chat_server(answering(TRUTH)) as server:
        cli("score", "texts.csv", "-m", TICKETS, "--min-score", 0.8, *server.flags, "-o", "out.csv")
    train = (
        "train",
        "out.csv",
        "--recipe",
        "toy.toml",
        "--target-precision",
        0.9,
        "--force",
        "-o",
        "m.textcnn",
    )
    cli(*train, write_jsonl("logs.jsonl", logs), "--label-column", "llm")
    [(sources, result)] = fitted
    rows = [row for row in read_csv("out.csv") if row["drawn_at_random"] == "false"]
    handed_off = {row["text"] for row in rows if row["answered_by"] != "tickets"}
    assert set(sources.examples.texts) == handed_off | {row["text"] for row in logs}
    assert set(sources.unlabeled) == {row["text"] for row in rows} - handed_off
    assert handed_off.isdisjoint(result.out_of_fold.rows.texts)
    assert "no target precision is stored" in cli(*train).stderr
