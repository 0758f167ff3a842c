"""`textcnn label` in Chromium. The tests follow one another on one pile."""

import re
from pathlib import Path

import pytest
import toy
from labelling_page import running
from playwright.sync_api import expect
from project import FAST, HOSTILE, ticket_rows, write_csv
from reading import records

import textcnn
from textcnn_labelling.answer_log import AnswerLog
from textcnn_training.checkpoint import load_checkpoint

ROWS = ticket_rows(600)
TRUTH = {row["text"]: row["label"] for row in ROWS}
ODD = [
    *HOSTILE[:2],
    "طلبي لم يصل بعد، أين هو؟",
    "long " * 3000 + "tail",
    "I don’t know",
    "I don't care",
]
COPIED = "a copied text"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelling")
    texts = [*TRUTH, *ODD, *[COPIED] * 3]
    write_csv(
        folder / "pile.csv", [{"text": text, "sent": f"day {at}"} for at, text in enumerate(texts)]
    )
    encoder = toy.tiny_encoder(folder / "encoder", positions=0)
    with running("pile.csv", "-o", "labelled.csv", "--encoder", encoder, cwd=folder) as started:
        started[2].settled()
        yield started


@pytest.fixture
def routes(command):
    return command[2]


@pytest.fixture
def tab(page, command):
    page.goto(command[1])
    yield page
    assert all(url.startswith(command[1].split("#")[0]) for url in page.requested)


@pytest.fixture
def second_tab(browser, command):
    with browser.new_page() as page:
        page.goto(command[1])
        yield page


def press(place, name):
    """It rests first, since a second click on one spot within half a second is ignored."""
    getattr(place, "page", place).wait_for_timeout(520)
    place.get_by_role("button", name=name, exact=True).first.click()


def step(tab, name):
    tab.locator("nav").get_by_role("button", name=name, exact=True).click()


def search(tab, words):
    tab.get_by_label("Search", exact=True).fill(words)
    tab.keyboard.press("Enter")


def edit(tab, name):
    step(tab, "Labels")
    press(
        tab.locator("main li", has=tab.get_by_role("button", name="Edit")).filter(has_text=name),
        "Edit",
    )


def said(tab):
    return expect(tab.locator(".banners .last-change"))


def asked(tab):
    return tab.locator(".asked").inner_text()


def answered(routes):
    return routes.call("state")["answered"]


def answer_by_keyboard(tab, count):
    for _ in range(count):
        text = asked(tab)
        tab.keyboard.type(f"{TRUTH[text]}\n") if text in TRUTH else tab.keyboard.press("ArrowRight")
        expect(tab.locator(".asked")).not_to_have_text(text)


def test_naming_a_group_labels_only_the_ticked_rows_and_can_be_undone_and_redone(tab, routes):
    press(tab, "Name this group")
    tab.get_by_role("checkbox").nth(1).uncheck()
    tab.keyboard.type("2<b>first</b>\n")
    assert answered(routes) == 0  # no two keys label many rows
    tab.keyboard.press("Enter")
    said(tab).to_contain_text(re.compile(r'Gave \d+ rows "<b>first</b>", which is new'))
    assert list(routes.label_numbers()) == ["<b>first</b>"]
    for way, is_labelled in (("Undo", False), ("Redo", True), ("Undo", False)):
        press(tab, way)
        said(tab).to_contain_text("Done again" if is_labelled else "Undone")
        assert bool(answered(routes)) == bool(routes.label_numbers()) == is_labelled


def test_search_marks_and_counts_and_shows_all_of_a_row_as_text(tab):
    for query, text in (("script", ODD[0]), ("طلبي", ODD[2])):
        search(tab, query)
        expect(tab.locator(".rows .text")).to_have_text(text)
    expect(tab.locator(".rows .text")).to_have_css("direction", "rtl")
    expect(tab.locator(".rows li")).to_contain_text(f"sent: day {len(TRUTH) + 2}")
    search(tab, "I DON'T")
    expect(tab.locator("mark", has_text="don")).to_have_text(["don’t", "don't"])
    search(tab, "copied")
    expect(tab.locator("main")).to_contain_text("3 rows found")
    expect(tab.locator(".rows li")).to_contain_text("3 rows have this text")
    search(tab, "long tail")
    press(tab, "Show all of it")
    expect(tab.locator(".rows .text")).to_contain_text("long tail")
    tab.get_by_label("Search by").select_option("by meaning")
    expect(tab.locator(".rows li")).to_have_count(25)


def test_all_the_rows_of_a_group_can_be_reached(tab, routes):
    size = len(routes.call("groups")[0]["keys"])
    press(tab, "Name this group")
    expect(tab.locator("dialog li")).to_have_count(25)
    press(tab, re.compile("^More"))
    expect(tab.locator("dialog li")).to_have_count(min(size, 50))


def test_labelling_by_keyboard(tab, routes):
    step(tab, "Label")
    answer_by_keyboard(tab, 30)
    before, text = routes.settled()["answered"], asked(tab)
    for key in "10":
        tab.keyboard.press(key)
        expect(tab.locator(".asked")).not_to_have_text(text)
        assert answered(routes) > before
        tab.keyboard.press("Control+z")
        expect(tab.locator(".asked")).to_have_text(text)
    assert answered(routes) == before


@pytest.mark.parametrize("word", ["refund", "music", "bill"])
def test_a_word_typed_anywhere_is_the_label_of_one_row_as_it_was_typed(tab, routes, word):
    step(tab, "Label")
    tab.locator(".asked").click()
    labels, row = set(routes.label_numbers()), routes.call("next")
    tab.keyboard.type(f"{word}\n")
    said(tab).to_contain_text(f'"{word}", which is new')
    assert set(routes.label_numbers()) == {*labels, word}
    assert [each["key"] for each in routes.rows(f"labels/{routes.label_numbers()[word]}/rows")] == [
        row["key"]
    ]
    press(tab, "Undo")
    said(tab).to_contain_text("Undone")


def test_a_double_click_answers_one_row_and_undoes_one_change(tab, routes):
    def changes():
        return len(AnswerLog(journal))

    def click_twice(button, pause):
        button.hover()
        for _ in range(2):
            tab.mouse.down()
            tab.mouse.up()
            tab.wait_for_timeout(pause)
        tab.wait_for_timeout(500)

    journal = Path(routes.folder, "labelled.csv.labelling/answers.jsonl")
    step(tab, "Label")
    before = changes()
    for button in (tab.locator(".choices button").first, tab.get_by_role("button", name="Undo")):
        for pause in (120, 300):
            click_twice(button, pause)
    assert changes() == before + 4


def test_a_dialog_that_is_out_of_date_overwrites_nothing_and_shows_what_is_there(tab, routes):
    search(tab, "don't")
    press(tab, "Label many at once")
    expect(tab.locator("dialog")).to_contain_text("2 rows will get the label")
    first, second = routes.rows("search?query=don't")
    routes.answer([first], "login")
    tab.keyboard.type("unsure")  # and not entered
    press(tab, "Save")
    expect(tab.locator("dialog .refusal")).to_contain_text('changed meanwhile: now "login"')
    expect(tab.locator("dialog")).to_contain_text("1 row will get the label")
    press(tab, "Save")
    said(tab).to_contain_text("Gave 1 row")
    numbers = routes.label_numbers()
    assert [row["labels"] for row in routes.rows("search?query=don't")] == [
        [numbers["login"]],
        [numbers["unsure"]],
    ]
    assert second["labels"] is None


def test_two_tabs_keep_out_of_each_others_way(tab, second_tab, routes):
    step(second_tab, "Label")
    expect(second_tab.locator(".choices")).to_contain_text("unsure")
    edit(tab, "unsure")
    tab.get_by_label("Name", exact=True).fill("doubtful")
    press(tab, "Save")
    said(tab).to_contain_text('Renamed "unsure" to "doubtful"')
    press(second_tab, re.compile("unsure"))
    said(second_tab).to_contain_text('"doubtful"')
    assert "unsure" not in routes.label_numbers()

    before = answered(routes)
    edit(second_tab, "doubtful")
    press(tab, "Undo")
    said(tab).to_contain_text("Undone: Renamed")
    assert answered(routes) == before
    second_tab.get_by_label("Description").fill("hard to say")
    press(second_tab, "Save")
    expect(second_tab.locator("dialog .refusal")).to_contain_text('is now "unsure"')
    expect(second_tab.get_by_label("Name", exact=True)).to_have_value("unsure")


def test_merging_says_which_label_goes_and_an_error_ends_with_its_cause(tab, routes):
    edit(tab, "unsure")
    tab.get_by_label("Name", exact=True).fill("login")
    press(tab, "Save")
    expect(tab.locator("dialog .refusal")).to_contain_text("Merge the two instead")
    tab.get_by_label("Name", exact=True).fill("unsure")
    expect(tab.locator(".refusal:visible")).to_have_count(0)
    expect(tab.locator("dialog")).to_contain_text(
        re.compile(r"Remove “unsure”, and give its \d+ rows to")
    )
    press(tab, "Merge")
    said(tab).to_contain_text('Merged "unsure"')
    assert list(routes.label_numbers()) == ["billing", "delivery", "login"]
    press(tab, re.compile(r"^\d+ rows"))
    press(tab.locator("dialog"), "Correct")
    expect(tab.locator(".choices button")).to_have_count(3)


def test_several_labels_can_be_turned_off_again(tab, routes):
    step(tab, "Labels")
    tab.get_by_label("Several labels a row").check()
    said(tab).to_contain_text("Allowed several")
    routes.answer(routes.rows("search?query=copied"))
    tab.get_by_label("Several labels a row").uncheck()
    said(tab).to_contain_text('and gave 3 rows (“a copied text”) "other"')
    expect(tab.locator("main li", has_text="other").first).to_contain_text("3 rows")


def test_measuring_offers_every_label(tab, routes):
    rows = routes.rows("search?query=e")[-9:]
    made = [routes.answer([row], f"label {at}")["change"] for at, row in enumerate(rows)]
    tab.reload()
    step(tab, "Progress")
    expect(tab.locator("main")).to_contain_text("Not known yet")
    press(tab, "Label random rows")
    expect(tab.locator(".choices button")).to_have_count(13)
    for change in made:
        routes.call("undo", "POST", change=change)
    answer_by_keyboard(tab, 12)
    expect(tab.locator(".accuracy")).to_contain_text("train a model")


def test_a_narrow_dark_window_shows_a_dialog_with_its_error(tab):
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.emulate_media(color_scheme="dark")
    for name in ("Label", "Labels", "Progress", "Model", "Explore"):
        step(tab, name)
        expect(tab.locator("main .card:visible").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    press(tab, "Name this group")
    tab.locator("dialog li").last.scroll_into_view_if_needed()
    tab.keyboard.type("[a, b]")
    press(tab, "Save")
    for part in (".refusal", ".primary", "p:text('will get the label')"):
        expect(tab.locator(f"dialog {part}")).to_be_in_viewport(ratio=1)
    assert tab.locator("dialog li .text").first.bounding_box()["width"] > 180


def test_one_accuracy_comes_from_measuring_rows_that_the_model_never_learned(tab, routes):
    Path(routes.folder, "labelled-1.textcnn").write_text("an earlier one")
    Path(routes.folder, "scored.csv").touch()
    step(tab, "Model")
    press(tab, "Train")
    press(tab, "Cancel")
    expect(tab.locator("main")).to_contain_text("Cancelled.")
    press(tab, "Train")
    expect(tab.locator("main progress")).to_be_visible()
    expect(tab.locator("main strong").first).to_have_text(
        re.compile("Trained|failed"), timeout=600_000
    )
    expect(tab.locator("main")).to_contain_text(
        "score pile.csv -m labelled-2.textcnn -o scored-2.csv"
    )
    assert Path(routes.folder, "labelled-1.textcnn").read_text() == "an earlier one"
    measuring = routes.rows("lists/measuring")
    learned = load_checkpoint(routes.folder / "labelled-2.pt").learned
    assert not learned.among([row["text"] for row in measuring]).any()

    tab.get_by_label("Text to try").fill("I was charged twice")
    tab.keyboard.press("Enter")
    expect(tab.locator("main")).to_contain_text("because of")
    figure, share = (
        tab.locator(".accuracy .figure").inner_text(),
        routes.call("accuracy")["accuracy"]["share"],
    )
    press(tab, "Its report")
    expect(tab.frame_locator("iframe").locator("body")).to_contain_text(f"{share:.1%}accuracy")
    press(tab, "Close")
    routes.call("several", "PUT", several=True)
    for name in ("Progress", "Measure"):
        step(tab, name)
        expect(tab.locator(".accuracy .figure")).to_have_text(figure)
    routes.call("several", "PUT", several=False)


def test_a_slip_in_measuring_can_be_corrected_with_no_suggestion_in_view(tab, routes):
    model = textcnn.load(routes.folder / "labelled-2.textcnn")
    row = next(
        it
        for it in routes.rows("lists/measuring")
        if model.classify(it["text"]).label == TRUTH[it["text"]]
    )
    share = routes.call("accuracy")["accuracy"]["share"]
    routes.answer([row], "other")
    assert routes.call("accuracy")["accuracy"]["share"] < share
    assert row["key"] not in routes.call("doubts")["suggested"]
    step(tab, "Measure")
    press(tab, "Check your answers")
    press(tab.locator("dialog li", has_text=row["text"]), "Correct")
    expect(tab.locator("dialog .choices bdi")).to_have_text(list(routes.label_numbers()))
    tab.keyboard.type(f"{TRUTH[row['text']]}\n")
    expect(tab.locator("dialog")).to_have_count(1)
    assert routes.call("accuracy")["accuracy"]["share"] == share


def test_a_kill_is_told_and_loses_no_saved_answer(tab, command, routes):
    step(tab, "Label")
    answer_by_keyboard(tab, 2)
    keys = {
        key
        for label in routes.label_numbers().values()
        for key in routes.call(f"labels/{label}/rows")["keys"]
    }
    command[0].kill()
    expect(tab.locator("#failure")).to_contain_text("is not running")
    entries = AnswerLog(routes.folder / "labelled.csv.labelling/answers.jsonl").answers.entries
    assert {key for key in entries if entries[key].labels} == keys
    assert len(records(routes.folder / "labelled.csv")) == len(TRUTH) + len(ODD) + 3


def test_next_month_answers_for_a_new_label_alone_train_and_keep_the_old_labels(page, tmp_path):
    new = [f"hello, please send a quote for {count} licences" for count in range(30)]
    write_csv(tmp_path / "new.csv", [{"text": text} for text in [*TRUTH, *new]])
    flags = (
        "new.csv",
        "-o",
        "more.csv",
        "--encoder",
        toy.tiny_encoder(tmp_path / "encoder", positions=0),
    )
    with running(*flags, "-m", FAST, cwd=tmp_path) as (_, _, routes):
        routes.answer(routes.rows("search?query=quote")[:20], "sales")
    with running(*flags, cwd=tmp_path) as (_, address, routes):
        page.goto(address)
        step(page, "Measure")
        answer_by_keyboard(page, 8)
        expect(page.locator(".accuracy")).to_contain_text("100%The accuracy of fast")
        step(page, "Progress")
        expect(page.locator(".weakest")).not_to_contain_text(re.compile("Measuring|no rows"))
        model = textcnn.load(tmp_path / routes.trained()["path"])
    assert model.predict(new[-1:]).tolist() == ["sales"]
    assert (model.predict(list(TRUTH)) == list(TRUTH.values())).mean() > 0.9
