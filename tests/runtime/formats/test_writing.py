import datetime
import decimal
import gzip
import json
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from project import (
    HOSTILE,
    TAGS,
    TICKETS,
    altered,
    cli,
    read_csv,
    read_jsonl,
    refusal,
    ticket_rows,
    write_csv,
    write_jsonl,
)

from textcnn.formats.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_tables

OUTPUTS = ["o.csv", "o.tsv", "o.jsonl", "o.json", "o.csv.gz", "o.json.zst", "o.parquet", "o.xlsx"]


def score(*arguments):
    return cli("score", *arguments, "-m", TICKETS)


def records(name):
    rows = []
    for table in read_tables(Input(Path(name), Path(name)), ReadOptions()):
        table.parse()
        rows += table.dicts()
    return rows


@pytest.mark.parametrize("output", OUTPUTS)
def test_every_row_comes_out_in_order_with_its_fields(here, output):
    rows = ticket_rows(4500)  # two chunks
    rows[1]["text"] += ' "quoted",\ttabbed\nbroken'
    score(write_csv("in.csv", rows), "-o", output)
    written = records(output)
    assert list(written[0]) == ["id", "text", "label", "predicted_label", "predicted_score"]
    assert [{key: row[key] for key in rows[0]} for row in written] == rows
    assert [row["predicted_label"] for row in written] == [row["label"] for row in rows]


@pytest.mark.parametrize("output", OUTPUTS)
def test_an_input_without_rows_gives_a_readable_output(here, output):
    Path("in.csv").write_text("id,text\n")
    score("in.csv", "-o", output)
    assert records(output) == []


def test_a_csv_keeps_its_own_spelling_and_dialect(here):
    Path("in.csv").write_text('\ufeff;text;price\n0;"charged twice";1,50\n1\n')
    score("in.csv", "-o", "out.csv")
    header, first, blank = Path("out.csv").read_text().splitlines()
    assert header == "\ufeff;text;price;predicted_label;predicted_score"
    assert first.startswith('0;"charged twice";1,50;billing;0.')
    assert blank == "1;;;;"


def test_json_keeps_its_own_spelling(here):
    line = (
        '{"n":1.50,"big":123456789012345678901234567890,"odd":NaN,"text":"charged twice \\ud800"}'
    )
    Path("in.jsonl").write_text(line + '\n{}\n{"text": " "}\n')
    first, *blank = score("in.jsonl").stdout.splitlines()
    assert first.startswith(line[:-1] + ', "predicted_label": "billing"')
    assert [json.loads(row)["predicted_score"] for row in blank] == [None, None]
    score("in.jsonl", "-o", "out.csv")
    assert list(read_csv("out.csv")[0].values())[:2] == ["1.50", "123456789012345678901234567890"]


@pytest.mark.parametrize("output", ["o.csv", "o.parquet", "o.xlsx"])
def test_a_field_that_appears_late_is_not_lost(here, output):
    score(
        write_jsonl("in.jsonl", [{"text": "a"}] * 5000 + [{"text": "b", "late": "here"}]),
        "-o",
        output,
    )
    assert records(output)[-1]["late"] == "here"


def test_parquet_types_stay(here):
    table = pyarrow.table(
        {
            "text": pyarrow.array(["charged twice", None]).dictionary_encode(),
            "small": pyarrow.array([1, None], pyarrow.int8()),
            "price": [decimal.Decimal("1.50"), None],
            "when": pyarrow.array([1, 2], pyarrow.timestamp("ns", "UTC")),
            "nested": [{"a": [1]}, None],
        }
    )
    pyarrow.parquet.write_table(table, "in.parquet")
    score("in.parquet", "-o", "out.parquet")
    written = pyarrow.parquet.read_table("out.parquet")
    assert written.select(table.column_names).equals(pyarrow.parquet.read_table("in.parquet"))
    assert written["predicted_label"].to_pylist() == ["billing", None]


def test_in_xlsx_every_text_is_a_text_cell_and_other_cells_keep_their_type(here):
    book, day = openpyxl.Workbook(), datetime.datetime(2026, 1, 2, 3, 4)
    book.active.append(["text", "code", "count", "day", "done"])
    book.active.append(["charged twice", "007", 7, day, True])
    book.save("in.xlsx")
    score("in.xlsx", "-o", "same.xlsx")
    assert list(records("same.xlsx")[0].values())[:5] == ["charged twice", "007", 7, day, True]
    score(write_jsonl("in.jsonl", [{"text": text} for text in HOSTILE]), "-o", "out.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active["A"]} == {"s"}
    assert [row["text"] for row in records("out.xlsx")] == HOSTILE


def test_a_text_too_long_for_a_cell_is_refused_not_cut(here):
    write_jsonl("in.jsonl", [{"text": "a"}, {"text": "word " * 7000}])
    assert "in.jsonl, line 2: a field is longer" in refusal("score", "in.jsonl", "-o", "out.xlsx")


def test_escape_formulas_covers_titles_cells_and_labels(here):
    Path("m.textcnn").write_bytes(altered(TICKETS, labels=["=a", "+b", "@c"]))
    write_csv("in.csv", [{"text": "=charged twice", "=title": "-1.5"}])
    cli("score", "in.csv", "-m", "m.textcnn", "-o", "out.csv", "--escape-formulas")
    [row] = read_csv("out.csv")
    assert list(row.items())[:3] == [
        ("text", "'=charged twice"),
        ("'=title", "-1.5"),
        ("predicted_label", "'=a"),
    ]


def test_a_clash_names_prefix(here):
    write_csv("in.csv", [{"text": "charged twice", "predicted_label": "old"}])
    for output in ("o.csv", "o.jsonl"):
        assert "--prefix" in refusal("score", "in.csv", "-o", output)
    score("in.csv", "-o", "o.csv", "--prefix", "new_", "--all-scores")
    [row] = read_csv("o.csv")
    assert (row["predicted_label"], row["new_predicted_label"]) == ("old", "billing")
    assert row["new_score_billing"] == row["new_predicted_score"]


def test_plain_lines_come_out_line_for_line(here):
    lines = cli(
        "score", "-", "-m", TICKETS, stdin="charged twice\n\ncannot sign in"
    ).stdout.splitlines()
    assert [line.split("\t")[:2] for line in lines] == [
        ["charged twice", "billing"],
        ["", ""],
        ["cannot sign in", "login"],
    ]


def test_labels_keep_their_type_and_several_are_a_list(here):
    Path("m.textcnn").write_bytes(altered(TAGS, labels=[1, 2, 3]))
    write_jsonl(
        "in.jsonl", [{"text": "hello, charged twice, thanks and urgent, cannot sign in, again"}]
    )
    for output in ("o.jsonl", "o.parquet"):
        cli("score", "in.jsonl", "-m", "m.textcnn", "-o", output)
        assert sorted(records(output)[0]["predicted_labels"]) == [1, 3]


def test_a_folder_mirrors_names_and_compression(here):
    (here / "in" / "sub").mkdir(parents=True)
    write_jsonl("in/a.jsonl", ticket_rows(3))
    Path("in/empty.jsonl").touch()
    Path("in/_SUCCESS").touch()
    Path("in/sub/b.csv.gz").write_bytes(gzip.compress(b"text\ncharged twice\n"))
    score("in", "-o", "out/")
    assert sorted(path.as_posix() for path in Path("out").rglob("*")) == [
        "out/a.jsonl",
        "out/empty.jsonl",
        "out/sub",
        "out/sub/b.csv.gz",
    ]
    assert len(read_jsonl("out/a.jsonl")) == 3
    assert gzip.decompress(Path("out/sub/b.csv.gz").read_bytes()).startswith(
        b"text,predicted_label"
    )


def test_several_files_join_under_one_header(here):
    write_csv("a.csv", [{"id": "1", "text": "x"}])
    write_csv("b.csv", [{"text": "y", "note": "n"}], delimiter=";")
    score("a.csv", "b.csv", "-o", "out.csv")
    assert [list(row.values())[:3] for row in read_csv("out.csv")] == [
        ["1", "x", ""],
        ["", "y", "n"],
    ]
