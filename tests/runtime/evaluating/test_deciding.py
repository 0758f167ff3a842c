"""A label's own threshold, the release gate, and the figures behind them."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from project import (
    TAGS,
    TICKETS,
    altered,
    cli,
    read_jsonl,
    refusal,
    tag_rows,
    vague_rows,
    write_jsonl,
)
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score

import textcnn
from textcnn.data.task import SINGLE_LABEL
from textcnn.deciding.decision import Thresholds, decide
from textcnn.evaluating import metrics

ROWS = vague_rows(400)
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture(autouse=True)
def rows(here):
    write_jsonl("rows.jsonl", ROWS)


def figures_of(model, *flags, data="rows.jsonl"):
    return json.loads(cli("evaluate", data, "-m", model, "--json", *flags).stdout)


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=2))
def test_average_precision_and_auc_are_scikit_learns_with_ties(pairs):
    scores, truth = map(np.array, zip(*pairs, (3, True), (3, False), strict=True))
    expected = average_precision_score(truth, scores), roc_auc_score(truth, scores)
    assert metrics.ranking_figures(
        metrics.Claims(scores.astype(np.float32), truth)
    ) == pytest.approx(expected)


@pytest.mark.parametrize(("gained", "lost"), [(1, 0), (5, 5), (3, 12), (40_000, 40_700)])
def test_mcnemars_test_is_the_exact_one(gained, lost):
    assert metrics.mcnemar(gained, lost) == pytest.approx(binomtest(gained, gained + lost).pvalue)


@pytest.mark.parametrize(
    ("own", "usual", "answer", "score"),
    [
        ([None, None, 0.1], 0, ["c"], 0.125),
        ([None, 0.25, 0.1], 0, ["b"], 0.25),
        ([0.7, None, None], 0, ["b"], 0.25),
        ([0.7, None, None], 0.3, [], 0.625),
        ([0.7, 0.7, 0.7], 0, [], 0.625),
        ([None, None, 0.1], 0.9, ["c"], 0.125),
    ],
)
def test_the_rule_of_own_thresholds(own, usual, answer, score):
    scores = np.array([[0.625, 0.25, 0.125]], np.float32)
    decision = decide(SINGLE_LABEL, scores, Thresholds([usual] * 3, own))
    assert (decision.named("abc"), decision.reported_scores.tolist()) == ([answer], [score])


@pytest.mark.parametrize(("figure", "share"), [("recall", 0.95), ("precision", 0.9)])
def test_a_stored_threshold_just_reaches_its_target_and_everything_decides_by_it(figure, share):
    before = TICKETS.read_bytes()
    said = cli(
        "threshold",
        "rows.jsonl",
        "-m",
        TICKETS,
        "--label",
        "Login",
        f"--{figure}",
        share,
        "-o",
        "new.textcnn",
    )
    assert "95% interval" in said.stdout
    assert TICKETS.read_bytes() == before
    assert figures_of(TICKETS)["per_label"]["login"][figure] < share
    assert share <= figures_of("new.textcnn")["per_label"]["login"][figure] < share + 0.03
    assert json.loads(cli("info", "-m", "new.textcnn", "--json").stdout)["format_version"] == 3

    model = textcnn.load("new.textcnn")
    answers = model.classify(TEXTS)
    cli("score", "rows.jsonl", "-m", "new.textcnn", "-o", "out.jsonl")
    for text, answer, row, label in zip(
        TEXTS, answers, read_jsonl("out.jsonl"), model.predict(TEXTS), strict=True
    ):
        assert answer.label == row["predicted_label"] == label == model.explain(text).label
        assert (
            answer.score == answer.scores[label] == pytest.approx(row["predicted_score"], abs=1e-6)
        )
    assert (model.predict(TEXTS, min_score=0) == textcnn.load(TICKETS).predict(TEXTS)).all()


def test_a_second_label_is_tuned_with_the_first_in_place_and_may_be_out_of_reach():
    tune = ["threshold", "rows.jsonl", "--label"]
    cli(*tune, "login", "--recall", 0.95, "-m", TICKETS, "-o", "one.textcnn")
    cli(*tune, "billing", "--recall", 0.4, "-m", "one.textcnn", "-o", "two.textcnn")
    assert 0.4 <= figures_of("two.textcnn")["per_label"]["billing"]["recall"] < 0.43
    assert "out of reach" in refusal(
        *tune, "billing", "--recall", 1, "-m", "one.textcnn", "-o", "no.textcnn"
    )
    assert not Path("no.textcnn").exists()


def test_a_multi_label_model_stays_format_1():
    write_jsonl("tags.jsonl", tag_rows(200))
    cli(
        "threshold",
        "tags.jsonl",
        "-m",
        TAGS,
        "--label",
        "login",
        "--recall",
        0.5,
        "-o",
        "new.textcnn",
        "--name",
        "strict",
    )
    described = json.loads(cli("info", "-m", "new.textcnn", "--json").stdout)
    assert (described["format_version"], described["name"]) == (3, "strict")
    assert 0.5 <= figures_of("new.textcnn", data="tags.jsonl")["per_label"]["login"]["recall"] < 0.6


@pytest.mark.parametrize("own", [[0.5], [2, None, None], ["a", None, None]])
def test_damaged_own_thresholds_are_refused(own):
    with pytest.raises(textcnn.TextCNNError, match="manifest is damaged"):
        textcnn.load(altered(TICKETS, own_thresholds=own))


def test_against_gives_both_sides_of_each_label_and_the_chance_of_the_difference():
    Path("worse.textcnn").write_bytes(altered(TICKETS, own_thresholds=[None, None, 0.0]))
    new, old = figures_of("worse.textcnn", "--against", TICKETS), figures_of(TICKETS)
    assert new["against"]["old_labels"] == old["per_label"]
    assert new["against"]["p_value"] < 1e-6
    assert (new["name"], new["against"]["name"]) == ("worse", "tickets")
    assert new["digest"] != old["digest"] == new["against"]["digest"]
    done = cli(
        "evaluate", "rows.jsonl", "-m", "worse.textcnn", "--against", TICKETS, "-o", "r.html"
    )
    assert "more than chance" in done.stdout
    assert "no better than always giving the commonest" in done.stderr
    assert 'almost never found: "billing" (0%' in done.stderr
    assert Path("r.html").read_text().count('class="mark"') == 3
    same = cli("evaluate", "rows.jsonl", "-m", TICKETS, "--against", TICKETS)
    assert "may be chance" in same.stdout
    assert "warning" not in same.stderr


@pytest.mark.parametrize(
    ("condition", "status", "message"),
    [
        ("accuracy>=0.5", 0, "are met"),
        (" Macro F1 > 30% ", 0, "are met"),
        ("LOGIN.recall>=0.5", 0, "are met"),
        ("login.recall>=0.999", 1, "login.recall>=0.999: it is 0."),
        ("delivery.recall<=1", 1, "needs rows with that label"),
        ("acuracy>=0.5", 2, "no figure"),
        ("spam.recall>=0.5", 2, "no label"),
        ("mae<=1", 2, "no figure"),
        ("calibration_error<=5", 2, "at most 1"),
        ("accuracy", 2, "quotes"),
        ("accuracy>=nan", 2, "quotes"),
    ],
)
def test_a_requirement_passes_fails_or_is_wrong_usage(condition, status, message):
    write_jsonl("rows.jsonl", [row for row in ROWS if row["label"] != "delivery"])
    flags = ["--require", "rows>=100", "--require", condition]
    assert message in cli("evaluate", "rows.jsonl", "-m", TICKETS, *flags, status=status).stderr


def test_a_lower_threshold_alone_wins_nothing_and_its_wrong_answers_are_counted(here):
    rows = vague_rows(600, seed=3)
    Path("old.textcnn").write_bytes(altered(TICKETS, thresholds=[0.8] * 3))
    arguments = [
        "evaluate",
        write_jsonl("v.jsonl", rows),
        "-m",
        TICKETS,
        "--against",
        "old.textcnn",
    ]
    against = json.loads(cli(*arguments, "--json").stdout)["against"]
    texts = [row["text"] for row in rows]
    answers = zip(
        textcnn.load("old.textcnn").predict(texts),
        textcnn.load(TICKETS).predict(texts),
        rows,
        strict=True,
    )
    became_wrong = sum(old is None and new != row["label"] for old, new, row in answers)
    assert against["gained"] > 50
    assert (against["became_wrong"], against["p_value"]) == (became_wrong, 1)
    said = cli(*arguments).stdout
    assert f"{became_wrong} rows became wrong answers" in said
    assert "more than chance" not in said


def test_every_precision_has_its_interval(here):
    rows = write_jsonl("v.jsonl", vague_rows(300, seed=3))
    arguments = ["evaluate", rows, "-m", TICKETS, "--min-score", 0.6]
    figures, said = json.loads(cli(*arguments, "--json").stdout), cli(*arguments).stdout
    for each in (figures, *figures["per_label"].values()):
        low, high = each["precision_interval"]
        assert 0 < low < each["precision"] <= high
        assert f"{low:.1%} to {high:.1%}" in said
    answered = round(figures["answered"] * 300)
    exact = scipy.stats.binomtest(round(figures["precision"] * answered), answered)
    assert figures["precision_interval"] == pytest.approx(exact.proportion_ci(method="wilson"))
