import csv
import gzip
import io
import json

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import TICKETS, cli, read_jsonl, refusal, write_csv, write_jsonl
from reading import examples_in, saved, workbook

from textcnn.formats.opening.compression import compress
from textcnn.formats.rows import json_array, text_lines
from textcnn.formats.rows.csv_records import RecordReader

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


def with_long_window(data):
    """Return a zstd frame of one raw block, which asks for a window of 2 GiB."""
    return b"\x28\xb5\x2f\xfd\x00\xa8" + (len(data) << 3 | 1).to_bytes(3, "little") + data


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
    "packed.csv.bz2": compress(spelled().encode(), "bzip2"),
    "packed.jsonl.xz": compress(JSONL.encode(), "xz"),
    "skippable.jsonl.zst": b"\x50\x2a\x4d\x18\x02\0\0\0ab" + compress(JSONL.encode(), "zstd"),
    "long-window.jsonl.zst": with_long_window(JSONL.encode()),
    "title-with-comma.csv": "Tickets, spring\n\n" + spelled(),
    "prefixed.csv": spelled([(f"__label__{y}", x) for x, y in ROWS], None, delimiter="\t"),
    "fasttext.csv": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "table.parquet": pandas.DataFrame(RECORDS).to_parquet(),
    "book.xlsx": workbook([["Tickets"], [], ["Text", "Label"], *ROWS]),
}


def pairs(name, **options):
    rows = examples_in(name, **options).examples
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
    assert examples_in(path).examples.texts == texts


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
    monkeypatch.setattr(json_array, "_BLOCK", 7)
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
    single, several = (examples_in("m.csv", label_separator=each) for each in (None, "|"))
    assert single.examples.labels == [("a| b",)]
    assert single.skipped == {"without a label": 1, "without a text": 1}
    assert (several.examples.labels, several.examples.task.name) == (
        [("a", "b"), ()],
        "multi-label",
    )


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
    "o.csv": ("It was lovely,feedback\nwhere is my order,question\n", "give --no-header"),
    "p.csv": ("Kommentar,2023\nA fine film.,4\nA dull mess.,2\n", 'found "Kommentar", "2023"'),
    "q.csv": ("a1b2c3d4-0000-1111-2222,fine,good\na1b2c3d4-0000-1111-3333,poor,good\n", "column_2"),
    "r.csv": ("ok,positive\nbad,negative\nfine,positive\n", "no column is clearly the text"),
    "s.csv": ("id,text\n1,one\rtwo\n2,three\n", "s.csv, line 2: a carriage return"),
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
    read = examples_in(write_csv("t.csv", rows)).examples
    assert read.labels == [("caf\u00e9",)] * 2


def test_a_label_typed_in_full_width_letters_matches(here):
    write_csv("t.csv", [{"text": "I was charged twice", "label": "Ｂｉｌｌｉｎｇ"}])
    assert json.loads(cli("evaluate", "t.csv", "-m", TICKETS, "--json").stdout)["accuracy"] == 1


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("sep=,\ntext\nA fine film.\nA dull mess.\n", []),
        ("Answers, spring\n\n,text\n0,A fine film.\n1,A dull mess.\n", []),
        ("Answers, spring\nid,text\n0,A fine film.\n1,A dull mess.\n", []),
        ("Note,2023\nA fine film.,yes\nA dull mess.,no\n", ["--text-column", "Note"]),
        ("A fine film.,feedback\nA dull mess.,question\n", ["--no-header"]),
        (
            "0f8c2d1e-77aa-4b3c-1,A fine film.,1\n0f8c2d1e-77aa-4b3c-2,A dull mess.,0\n",
            [],
        ),
    ],
)
def test_the_header_and_the_text_are_found(here, content, options):
    cli("score", saved("in.csv", content), "-o", "out.jsonl", *options)
    assert [row["predicted_label"] for row in read_jsonl("out.jsonl")] == ["positive", "negative"]


@pytest.mark.parametrize("name", ["in.tsv", "in.txt"])
def test_a_lone_carriage_return_invents_no_row(here, name):
    cli("score", saved(name, "text\none\rtwo\nthree\n"), "-o", "out.jsonl")
    assert [row["text"] for row in read_jsonl("out.jsonl")][-2:] == ["one\rtwo", "three"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [5, 6, 7, 64])
def test_rows_and_line_numbers_do_not_depend_on_where_blocks_end(here, monkeypatch, ending, size):
    monkeypatch.setattr(text_lines, "CHUNK_CHARACTERS", size)
    rows = [(f"row{ending * (at % 3 == 0)} {'x' * at}", "a") for at in range(9)]
    read = examples_in(saved("in.csv", spelled(rows, lineterminator=ending))).examples
    assert read.texts == [text for text, _ in rows]
    assert read.places.lines == [2, 4, 5, 6, 8, 9, 10, 12, 13]


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_stray_quotes_have_no_line_read_more_than_a_few_times(monkeypatch, delimiter):
    lines, fed = [f'a"{delimiter}"b\n'] * 500, []
    real = csv.reader
    monkeypatch.setattr(
        csv, "reader", lambda lines, **how: real((fed.append(0) or x for x in lines), **how)
    )
    records = list(RecordReader(iter([lines]), source="", delimiter=delimiter).records())
    assert len(records) == len(lines)
    assert len(fed) <= 3 * len(lines)


def test_commands_say_how_they_read(here):
    saved("in.csv", "Tickets\n\n" + spelled(delimiter=";"))
    way = 'reading in.csv: csv, split at semicolons, header on line 3; text from "text"'
    assert cli("score", "in.csv", "-m", TICKETS).stderr == way + "\n"
    assert cli("evaluate", "in.csv", "-m", TICKETS).stderr.splitlines() == [
        way + '; label from "label"',
        "  4 rows, single-label: one label a row",
        "  3 labels: billing (2), delivery (1), login (1)",
    ]
