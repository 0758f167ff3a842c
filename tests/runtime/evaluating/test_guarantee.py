"""A threshold that keeps a promise."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import STRICT, TAGS, TICKETS, cli, refusal, tag_rows, vague_rows, write_jsonl
from scipy.stats import beta, binom

import textcnn
from textcnn.evaluating.binomial import highest_rate, shows_rate_below
from textcnn.evaluating.guarantee import Outcomes, lowest_threshold

ROWS = vague_rows(800)


def guard(*flags, data="rows.jsonl", model=TICKETS):
    return ("threshold", data, "-m", model, "-o", "guarded.textcnn", *flags)


@pytest.fixture(autouse=True)
def rows(here):
    write_jsonl("rows.jsonl", ROWS)


@given(st.integers(1, 2_000_000), st.floats(0, 0.3), st.floats(0.001, 0.4))
def test_the_test_and_its_bound_are_the_exact_ones(rows, share, rate):
    errors = int(share * rows)
    assert shows_rate_below(rate, errors=errors, rows=rows) == (
        binom.cdf(errors, rows, rate) <= 0.05
    )
    assert highest_rate(errors=errors, rows=rows) == pytest.approx(
        beta.ppf(0.95, errors + 1, rows - errors), abs=1e-7
    )


@pytest.mark.parametrize("figure", ["agreement", "precision"])
def test_the_promise_fails_in_one_draw_of_twenty_at_most_and_not_much_less(figure):
    """Scores are even from 0 to 1, and a row is wrong with the chance (1 - score) cubed."""
    random, failures = np.random.default_rng(0), 0
    for _ in range(600):
        scores = random.random(750).astype(np.float32)
        right = np.sort(scores[random.random(750) > (1 - scores) ** 3])
        outcomes = Outcomes(np.sort(scores), right, np.full_like(right, -1))
        with suppress(textcnn.TextCNNError):  # no promise is made, and none broken
            cut, _ = lowest_threshold(outcomes, figure, 0.95)
            failures += (1 - cut) ** 4 / 4 / (1 if figure == "agreement" else 1 - cut) > 0.05
    assert 5 < failures < 42


@pytest.mark.parametrize(("figure", "share"), [("agreement", 0.95), ("precision", 0.85)])
def test_the_stored_threshold_is_the_lowest_that_passes_and_info_shows_the_promise(figure, share):
    said = cli(*guard(f"--{figure}", share)).stdout
    assert all(part in said for part in ("random sample", "suffer most", f"bound on the {figure}"))
    texts, truth = [row["text"] for row in ROWS], [row["label"] for row in ROWS]
    info = json.loads(cli("info", "-m", "guarded.textcnn", "--json").stdout)

    def passes(answers):
        wrong = sum(
            answer not in (None, label) for answer, label in zip(answers, truth, strict=True)
        )
        judged = len(truth) if figure == "agreement" else sum(map(bool, answers))
        return binom.cdf(wrong, judged, 1 - share) <= 0.05

    answers = textcnn.load("guarded.textcnn").predict(texts)
    assert passes(answers)
    assert not passes(textcnn.load(TICKETS).predict(texts, min_score=info["thresholds"][0] - 1e-7))
    assert info["promise"]["answered"] == np.mean(list(map(bool, answers)))
    assert info["promise"]["bound"] >= share
    assert "with 95% confidence" in cli("info", "-m", "guarded.textcnn").stdout
    cli(
        "threshold",
        "rows.jsonl",
        "-m",
        "guarded.textcnn",
        "--label",
        "login",
        "--recall",
        0.5,
        "-o",
        "own.textcnn",
    )
    assert "promise" not in cli("info", "-m", "own.textcnn").stdout


def test_with_several_labels_a_row_agrees_only_in_all_of_them():
    rows = tag_rows(600, seed=3)
    said = cli(*guard("--agreement", 0.8, data=write_jsonl("tags.jsonl", rows), model=TAGS)).stdout
    assert "gets just the file's" in said
    answers = textcnn.load("guarded.textcnn").classify([row["text"] for row in rows])
    wrong = sum(
        bool(it.labels) and sorted(it.labels) != row["label"]
        for it, row in zip(answers, rows, strict=True)
    )
    assert binom.cdf(wrong, 600, 0.2) <= 0.05


def test_what_cannot_give_a_promise_is_refused():
    few = write_jsonl("few.jsonl", ROWS[:58])
    assert "at least 59 rows" in refusal(*guard("--agreement", 0.95, data=few))
    assert "at least 120 rows" in refusal(*guard("--precision", 0.5, data=few))
    wrong = write_jsonl("wrong.jsonl", [row | {"label": "login"} for row in ROWS])
    assert "out of reach" in refusal(*guard("--precision", 0.99, data=wrong))
    assert "own thresholds" in refusal(*guard("--agreement", 0.95, model=STRICT))
    for flags in (["--agreement", 1], ["--recall", 0.9], ["--agreement", 0.9, "--label", "login"]):
        cli(*guard(*flags), status=2)


@pytest.mark.parametrize("flags", [("--least-sure", 300), ("--keep-unsure", "--min-score", 0.9)])
def test_rows_that_were_picked_or_handed_off_are_refused(flags):
    cli("score", "rows.jsonl", "-m", TICKETS, "-o", "picked.csv", *flags)
    assert "picked or handed off" in refusal(*guard("--agreement", 0.9, data="picked.csv"))
