"""--keep-top, --least-sure, and several models in one pass."""

import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import (
    FAST,
    SHIPPED,
    TAGS,
    TICKETS,
    altered,
    cli,
    read_jsonl,
    refusal,
    ticket_rows,
    vague_rows,
    write_jsonl,
)

from textcnn.scoring import first_pass, run, top_share

SCORES = st.sampled_from([math.nan, 0.0, -0.0, 0.5, 1.0]) | st.floats(-8, 8, width=32)


@given(chunks=st.lists(st.lists(SCORES, max_size=8), max_size=6), percent=st.integers(1, 100))
def test_the_cut_keeps_what_a_stable_sort_does(chunks, percent):
    scored = [([at // 2, at % 2], np.array(chunk, np.float32)) for at, chunk in enumerate(chunks)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(top_share, "_SCORES_AT_ONCE", 16)
        cut = top_share.find_cut(scored, Fraction(percent, 100))
    flags = [flag for chunk, scores in scored for flag in cut.keeps(scores, chunk=chunk)]
    flat = [score for chunk in chunks for score in chunk]
    ranked = sorted(
        (at for at, score in enumerate(flat) if not math.isnan(score)), key=lambda at: -flat[at]
    )
    count = max((percent * len(ranked) + 50) // 100, 1)
    assert np.flatnonzero(flags).tolist() == sorted(ranked[:count])


@pytest.fixture
def shards(here):
    rows = [row | {"id": at} for at, row in enumerate(vague_rows(15_000))]
    Path("in").mkdir()
    for number, part in enumerate([rows[:9000], [], rows[9000:]]):
        write_jsonl(f"in/{number}.jsonl", part)
    return rows


@pytest.mark.parametrize("flags", [["--keep", "login", "--keep-top", "10%"], ["--least-sure", 50]])
def test_workers_and_resuming_give_the_same_bytes(shards, flags, monkeypatch):
    command = ["score", "in", "-m", FAST, *flags, "-o"]
    cli(*command, "one.jsonl", "--workers", 1)
    cli(*command, "two.jsonl", "--workers", 2)

    def interrupt(self, _real=run._ScoringRun._checkpoint):
        _real(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(run, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(run._ScoringRun, "_checkpoint", interrupt)
        cli(*command, "resumed.jsonl", status=130)
    assert "options changed" in refusal(
        "score", "in", "-m", FAST, "--resume", "-o", "resumed.jsonl"
    )
    monkeypatch.setattr(first_pass.FirstPass, "_survey", None)
    cli(*command, "resumed.jsonl", "--resume")
    assert len({Path(f"{name}.jsonl").read_bytes() for name in ("one", "two", "resumed")}) == 1


def test_the_top_tenth_is_over_all_shards_in_their_order(shards, tickets):
    done = cli("score", "in", "-m", TICKETS, "--keep", "login", "--keep-top", "0.1", "-o", "out/")
    kept = [row["id"] for number in range(3) for row in read_jsonl(f"out/{number}.jsonl")]
    scores = tickets.predict_proba([row["text"] for row in shards])[:, 2]
    assert (len(kept), kept) == (1500, sorted(kept))
    assert scores[kept].min() >= np.delete(scores, kept).max() - 1e-6
    assert f"the cut fell at {scores[kept].min():.7g}"[:-3] in done.stderr
    assert "model: tickets, digest " in done.stderr


def test_the_least_sure_rows_are_unsure_and_unalike(here, tickets):
    rows = ticket_rows(300) + vague_rows(300)
    unsure = min(rows, key=lambda row: tickets.classify(row["text"]).score)
    copies = [
        {"text": unsure["text"].upper() + ending} for ending in ("", "!", " ok", " 12", " 345")
    ]
    write_jsonl("in.jsonl", [*rows, *copies * 20, {"text": " "}])
    cli("score", "in.jsonl", "-m", TICKETS, "--least-sure", 20, "-o", "out.jsonl")
    chosen = read_jsonl("out.jsonl")
    assert len(chosen) == 20
    assert sum(unsure["text"].lower() in row["text"].lower() for row in chosen) <= 1
    typical = np.median(tickets.predict_proba([row["text"] for row in rows]).max(axis=1))
    assert max(row["predicted_score"] for row in chosen) < min(typical, 0.7)


def test_several_models_give_the_columns_of_their_own_runs(here):
    Path("titles.textcnn").write_bytes(altered(FAST, text_columns=["title"]))
    rows = [
        row | {"title": other["text"]}
        for row, other in zip(ticket_rows(50), ticket_rows(50, 1), strict=True)
    ]
    write_jsonl("in.jsonl", rows)
    models = {"sentiment": SHIPPED, "tags": TAGS, "titles": "titles.textcnn"}
    for name, model in models.items():
        cli(
            "score",
            "in.jsonl",
            "-m",
            model,
            "--all-scores",
            "--prefix",
            f"{name}_",
            "-o",
            f"{name}.jsonl",
        )
        rows = [old | new for old, new in zip(rows, read_jsonl(f"{name}.jsonl"), strict=True)]
    command = [
        "score",
        "in.jsonl",
        "--all-scores",
        *(part for each in models.values() for part in ("-m", each)),
    ]
    cli(*command, "-o", "all.jsonl")
    assert read_jsonl("all.jsonl") == rows
    cli(*command, "-o", "some.jsonl", "--keep", "tags.login", "--keep", "titles.billing")
    both = [
        row
        for row in rows
        if "login" in row["tags_predicted_labels"] and row["titles_predicted_label"] == "billing"
    ]
    assert read_jsonl("some.jsonl") == both != []


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["-m", FAST, "-m", FAST], 1, 'two models are named "fast"'),
        (["-m", FAST, "-m", TAGS, "--keep", "login"], 1, "NAME.LABEL"),
        (["--keep-top", "10%"], 2, "one --keep"),
        (["--keep", "positive", "--keep-top", "10"], 2, "10% or as 0.1"),
        (["--keep", "positive", "--keep-top", "10%", "--min-score", "0.5"], 2, "only one of"),
        (["--keep", "positive", "--least-sure", "5"], 2, "cannot be joined"),
        (["--keep", "positive", "--keep-top", "10%"], 1, "not a pipe"),
    ],
)
def test_what_cannot_be_selected_says_why(flags, status, message):
    assert message in cli("score", "-", *flags, stdin="a text\n", status=status).stderr
