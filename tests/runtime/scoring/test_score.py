from pathlib import Path

import pytest
from project import TICKETS, altered, cli, read_jsonl, refusal, ticket_rows, write_csv, write_jsonl

from textcnn.scoring.workers import allowed_workers
from textcnn.system.cores import usable_cores


def scored(*options, model=TICKETS):
    result = cli("score", "in.jsonl", "-m", model, "-o", "out.jsonl", "--force", *options)
    return read_jsonl("out.jsonl"), result.stderr


def test_keep_and_drop_are_inverses_and_are_counted(here):
    rows = [*ticket_rows(30), {"id": "blank", "label": None}]
    write_jsonl("in.jsonl", rows)
    (kept, message), (others, _) = scored("--keep", "login"), scored("--drop", "login")
    assert [row["id"] for row in kept] == [row["id"] for row in rows if row["label"] == "login"]
    assert [row["id"] for row in others] == [row["id"] for row in rows if row["label"] != "login"]
    assert f"{len(kept)} rows written, {len(others)} filtered out" in message


def test_with_a_minimum_score_a_label_need_not_be_the_best(here, tickets):
    text = "charged twice, cannot sign in"
    write_jsonl("in.jsonl", [{"text": text}])
    second, score = list(tickets.classify(text).scores.items())[1]
    assert len(scored("--keep", second, "--min-score", score * 0.9)[0]) == 1
    assert len(scored("--keep", second, "--min-score", score * 1.1)[0]) == 0
    assert len(scored("--keep", second)[0]) == 0


def test_an_unknown_label_to_keep_is_refused(here):
    assert 'no label "spam"' in refusal("score", write_jsonl("in.jsonl", []), "--keep", "spam")


def test_explain_adds_phrases_from_the_text(here):
    write_jsonl("in.jsonl", [{"text": "hello there, forgot my password"}, {"text": ""}])
    (row, blank), _ = scored("--explain")
    assert all(phrase in row["text"] for phrase in row["predicted_because"].split(" | "))
    assert "password" in row["predicted_because"]
    assert blank["predicted_because"] is None


def test_the_models_text_columns_are_the_default(here):
    Path("m.textcnn").write_bytes(altered(TICKETS, text_columns=["subject", "details"]))
    write_jsonl(
        "in.jsonl", [{"Subject": "hello", "Details": "forgot my password", "text": "a refund"}]
    )
    assert scored(model="m.textcnn")[0][0]["predicted_label"] == "login"
    assert 'no column "details"' in refusal(
        "score", write_csv("part.csv", [{"subject": "hi"}]), "-m", "m.textcnn"
    )


def test_rejects_take_the_bad_rows_and_the_run_goes_on(here):
    huge = b'{"text": "' + b"x" * (16 * 2**20 + 1) + b'"}\n'
    Path("in.jsonl").write_bytes(
        b'{"text": "a"}\nbroken\n{"text": "\xff"}\n' + huge + b'[1]\n{"text": "b"}\n'
    )
    assert "in.jsonl, line 2" in refusal("score", "in.jsonl", "-o", "out.jsonl")
    rows, message = scored("--rejects", "bad.jsonl")
    assert [row["text"] for row in rows] == ["a", "b"]
    assert [row["line"] for row in read_jsonl("bad.jsonl")] == [2, 3, 4, 5]
    assert read_jsonl("bad.jsonl")[0]["content"] == "broken"
    assert "4 rejected" in message


def test_an_unclosed_quote_rejects_one_line_only(here):
    Path("in.csv").write_text('text\none\n"two\nthree\n')
    cli("score", "in.csv", "-o", "out.jsonl", "--rejects", "bad.jsonl")
    assert [row["text"] for row in read_jsonl("out.jsonl")] == ["one", "three"]


def test_an_existing_output_is_replaced_only_by_force_and_only_when_whole(here):
    Path("out.jsonl").write_text("precious")
    Path("in.jsonl").write_text('{"text": "a"}\nbroken\n')
    assert "--force" in refusal("score", "in.jsonl", "-o", "out.jsonl")
    refusal("score", "in.jsonl", "-o", "out.jsonl", "--force")
    write_jsonl("in.jsonl", [{"text": "a"}])
    assert "--force" in refusal("score", "in.jsonl", "-o", "out.jsonl", "--resume")
    assert Path("out.jsonl").read_text() == "precious"
    assert "also an input" in refusal("score", "in.jsonl", "-o", "./in.jsonl", "--force")


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        ({"cpu.max": "50000 100000"}, 1),
        ({"jobs/cpu.max": "100000 100000", "jobs/mine/cpu.max": "max 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_cpu_limit_caps_the_workers(tmp_path, monkeypatch, files, limit):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    for name, content in (files | {"membership": "0::/jobs/mine"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert usable_cores(tmp_path, tmp_path / "membership") == limit


def test_windows_gets_no_more_workers_than_it_allows(monkeypatch):
    assert allowed_workers(128) == 128
    monkeypatch.setattr("sys.platform", "win32")
    assert allowed_workers(128) == 61
