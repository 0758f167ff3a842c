import datetime
import decimal
import gzip
import json
import sys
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
from reading import records, saved

from textcnn.formats.opening.inputs import Input
from textcnn.formats.options import ReadOptions
from textcnn.formats.reader import read_chunks

OUTPUTS = ["o.csv", "o.tsv", "o.jsonl", "o.json", "o.csv.gz", "o.json.zst", "o.parquet", "o.xlsx"]


def score(*arguments):
    return cli("score", *arguments, "-m", TICKETS)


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


def parquet(**columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), "in.parquet")
    return "in.parquet"


def test_json_lines_named_json_stay_lines_and_others_become_an_array(here):
    saved("in.json.gz", gzip.compress(b'{"text": "a"}\n{"text": "b"}\n'))
    score("in.json.gz", "-o", "out.json")
    assert [row["text"] for row in read_jsonl("out.json")] == ["a", "b"]
    score(write_jsonl("in.jsonl", [{"text": "a"}]), "-o", "array.json")
    assert len(json.loads(Path("array.json").read_text())) == 1


def test_a_csv_in_another_encoding_comes_out_marked_as_utf_8(here):
    saved("in.csv", "id;text\n1;très bien\n".encode("cp1252"))
    score("in.csv", "--encoding", "cp1252", "-o", "out.csv")
    assert (
        Path("out.csv")
        .read_text()
        .startswith("\ufeffid;text;predicted_label;predicted_score\n1;très")
    )


@pytest.mark.parametrize("header", ["text,a,a,a_3", "text,a_3,a,a", "text,,column_2,"])
@pytest.mark.parametrize("output", ["o.jsonl", "o.parquet", "o.tsv", "o.xlsx"])
def test_repeated_titles_lose_no_column(here, header, output):
    score(saved("in.csv", f"{header}\nhello,1,2,3\n"), "-o", output)
    assert list(records(output)[0].values())[:4] == ["hello", "1", "2", "3"]


def test_xlsx_keeps_every_digit_and_old_dates_and_texts_that_look_escaped(here):
    fine = datetime.datetime(2020, 1, 2, 3, 4, 5, 678901)
    row = {
        "text": "a_x1234_b_x000D_\x01",
        "number": 0.1 + 0.2,
        "old": datetime.date(1850, 3, 1),
        "fine": fine,
    }
    score(parquet(**{name: [value] for name, value in row.items()}), "-o", "out.xlsx")
    assert list(records("out.xlsx")[0].values())[:4] == [
        row["text"],
        0.1 + 0.2,
        "1850-03-01",
        str(fine),
    ]


def test_more_columns_than_a_sheet_holds_are_refused(here):
    write_csv("in.csv", [{"text": "a"} | {f"c{at}": "" for at in range(16_382)}])
    assert "16,385 columns" in refusal("score", "in.csv", "-o", "out.xlsx")
    score("in.csv", "-o", "out.jsonl")
    assert len(read_jsonl("out.jsonl")[0]) == 16_385


@pytest.mark.parametrize(
    ("first", "later"),
    [(1.5, True), ([1.5], [True]), ({"a": 1.5}, {"a": True}), (1, "a"), (0.5, 2**60 + 1)],
)
@pytest.mark.parametrize("between", [1, 5000])
def test_values_that_no_parquet_column_holds_together_name_the_row(here, first, later, between):
    rows = [{"text": "a", "x": first}, *[{"text": "b"}] * between, {"text": "c", "x": later}]
    assert f"in.jsonl, line {between + 2}: " in refusal(
        "score", write_jsonl("in.jsonl", rows), "-o", "o.parquet"
    )
    assert not Path("o.parquet").exists()


def test_numbers_that_json_lacks_are_spelled_as_valid_json(here):
    score(
        parquet(text=["a"], x=[float("nan")], y=[[float("inf"), -float("inf")]]), "-o", "out.jsonl"
    )
    row = json.loads(Path("out.jsonl").read_text(), parse_constant=pytest.fail)
    assert (row["x"], row["y"]) == (None, ["Infinity", "-Infinity"])


def not_utf_8():
    return parquet(text=pyarrow.array([b"a", b"\xff"]).view(pyarrow.string()))


def endless_date():
    return parquet(
        text=["a", "b"], day=pyarrow.array([1, 2**31 - 1], pyarrow.int32()).view(pyarrow.date32())
    )


def deep():
    return saved("in.jsonl", '{"text": "a"}\n{"text": "b", "x": ' + "[" * 1010 + "]" * 1010 + "}\n")


only_on_python_3_11 = pytest.mark.skipif(
    sys.version_info >= (3, 12), reason="later Pythons can write this depth"
)


def odd_key():
    return write_jsonl("in.jsonl", [{"text": "a"}, {"text": "b", "\ud800": 1}])


@pytest.mark.parametrize(
    ("make", "output"),
    [
        (not_utf_8, "o.csv"),
        (endless_date, "o.csv"),
        pytest.param(deep, "o.xlsx", marks=only_on_python_3_11),
        (odd_key, "o.parquet"),
    ],
)
def test_a_row_that_cannot_be_converted_is_named_or_set_aside(here, make, output):
    assert "line 2: " in refusal("score", make(), "-o", output)
    score(make(), "-o", output, "--rejects", "bad.jsonl")
    assert [row["text"] for row in records(output)] == ["a"]
    assert [row["line"] for row in read_jsonl("bad.jsonl")] == [2]


def test_two_parquet_columns_of_one_name_are_refused(here):
    pyarrow.parquet.write_table(
        pyarrow.table([["a"], [1], [2]], names=["text", "x", "x"]), "in.parquet"
    )
    assert 'two columns are named "x"' in refusal("score", "in.parquet", "-o", "o.jsonl")


def test_string_views_can_be_filtered(here):
    pytest.importorskip("pyarrow", minversion="21", reason="older ones cannot write this input")
    texts = pyarrow.array(["charged twice", "cannot sign in"], pyarrow.string_view())
    score(parquet(text=texts), "--keep", "login", "-o", "o.jsonl")
    assert [row["text"] for row in read_jsonl("o.jsonl")] == ["cannot sign in"]


def test_a_repeated_long_text_comes_in_chunks_of_ordinary_size(here):
    texts = pyarrow.DictionaryArray.from_arrays([0] * 300, ["word " * 50_000])
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), "in.parquet", store_schema=False)
    chunks = list(read_chunks(Input.of_file(Path("in.parquet")), ReadOptions()))
    assert sum(map(len, chunks)) == 300
    assert max(chunk.arrow.nbytes for chunk in chunks) < 2 << 20
    assert chunks[0].arrow.schema.types == [pyarrow.string()]


def test_blank_texts_of_a_parquet_column_get_no_prediction(here):
    score(parquet(text=["", " \u3000", "\u3042", " charged twice"]), "-o", "o.jsonl")
    assert [row["predicted_label"] is None for row in read_jsonl("o.jsonl")] == [
        True,
        True,
        False,
        False,
    ]
