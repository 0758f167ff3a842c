import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import TICKETS, cli, read_jsonl, refusal, write_csv, write_jsonl

from textcnn.formats import json_rows, text_lines
from textcnn.formats.inputs import compress
from textcnn.formats.labelled import read_labelled
from textcnn.formats.options import ReadOptions

ROWS = [
    ("hello, I was charged twice", "billing"),
    ('the "express" parcel is late; très late', "delivery"),
    ("cannot sign in\x85at all\u2028today", "login"),
    ("hi, I want a refund please", "billing"),
]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def spelled(rows=ROWS, header=("text", "label"), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(
        [header, *rows] if header else rows
    )
    return text.getvalue()


def workbook(rows, *more_sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for title in more_sheets:
        book.create_sheet(title).append(["notes"])
    book.save(data)
    return data.getvalue()


JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
FORMS = {
    "clean.csv": spelled(),
    "bom.csv": "\ufeff" + spelled(),
    "semicolons.csv": spelled(delimiter=";"),
    "sep-line.csv": "sep=;\n" + spelled(delimiter=";"),
    "tabs.csv": spelled(delimiter="\t"),
    "crlf.csv": spelled(lineterminator="\r\n"),
    "cr.csv": spelled(lineterminator="\r"),
    "all-quoted.csv": spelled(quoting=csv.QUOTE_ALL),
    "title.csv": "Tickets, exported on Monday\n\n" + spelled(),
    "padded-title.csv": "Reviews,\n,\n" + spelled(),
    "empty-rows.csv": spelled().replace("\n", "\n,\n\n"),
    "trailing-commas.csv": spelled().replace("\n", ",,\n"),
    "index.csv": pandas.DataFrame(RECORDS).to_csv(),
    "no-header.csv": spelled(header=None),
    "no-header-label-first.tsv": spelled([row[::-1] for row in ROWS], None, delimiter="\t"),
    "NAMES.CSV": spelled(header=(" Message ", "CATEGORY")),
    "padded-labels.csv": spelled([(text, f" {label} ") for text, label in ROWS]),
    "space-before-quote.csv": "label, text\n"
    + "".join('{}, "{}"\n'.format(y, x.replace('"', '""')) for x, y in ROWS),
    "quoted.tsv": spelled(delimiter="\t"),
    "unquoted.tsv": "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in ROWS),
    "excel-text.txt": spelled(delimiter="\t"),
    "no-extension": spelled(),
    "rows.jsonl": JSONL,
    "gaps.jsonl": "\ufeff\n" + JSONL.replace("\n", "\r\n \r\n"),
    "lines.json": JSONL,
    "array.json": json.dumps(RECORDS, indent=2),
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "packed.csv.gz": gzip.compress(spelled().encode()),
    "packed.jsonl.zst": compress(JSONL.encode(), "zstd"),
    "table.parquet": pandas.DataFrame(RECORDS).to_parquet(),
    "book.xlsx": workbook([["Tickets"], [], ["Text", "Label"], *ROWS]),
}


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def pairs(name, **options):
    rows = read_labelled([name], ReadOptions(**options))
    return [(text, label) for text, [label] in zip(rows.texts, rows.labels, strict=True)]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_like_the_clean_one(here, name):
    saved(name, FORMS[name])
    assert pairs(name) == ROWS  # what `train` gets
    assert json.loads(cli("evaluate", name, "-m", TICKETS, "--json").stdout)["accuracy"] == 1
    cli("score", name, "-m", TICKETS, "-o", "out.jsonl")
    assert [row["predicted_label"] for row in read_jsonl("out.jsonl")] == [y for _, y in ROWS]


@pytest.mark.parametrize(
    "name", ["clean.csv", "rows.jsonl", "array.json", "packed.csv.gz", "table.parquet", "book.xlsx"]
)
def test_standard_input_needs_no_format(here, name):
    figures = json.loads(cli("evaluate", "-", "-m", TICKETS, "--json", stdin=FORMS[name]).stdout)
    assert (figures["rows"], figures["accuracy"]) == (4, 1)


CELLS = st.text('ab ,;"\t\n\r\x85é', max_size=12).map(lambda text: f"x{text}y")


@given(texts=st.lists(CELLS, min_size=1, max_size=6), delimiter=st.sampled_from(",;"))
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_csv(path, [{"label": "a", "text": text} for text in texts], delimiter=delimiter)
    assert read_labelled([str(path)], ReadOptions()).texts == texts


def test_stray_quotes_in_a_tsv_swallow_no_row(here):
    rows = [
        ('"opens here', "a"),
        ("between", "b"),
        ('closes here"', "a"),
        ('"Good" film', "b"),
        ('"never closed', "a"),
    ]
    assert pairs(saved("s.tsv", "text\tlabel\n" + "".join(f"{x}\t{y}\n" for x, y in rows))) == rows


def test_line_breaks_inside_quotes_and_fields_of_megabytes(here):
    rows = [("one\r\ntwo\n\nthree", "a b"), ("word " * 600_000, "007")]
    for delimiter in ",\t":
        assert pairs(saved("big.csv", spelled(rows, delimiter=delimiter))) == rows


def test_an_array_is_read_across_its_blocks(here, monkeypatch):
    monkeypatch.setattr(json_rows, "_BLOCK", 7)
    assert pairs(saved("a.json", FORMS["array.json"])) == ROWS


def test_a_folder_for_each_class(here):
    for number, (text, label) in enumerate(ROWS):
        (here / "mail" / label).mkdir(parents=True, exist_ok=True)
        saved(f"mail/{label}/{number}.txt", text)
    saved("mail/.DS_Store", b"\xff")
    assert sorted(pairs("mail")) == sorted(ROWS)


def test_a_path_reaches_into_json_and_columns_are_joined(here):
    write_jsonl(
        "n.jsonl",
        [
            {"title": "Hi", "meta": {"Body": "there"}, "label": 3},
            {"title": None, "meta": {"Body": "alone"}, "label": 4},
        ],
    )
    assert pairs("n.jsonl", text_columns=("TITLE", "meta.body")) == [("Hi\nthere", 3), ("alone", 4)]


def test_unlabelled_rows_are_counted_and_label_lists_are_split(here):
    saved("m.csv", "text,label\none,a| b\ntwo,\n,a\n")
    single, several = (
        read_labelled(["m.csv"], ReadOptions(label_separator=each)) for each in (None, "|")
    )
    assert (single.labels, single.without_label, single.without_text) == ([("a| b",)], 1, 1)
    assert (several.labels, several.multi_label) == ([("a", "b"), ()], True)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_can_be_given(here, encoding):
    saved("e.csv", spelled(ROWS[:2]).encode(encoding))
    assert "--encoding" in refusal("score", "e.csv")
    assert pairs("e.csv", encoding=encoding) == ROWS[:2]


MISTAKES = {
    "a.csv": (
        "Note,Stars\nfine,good\nawful,bad\n",
        'no column "text"; found "Note", "Stars". Choose one with --text-column',
    ),
    "b.csv": (
        "body,review\nfine,good\n",
        'more than one column could be the text; found "body", "review"',
    ),
    "c.csv": ("text,text\nfine,good\n", 'two columns are named "text"'),
    "d.csv": ('text,label\n"one\ntwo",a\nthree, four,b\n', "d.csv, line 4: 3 fields"),
    "e.csv": ('text,label\none,a\n"two,b\nthree,a\n', "e.csv, line 3: a quote"),
    "f.csv": (b"text,label\none,a\ncaf\xe9,b\n", "f.csv, line 3: the bytes are not UTF-8"),
    "g.jsonl": ('{"text": "a"}\n\n{"text": \n', "g.jsonl, line 3: not valid JSON"),
    "h.jsonl": ('{"text": "a"}\n{"text": ["b"]}\n', "h.jsonl, line 2: the text is a list"),
    "i.json": ('[{"text": "a"},\n{"text": "b"}', "i.json, line 2: expected"),
    "j.jsonl.gz": (gzip.compress(JSONL.encode())[:-12], "truncated"),
    "k.jsonl.zst": (FORMS["packed.jsonl.zst"][:-5], "truncated"),
    "l.parquet": (FORMS["table.parquet"][:-5], "not a readable Parquet file"),
    "m.xlsx": (
        workbook([["text"], ["a"]], "Notes"),
        'found "Sheet", "Notes". Choose one with --sheet',
    ),
    "n.xlsx": (FORMS["book.xlsx"][:-50], "not a readable xlsx"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named_and_nothing_is_left_behind(here, name):
    content, message = MISTAKES[name]
    assert message in refusal("score", saved(name, content), "-o", "out.jsonl")
    assert [path.name for path in here.iterdir()] == [name]


def test_an_overlong_line_is_set_aside_without_being_held(here, monkeypatch):
    monkeypatch.setattr(text_lines, "MAX_ROW_CHARACTERS", 100)
    saved("long.txt", "one\n" + "x" * 5000 + "\nthree\n")
    cli("score", "long.txt", "-o", "out.jsonl", "--rejects", "bad.jsonl")
    assert [row["text"] for row in read_jsonl("out.jsonl")] == ["one", "three"]
    assert [row["line"] for row in read_jsonl("bad.jsonl")] == [2]


def test_a_label_is_the_same_however_its_accent_is_stored(here):
    rows = [{"text": "a", "label": "caf\u00e9"}, {"text": "b", "label": "cafe\u0301"}]
    read = read_labelled([write_csv("t.csv", rows)], ReadOptions())
    assert read.labels == [("caf\u00e9",)] * 2


def test_a_label_typed_in_full_width_letters_matches(here):
    write_csv("t.csv", [{"text": "I was charged twice", "label": "Ｂｉｌｌｉｎｇ"}])
    assert json.loads(cli("evaluate", "t.csv", "-m", TICKETS, "--json").stdout)["accuracy"] == 1
