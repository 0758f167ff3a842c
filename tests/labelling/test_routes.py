"""`textcnn label`, through its page's routes, with a tiny encoder."""

import time
from contextlib import contextmanager
from pathlib import Path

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
from textcnn_labelling.pile import key_of
from textcnn_training.pretrained.encoder import Encoder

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
        def serve(app, listener, say):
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
        assert all(groups[0]["phrases"][0] in row["text"].lower() for row in groups[0]["rows"][:1])
        answer_truly(page, 30)
        assert page.call("accuracy")["accuracy"] is None
        assert not page.call("next?blind=true")["suggested"]
        answer_truly(page, 20, blind=True)
        page.settled()
        accuracy = page.call("accuracy")["accuracy"]
        assert accuracy["rows"] == 20
        assert 0.4 < accuracy["low"] < accuracy["share"] <= accuracy["high"]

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
        state = page.answer([first], "other")
        assert page.call("next") is None
        page.call("undo", "POST", change=state["undo"])
        assert page.call("next")["key"] == first["key"]
        with refused("another tab"):
            page.call("undo", "POST", change=state["undo"])

    labelling(job)


def test_a_row_that_chance_did_not_draw_does_not_measure(labelling):
    def job(page):
        drawn = page.call("next?blind=true")
        other = next(
            row for row in page.call("search?query=")["rows"] if row["key"] != drawn["key"]
        )
        assert page.answer([other], "x", blind=True)["measured"] == 0

    labelling(job)


def test_a_wrong_answer_is_among_the_disagreements(labelling):
    def job(page):
        answer_truly(page, 40)
        row = page.call("next")
        page.answer([row], "login" if TRUTH[row["text"]] != "login" else "billing")
        assert row["key"] in [each["key"] for each in page.call("progress")["disagreements"]]

    labelling(job)


@pytest.mark.parametrize("name", ["l.csv", "l.jsonl", "l.json", "l.xlsx", "l.parquet"])
def test_train_reads_back_several_labels_none_and_hostile_texts(labelling, name):
    texts = [*HOSTILE, "", "a plain one", "left open"]
    write_jsonl("odd.jsonl", [{"text": text, "Label": None} for text in texts])

    def job(page):
        *hostile, plain, _ = page.call("search?query=")["rows"]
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
            page.call(f"labels/{numbers['login']}", "DELETE")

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
    Path("labelled.csv").write_text(
        edited := Path("labelled.csv").read_text() + "9,by hand,login,\n"
    )
    assert "not as labelling left it" in refusal("label", "pile.csv", "-o", "labelled.csv")
    assert "is also an input" in refusal("label", "pile.csv", "-o", "pile.csv", "--force")
    assert Path("labelled.csv").read_text() == edited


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


def test_answers_during_a_training_reach_its_file_only_after_it(labelling):
    def job(page):
        answer_truly(page, 20)
        page.call("training", "POST")
        read = Path("labelled.csv").stat().st_mtime_ns
        answer_truly(page, 5)
        with pytest.raises(RefusedError, match="in training already"):
            page.call("training", "POST")
        time.sleep(2.5)
        assert Path("labelled.csv").stat().st_mtime_ns == read
        page.call("training", "DELETE")
        page.until(lambda _: len(labels_in("labelled.csv")) == 25)

    labelling(job)
