from pathlib import Path

from project import HOSTILE, TICKETS, altered, cli, ticket_rows, write_jsonl

import textcnn


def opened(page, name):
    page.goto(Path(name).resolve().as_uri())
    assert page.requested == [page.url]
    assert page.locator("script, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_explanation_page_shades_the_text_and_marks_the_winners(here, page):
    Path("m.textcnn").write_bytes(altered(TICKETS, labels=HOSTILE[:3]))
    text = f"hello, charged twice {HOSTILE[0]} <img src=x onerror=alert(2)> 今天"
    cli("explain", text, "-m", "m.textcnn", "--label", HOSTILE[0], "-o", "why.html")
    opened(page, "why.html")
    assert (page.inner_text("h1"), page.inner_text(".large")) == (HOSTILE[0], text)
    assert (
        page.locator(".large .s4, .large .s-4").first.evaluate(
            "e => getComputedStyle(e).backgroundColor"
        )
        != "rgba(0, 0, 0, 0)"
    )
    assert page.locator("svg").count() == 5
    assert page.locator(".winner").count() == 8 + 8 + 4  # every max filter


def test_a_notebook_gets_the_same_and_a_long_text_keeps_its_winners(page, tickets):
    page.set_content(
        "<h1>mine</h1>" + tickets.explain("thanks " * 5000 + "forgot my password")._repr_html_()
    )
    assert page.locator(".winner").count() == 20
    assert page.locator("h1").first.evaluate("e => getComputedStyle(e).fontSize") == "32px"


def test_the_report_shows_confusions_charts_and_mistakes(here, page):
    rows = ticket_rows(60, seed=2)
    rows.append({"text": f"hello, I want a refund, thanks {HOSTILE[0]}", "label": HOSTILE[0]})
    cli("evaluate", write_jsonl("t.jsonl", rows), "-m", TICKETS, "-o", "report.html")
    opened(page, "report.html")
    titles = page.locator("h2").all_inner_texts()
    assert {"Reliability", "Precision against coverage", "Training", "Confusion matrix"} <= set(
        titles
    )
    assert sum(int(text or 0) for text in page.locator(".matrix td").all_inner_texts()) == 61
    [mistake] = page.locator(".mistake").all_inner_texts()
    predicted = textcnn.load(TICKETS).classify(rows[-1]["text"]).label
    assert f"labelled {HOSTILE[0]}, predicted {predicted}" in mistake
    assert "t.jsonl, line 61" in mistake


def test_a_matrix_of_150_labels_scrolls_under_its_names(here, page):
    rows = [row | {"label": f"queue_{at % 150}"} for at, row in enumerate(ticket_rows(300))]
    cli("evaluate", write_jsonl("t.jsonl", rows), "-m", TICKETS, "-o", "report.html")
    opened(page, "report.html")
    frame = page.locator(".scroll:has(.matrix)")
    frame.evaluate("e => e.scrollTo(9999, 9999)")
    box = frame.bounding_box()
    assert abs(page.locator(".matrix tbody th").last.bounding_box()["x"] - box["x"]) < 2
    assert abs(page.locator(".matrix thead th").last.bounding_box()["y"] - box["y"]) < 2
