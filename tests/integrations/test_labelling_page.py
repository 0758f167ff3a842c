"""Each job of `textcnn label`, in Chromium. They follow one another on one pile."""

import re
from pathlib import Path

import pytest
import toy
from labelling_page import running
from playwright.sync_api import expect
from project import HOSTILE, ticket_rows, write_csv
from reading import records

from textcnn_labelling.book import Book

ROWS = ticket_rows(120)
TRUTH = {row["text"]: row["label"] for row in ROWS}
ODD = [*HOSTILE[:2], "طلبي لم يصل بعد، أين هو؟", "long " * 3000]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelling")
    write_csv(folder / "pile.csv", [{"text": text} for text in [*TRUTH, *ODD]])
    encoder = toy.tiny_encoder(folder / "encoder", positions=0)
    with running("pile.csv", "-o", "labelled.csv", "--encoder", encoder, cwd=folder) as started:
        yield *started, folder


@pytest.fixture
def routes(command):
    return command[2]


@pytest.fixture
def tab(page, command):
    page.goto(command[1])
    yield page
    assert all(url.startswith(command[1].split("#")[0]) for url in page.requested)


def press(tab, name):
    tab.get_by_role("button", name=name).first.click()


def step(tab, name):
    tab.locator("nav").get_by_role("button", name=name, exact=True).click()


def answer_by_keyboard(tab, count):
    for _ in range(count):
        text = tab.locator(".asked").inner_text()
        tab.keyboard.press("Escape")
        if text in TRUTH:
            tab.keyboard.type(f"/{TRUTH[text]}\n")
        else:
            tab.keyboard.press("s")
        expect(tab.locator(".asked")).not_to_have_text(text)


def test_naming_a_group_labels_only_the_ticked_rows(tab, routes):
    press(tab, "Name this group")
    tab.get_by_role("checkbox").nth(1).uncheck()
    tab.get_by_label("Label", exact=True).fill("<b>first</b>")
    tab.keyboard.press("Enter")
    expect(tab.locator("#status")).to_contain_text("4 of ")
    assert list(routes.label_numbers()) == ["<b>first</b>"]
    press(tab, "Undo")
    expect(tab.locator("#status")).to_contain_text("0 of ")


def test_search_shows_texts_as_text_in_their_own_direction(tab):
    for query, text in (("script", ODD[0]), ("طلبي", ODD[2])):
        tab.get_by_label("Search", exact=True).fill(query)
        tab.keyboard.press("Enter")
        expect(tab.locator(".rows .text")).to_have_text(text)
    expect(tab.locator(".rows .text")).to_have_css("direction", "rtl")
    tab.get_by_label("Search by").select_option("by meaning")
    expect(tab.locator(".rows li")).to_have_count(25)


def test_labelling_by_keyboard(tab, routes):
    step(tab, "Label")
    answer_by_keyboard(tab, 24)
    answered, text = routes.settled()["answered"], tab.locator(".asked").inner_text()
    for key in "10":
        tab.keyboard.press(key)
        expect(tab.locator(".asked")).not_to_have_text(text)
        assert routes.call("state")["answered"] == answered + 1
        tab.keyboard.press("u")
        expect(tab.locator(".asked")).to_have_text(text)
    tab.keyboard.press("m")
    expect(tab.locator("dialog")).to_contain_text("10 rows will get the label")
    press(tab, "Close")
    assert routes.call("state")["answered"] == answered


def test_the_accuracy_comes_from_random_rows(tab):
    step(tab, "Progress")
    expect(tab.locator("main")).to_contain_text("Not known yet")
    press(tab, "Label random rows")
    answer_by_keyboard(tab, 8)
    step(tab, "Progress")
    expect(tab.locator("main")).to_contain_text(
        re.compile(r"Very likely \d+% to \d+%, by [4-8] random")
    )


def test_changing_ones_mind(tab, routes):
    routes.answer(routes.call("search?query=script")["rows"], "spam")
    tab.reload()
    step(tab, "Labels")
    line = tab.locator("main li", has=tab.get_by_role("button", name="Edit")).filter(
        has_text="spam"
    )
    line.get_by_role("button", name="Edit").click()
    tab.get_by_label("Name", exact=True).fill("login")
    press(tab, "Save")
    expect(tab.locator("dialog .failure")).to_contain_text("Merge the two instead")
    press(tab, "Merge into this")
    expect(line).to_have_count(0)
    assert list(routes.label_numbers()) == ["billing", "delivery", "login"]
    press(tab, re.compile(r"\d+ rows"))
    tab.locator("dialog li", has_text="script").get_by_role("button", name="Correct").click()
    tab.keyboard.type("/login\n")
    expect(tab.locator("dialog li", has_text="script")).to_have_count(0)


def test_a_narrow_dark_window_needs_no_scrolling_sideways(tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.emulate_media(color_scheme="dark")
    for name in ("Explore", "Label", "Labels", "Progress", "Model"):
        step(tab, name)
        expect(tab.locator("main .card:visible").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_training_can_be_cancelled_and_its_model_tried(tab, command):
    Path(command[3], "labelled-1.textcnn").write_text("an earlier one")
    step(tab, "Model")
    press(tab, "Train")
    press(tab, "Cancel")
    expect(tab.locator("main")).to_contain_text("Cancelled.")
    press(tab, "Train")
    expect(tab.locator("main strong").first).to_have_text(
        re.compile("Trained|failed"), timeout=600_000
    )
    expect(tab.locator("main")).to_contain_text("textcnn score pile.csv -m labelled-2.textcnn")
    row = next(row for row in records(command[3] / "labelled.csv") if row["label"] == "billing")
    tab.get_by_label("Text to try").fill(row["text"])
    tab.keyboard.press("Enter")
    expect(tab.locator("main")).to_contain_text("billingbecause of")
    press(tab, "Its report")
    expect(tab.frame_locator("iframe").locator("body")).to_contain_text("Reliability")
    assert Path(command[3], "labelled-1.textcnn").read_text() == "an earlier one"


def test_a_kill_is_told_and_loses_no_saved_answer(tab, command, routes):
    process, *_, folder = command
    step(tab, "Label")
    answer_by_keyboard(tab, 2)
    answered = routes.call("state")["answered"]
    process.kill()
    expect(tab.locator("#failure")).to_contain_text("is not running")
    assert len(Book(folder / "labelled.csv.labelling/answers.jsonl").answers.of_text) == answered
    assert len(records(folder / "labelled.csv")) == len(TRUTH) + len(ODD)
