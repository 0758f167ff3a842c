"""`textcnn label`, through its page's routes, with a tiny encoder."""

import mimetypes
import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import toy
from fastapi.testclient import TestClient
from labelling_page import Page, RefusedError
from project import FAST, HOSTILE, cli, read_jsonl, refusal, ticket_rows, write_csv, write_jsonl
from reading import records

from textcnn.formats.examples_reader import read_examples
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog
from textcnn.serving import server
from textcnn_labelling.adviser import Adviser
from textcnn_labelling.answer_log import AnswerLog
from textcnn_labelling.pile import key_of, read_pile
from textcnn_labelling.vectors import Vectors
from textcnn_training.pretrained.encoder import Encoder, load_encoder
from textcnn_training.run import TrainingRun

ROWS = ticket_rows(150)
TRUTH = {row["text"]: row["label"] for row in ROWS}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return toy.tiny_encoder(tmp_path_factory.mktemp("encoder"), positions=0)


@pytest.fixture
def labelling(here, encoder, monkeypatch):
    """Runs the command, with a job in place of the wait for a browser."""
    write_csv("pile.csv", [{"id": row["id"], "text": row["text"]} for row in ROWS])

    def run(job, *flags, files=("pile.csv", "-o", "labelled.csv")):
        def serve(app, listener):
            [guard] = app.user_middleware
            headers = {"authorization": f"Bearer {guard.kwargs['token']}"}
            page = Page(TestClient(app, server.address_of(listener), headers=headers))
            page.settled()
            job(page)

        monkeypatch.setattr(server, "run_server", serve)
        return cli("label", *files, "--encoder", encoder, *flags)

    return run


@contextmanager
def refused(message):
    with pytest.raises(RefusedError, match=message):
        yield


def answer_truly(page, count, blind=False):
    for _ in range(count):
        row = page.call(f"next?blind={blind}")
        page.answer([row], TRUTH[row["text"]], blind=blind)


def labels_in(path):
    return {row["text"]: row["label"] for row in records(path) if row["label"]}


def test_it_learns_from_the_answers_and_writes_only_those_as_labels(labelling):
    def job(page):
        groups = page.call("groups")
        assert [each["size"] for each in groups] == sorted(
            (it["size"] for it in groups), reverse=True
        )
        assert sum(each["size"] for each in groups) == len(ROWS)
        assert groups[0]["phrases"][0] in groups[0]["examples"][0].lower()
        answer_truly(page, 30)
        assert not page.call("next?blind=true")["suggested"]
        answer_truly(page, 20, blind=True)
        page.settled()
        assert page.call("accuracy") == {"model": None, "accuracy": None}

    before = Path("pile.csv").read_bytes()
    labelling(job)
    rows = records("labelled.csv")
    assert Path("pile.csv").read_bytes() == before
    assert [row["text"] for row in rows] == [row["text"] for row in ROWS]
    assert len(labels_in("labelled.csv")) == 50
    assert labels_in("labelled.csv").items() <= TRUTH.items()
    assert sum(row["suggested_label"] == TRUTH[row["text"]] for row in rows) > 0.8 * len(rows)


def test_it_goes_on_where_it_stopped_without_encoding_again(labelling, monkeypatch):
    labelling(lambda page: answer_truly(page, 5))
    read, real = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda *given: read.extend(given[1]) or real(*given))
    labelling(lambda page: answer_truly(page, 5))
    assert len(labels_in("labelled.csv")) == 10
    assert not TRUTH.keys() & read


def test_the_queue_ends_only_when_every_row_has_an_answer(labelling):
    def job(page):
        first = page.call("next")
        page.call("skips", "POST", key=first["key"])
        page.answer([{"key": key_of(text)} for text in TRUTH if text != first["text"]][4:], "x")
        answer_truly(page, 4)
        assert page.call("next")["key"] == first["key"]
        done = page.answer([first], "other")
        assert page.call("next") is None
        page.call("undo", "POST", change=done["change"])
        assert page.call("next")["key"] == first["key"]
        with refused("another tab"):
            page.call("undo", "POST", change=done["change"])

    labelling(job)


def test_a_row_that_chance_did_not_draw_does_not_measure(labelling):
    def job(page):
        drawn = page.call("next?blind=true")
        other = next(row for row in page.rows("search?query=") if row["key"] != drawn["key"])
        assert page.answer([other], "x", blind=True)["state"]["measured"] == 0

    labelling(job)


def test_a_wrong_answer_is_among_the_disagreements(labelling):
    def job(page):
        answer_truly(page, 40)
        row = page.call("next")
        page.answer([row], "login" if TRUTH[row["text"]] != "login" else "billing")
        assert row["key"] in page.call("doubts")["suggested"]

    labelling(job)


@pytest.mark.parametrize("name", ["l.csv", "l.jsonl", "l.json", "l.xlsx", "l.parquet"])
def test_train_reads_back_several_labels_none_and_hostile_texts(labelling, name):
    texts = [*HOSTILE, "", "a plain one", "left open"]
    write_jsonl("odd.jsonl", [{"text": text, "Label": None} for text in texts])

    def job(page):
        *hostile, plain, _ = page.rows("search?query=")
        page.call("several", "PUT", several=True)
        page.answer(hostile, "=a, b", "ü")
        page.answer([plain])
        with refused("Correct those first"):
            page.call("several", "PUT", several=False)

    labelling(job, files=("odd.jsonl", "-o", name))
    read = read_examples(find_inputs([name], ReadOptions()), ReadOptions(), ReadingLog()).examples
    expected = dict.fromkeys(HOSTILE, ("=a, b", "ü")) | {"a plain one": ()}
    assert dict(zip(read.texts, read.labels, strict=True)) == expected


def test_labels_in_the_input_and_in_a_list_are_the_start(labelling):
    write_csv(
        "part.csv",
        [row | {"label": row["label"] * (at < 9)} for at, row in enumerate(ROWS)],
        delimiter=";",
    )
    Path("names.txt").write_text("sales: quotes and prices\nLogin\n")

    def job(page):
        assert {name.lower() for name in page.label_numbers()} == {"sales", *TRUTH.values()}

    labelling(job, "--labels", "names.txt", files=("part.csv", "-o", "labelled.csv"))
    assert Path("labelled.csv").read_text().startswith("id;text;label;suggested_label\n")
    assert labels_in("labelled.csv") == {row["text"]: row["label"] for row in ROWS[:9]}


def test_with_a_model_its_labels_stay_and_its_doubts_come_first(labelling):
    def job(page):
        numbers, groups = page.label_numbers(), page.call("groups")
        assert list(numbers) == ["billing", "delivery", "login"]
        assert groups[0]["sureness"] == min(each["sureness"] for each in groups)
        assert page.call("next")["suggested"]
        with refused("must stay"):
            page.call(f"labels/{numbers['login']}/removal", "POST", seen_name="login", seen_rows=0)

    labelling(job, "-m", FAST)


@pytest.mark.parametrize(
    "headers",
    [{"authorization": ""}, {"host": "rebound.example"}, {"origin": "http://other.example"}],
    ids=["token", "host", "origin"],
)
def test_other_pages_can_neither_read_nor_change(labelling, headers):
    def job(page):
        assert page.client.get("/api/groups", headers=headers).status_code == 403
        assert (
            page.client.put("/api/several", json={"several": True}, headers=headers).status_code
            == 403
        )
        assert "frame-ancestors 'none'" in page.client.get("/").headers["content-security-policy"]

    labelling(job)


def test_nothing_that_a_person_made_is_replaced(labelling):
    labelling(lambda page: answer_truly(page, 3))
    write_csv("less.csv", [{"text": "another text"}])
    assert "3 text(s) that this input lacks" in refusal("label", "less.csv", "-o", "labelled.csv")
    assert "labelling did not write it" in refusal("label", "pile.csv", "-o", "less.csv")
    assert "is also an input" in refusal("label", "pile.csv", "-o", "pile.csv", "--force")
    Path("labelled.csv").write_text("no,such\ncolumns,here\n")
    assert "edited elsewhere, and cannot be read" in refusal(
        "label", "pile.csv", "-o", "labelled.csv"
    )


@pytest.mark.parametrize("command", ["label", "score"])
def test_a_sheet_has_wide_texts_and_a_list_of_the_labels(labelling, encoder, command):
    flags = ["--pick", 12, "--encoder", encoder] if command == "label" else ["--least-sure", 12]
    cli(command, "pile.csv", "-m", FAST, "-o", "next.xlsx", *flags)
    sheet, listing = openpyxl.load_workbook("next.xlsx")
    [choice], header = sheet.data_validations.dataValidation, [cell.value for cell in sheet[1]]
    assert (sheet.max_row, sheet["B2"].alignment.wrap_text) == (13, True)
    assert sheet.column_dimensions["B"].width > 60
    assert header[next(iter(choice.sqref)).min_col - 1] == "label"
    assert [cell.value for cell in listing["A"]] == ["billing", "delivery", "login"]
    assert labels_in("next.xlsx") == {}


def test_the_first_rows_to_pick_are_of_every_kind(labelling, encoder):
    cli("label", "pile.csv", "-o", "next.jsonl", "--pick", 15, "--encoder", encoder)
    assert {TRUTH[row["text"]] for row in read_jsonl("next.jsonl")} == set(TRUTH.values())


def test_edits_of_the_output_are_taken_in_beside_the_answers_that_had_not_reached_it(labelling):
    labelling(lambda page: answer_truly(page, 8, blind=True))
    rows, record = records("labelled.csv"), Path("labelled.csv.labelling/output.sha256").read_text()
    copies = Counter(row["text"] for row in rows)
    mine, both, emptied, *_ = (row for row in rows if row["label"] and copies[row["text"]] == 1)
    fresh = next(row for row in rows if not row["label"])

    def go_on(page):
        page.answer([page.call(f"rows/{key_of(both['text'])}")], "on the page")
        page.answer(
            [{"key": key_of([row for row in rows if not row["label"]][-1]["text"])}], "late"
        )

    labelling(go_on)
    expected = labels_in("labelled.csv") | {mine["text"]: "corrected", fresh["text"]: "login"}
    mine["label"], both["label"], emptied["label"], fresh["label"] = "corrected", "too", "", "login"
    edited = Path(write_csv("labelled.csv", rows)).read_bytes()
    Path("labelled.csv.labelling/output.sha256").write_text(record)
    said = labelling(lambda page: page.until(lambda state: state["measured"] == 8)).stderr
    assert "labels for 2 text(s), and kept the saved answers of 1" in said
    assert labels_in("labelled.csv") == expected
    assert Path("labelled-edited.csv").read_bytes() == edited


def test_a_restart_keeps_the_old_model_and_the_suggestions(labelling):
    shutil.copy(FAST, "old.textcnn")
    labelling(lambda page: answer_truly(page, 3), "-m", "old.textcnn")
    Path("old.textcnn").unlink()

    def job(page):
        assert page.call("state")["model"] == "old"
        assert all(row["suggested_label"] for row in records("labelled.csv"))

    labelling(job)


def test_the_output_is_the_input_and_the_answers(labelling):
    given = [("same", "a"), ("same", "b"), ("same", "b"), ("same", ""), ("one", "a"), ("open", "")]
    rows = [
        {"text": text, "category": it, "labels": f"#{at}", "label": "x"}
        for at, (text, it) in enumerate(given)
    ]
    write_csv("given.csv", rows)

    def job(page):
        [conflict], state = page.rows("lists/conflicts"), page.call("state")
        assert [each["rows"] for each in conflict["rivals"]] == [1, 2]
        assert (state["answered"], state["rows"], page.call("next")["text"]) == (4, 6, "open")
        page.call(f"labels/{page.label_numbers()['b']}", "PUT", name="c", seen={"name": "b"})

    files = ("given.csv", "-o", "out.csv", "--label-column", "category")
    labelling(job, files=files)
    assert [row.pop("label_") for row in records("out.csv")] == ["a", "c", "c", "", "a", ""]
    assert all(
        old.items() <= new.items() for old, new in zip(rows, records("out.csv"), strict=True)
    )
    labelling(lambda page: page.answer(page.rows("lists/conflicts"), "a"), files=files)
    assert [row["label_"] for row in records("out.csv")] == [*"aaaaa", ""]


@pytest.mark.parametrize(
    "closed", [{"label": []}, {"label": "a", "answer": "reject", "_task_hash": 1, "_input_hash": 1}]
)
def test_pick_passes_over_rows_without_a_label_that_someone_has_seen(labelling, encoder, closed):
    other = (
        {"label": None} if "answer" not in closed else closed | {"label": None, "answer": "accept"}
    )
    write_jsonl("seen.jsonl", [closed | {"text": "seen"}, other | {"text": "open"}])
    cli("label", "seen.jsonl", "-o", "next.jsonl", "--pick", 5, "--encoder", encoder)
    assert [row["text"] for row in read_jsonl("next.jsonl")] == ["open"]


def test_the_pages_files_have_their_types_whatever_the_system_says(labelling, monkeypatch):
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")

    def job(page):
        assert (
            page.client.get("/page/main.js").headers["content-type"].startswith("text/javascript")
        )

    labelling(job)


def test_the_answers_choose_the_encoder(here, encoder):
    pile = read_pile(
        find_inputs([str(write_jsonl("rows.jsonl", ROWS))], ReadOptions()),
        ReadOptions(),
        ReadingLog(),
    )
    (log := AnswerLog(here / "answers.jsonl")).bring_in({}, pile.given, several=False)
    sharp = Vectors(pile, load_encoder(encoder, [], TrainingRun()), None)
    blind = Vectors(pile, load_encoder(encoder, [], TrainingRun()), None)
    blind.of_texts[:], blind.is_ready[:] = (
        np.random.default_rng(0).normal(size=blind.of_texts.shape) / 6,
        True,
    )
    for first, partner in ((sharp, blind), (blind, sharp)):
        adviser = Adviser(pile, first, lambda partner=partner: partner, None)
        adviser.read_all(log.answers, pile.random_order)
        assert sharp in adviser.features.parts
