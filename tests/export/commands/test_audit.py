from pathlib import Path

import pytest
from project import cli, read_csv, refusal, tag_rows, ticket_rows, write_csv, write_jsonl
from reading import records

OTHER = {"billing": "login", "login": "billing", "delivery": "login"}


@pytest.fixture(autouse=True)
def briefly(here, monkeypatch):
    monkeypatch.setattr("textcnn_training.stage_plans._ROWS_SEEN_IN_AN_AUDIT", 0)


def test_wrong_labels_come_first_with_their_fields_and_places():
    rows = [
        row | {"line": "theirs", "text": f"{row['text']} #{at}"}
        for at, row in enumerate(ticket_rows(300))
    ]
    wrong = {at: rows[at]["label"] for at in range(7, 300, 30)}
    for at, label in wrong.items():
        rows[at]["label"] = OTHER[label]
    rows.append(rows[0] | {"label": OTHER[rows[0]["label"]]})
    rows.append(rows[1] | {"text": "one of its kind", "label": "lone"})
    write_csv("a.csv", rows[:200], delimiter=";")
    write_jsonl("b.jsonl", rows[200:])
    before = Path("a.csv").read_bytes()
    said = cli("audit", "a.csv", "b.jsonl", "-o", "suspects.csv").stdout
    suspects = read_csv("suspects.csv", delimiter=";")
    assert list(suspects[0]) == [
        "id",
        "text",
        "label",
        "line",
        "file",
        "line_",
        "suggested_label",
        "label_score",
    ]
    found = {(row["file"], int(row["line_"])): row["suggested_label"] for row in suspects[:11]}
    wrong[300] = rows[0]["label"]
    assert found == {
        ("a.csv", at + 2) if at < 200 else ("b.jsonl", at - 199): label
        for at, label in wrong.items()
    }
    scores = [float(row["label_score"]) for row in suspects]
    assert scores == sorted(scores)
    assert suspects[-1]["text"] == rows[0]["text"]  # right, but it has a copy that differs
    for part in (
        "billing   login",
        "1 text(s) have different labels",
        "(a.csv, line 2)",
        "1 row(s) could not",
    ):
        assert part in said
    assert Path("a.csv").read_bytes() == before
    assert "also an input" in refusal("audit", "a.csv", "-o", "a.csv", "--force")


@pytest.mark.parametrize("output", ["out.xlsx", "out.parquet", "out.json"])
def test_a_label_that_a_row_lacks_is_suggested(output):
    rows = tag_rows(300)
    complete = next(row for row in rows if len(row["label"]) == 2)
    lacking = {"text": complete["text"] + " please", "label": complete["label"][:1]}
    cli("audit", write_jsonl("rows.jsonl", [*rows, lacking]), "-o", output)
    [row] = [row for row in records(output)[:5] if row["text"] == lacking["text"]]
    assert all(label in row["suggested_label"] for label in complete["label"])


def test_clean_rows_give_a_file_with_a_header_alone():
    cli("audit", write_csv("rows.csv", ticket_rows(300)), "-o", "out.csv")
    assert Path("out.csv").read_text() == "id,text,label,file,line,suggested_label,label_score\n"
