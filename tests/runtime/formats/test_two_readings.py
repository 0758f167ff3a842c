"""Files that a first guess would misread."""

import json
from pathlib import Path

import pytest
from project import (
    PRICES,
    TAGS,
    TICKETS,
    TYPED,
    altered,
    cli,
    read_csv,
    refusal,
    ticket_rows,
    write_csv,
    write_jsonl,
)
from reading import examples_in, saved

import textcnn
import textcnn.fasttext
from textcnn.formats.labels.label_list import read_label_list
from textcnn.formats.reading_log import ReadingLog

pytestmark = pytest.mark.usefixtures("here")


def labels_of(name, content, **options):
    return examples_in(saved(name, content), **options).examples.labels


def jsonl(*labels):
    return "".join(
        json.dumps({"text": f"text {at}", "label": each}) + "\n" for at, each in enumerate(labels)
    )


@pytest.mark.parametrize(
    ("name", "content", "options", "labels"),
    [
        ("a.jsonl", jsonl([0.8, 0.1, 0.1], [0.2, 0.7, 0.1]), {}, [(0,), (1,)]),
        ("a.csv", "text,Labels,Labels\none,x,\ntwo,x,y\n", {}, [("x",), ("x", "y")]),
        ("a.txt", "__label__x__label__y one\n__label__y two\n", {}, [("x", "y"), ("y",)]),
        (
            "a.csv",
            'text,label\none,x\ntwo,"{""choices"": [""x"", ""y""]}"\n',
            {},
            [("x",), ("x", "y")],
        ),
        (
            "a.jsonl",
            jsonl([{"uri": "x"}, {"uri": "y"}], [{"uri": "y"}]),
            {"label_columns": ("label.*.uri",)},
            [("x", "y"), ("y",)],
        ),
        (
            "a.jsonl",
            '{"text": "one", "meta": {"a.b": "x"}}\n',
            {"label_columns": ("meta.a.b",)},
            [("x",)],
        ),
        ("a.csv", "text,x,y\none,3,1\ntwo,0,2\n", {"label_columns": ("x", "y")}, [("x",), ("y",)]),
        ("a.csv", "text,label\none,Spam\ntwo,spam\nsix,spam\n", {}, [("spam",)] * 3),
        ("a.csv", "text,label\rone,x\rtwo,y\r", {}, [("x",), ("y",)]),
    ],
)
def test_the_labels_are_those_that_were_meant(name, content, options, labels):
    assert labels_of(name, content, **options) == labels


def test_a_list_of_objects_is_advised_a_path_that_takes_every_item():
    saved("a.jsonl", jsonl([{"uri": "x"}, {"uri": "y"}]))
    assert "'label.*.uri'" in refusal("evaluate", "a.jsonl", "-m", TAGS)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["80", "12.500", "1.200"], [80, 12500, 1200]),
        (["2", "1,250"], [2, 1250]),
        (["0.125", "1.500"], [0.125, 1.5]),
        (["2,5", "1.250"], [2.5, 1250]),
    ],
)
def test_the_column_shows_what_its_numbers_mean(cells, numbers):
    content = "text;value\n" + "".join(f"row {at};{cell}\n" for at, cell in enumerate(cells))
    assert labels_of("a.csv", content, numeric=True) == [(number,) for number in numbers]


def test_numbers_that_fit_two_readings_are_asked_about():
    saved("a.csv", "text;value\none;1.234\ntwo;2.345\n")
    assert "--decimal-mark" in refusal("evaluate", "a.csv", "-m", PRICES)
    assert (
        "from 1234 to 2345" in cli("evaluate", "a.csv", "-m", PRICES, "--decimal-mark", ",").stderr
    )


def test_a_label_that_a_row_leaves_open_counts_neither_way():
    cats = [{"billing": 1, "delivery": 1, "login": 0}, {"billing": 1}, {"login": 1, "billing": 0}]
    examples = examples_in(saved("a.jsonl", jsonl(*cats))).examples
    known = examples.known(["billing", "delivery", "login"]).tolist()
    assert known == [[True, True, True], [True, False, False], [True, False, True]]


def test_one_rounded_row_does_not_change_the_task():
    sure = [{"a": 0.8, "b": 0.1, "c": 0.1}, {"a": 0.1, "b": 0.8, "c": 0.1}] * 100
    examples = examples_in(saved("a.jsonl", jsonl(*sure, dict.fromkeys("abc", 0.3)))).examples
    assert examples.task.name == "single-label"


def test_a_surveys_rows_of_titles_are_not_answers():
    saved(
        "a.csv",
        "Progress,Q1\nProgress,What went wrong?\n"
        '"{""ImportId"":""progress""}","{""ImportId"":""QID1""}"\n'
        "100,it came late\n100,it was broken\n",
    )
    assert "2 rows written" in cli("score", "a.csv", "-o", "out.csv").stderr


def test_a_known_format_that_is_not_read_is_named():
    saved("a.arff", "@relation reviews\n@attribute text string\n@data\n'fine',pos\n")
    assert "ARFF, which is not read" in refusal("score", "a.arff")


def test_a_label_left_in_a_line_decides_nothing():
    lines = ["__label__positive a film", "__label__negative a film"]
    first, second = cli("predict", stdin="\n".join(lines)).stdout.splitlines()
    assert first == second
    model = textcnn.fasttext.load_model(None)
    assert model.predict(lines[0])[1] == model.predict(lines[1])[1] == model.predict("a film")[1]
    assert (
        model.test(saved("a.txt", b"__label__positive \xff fine\n__label__negative dull\n"))[0] == 2
    )


def test_a_wide_colon_parts_a_name_from_its_description():
    path = Path(saved("labels.txt", "账单：付款\n配送：包裹\n"))
    assert read_label_list(path, encoding="utf-8", log=ReadingLog()) == {
        "账单": "付款",
        "配送": "包裹",
    }


def test_each_of_two_models_reads_its_own_column():
    write_csv("a.csv", [row | {"subject": "hello"} for row in ticket_rows(60)])
    saved("new.textcnn", altered(TICKETS, text_columns=["subject"]))
    said = cli("evaluate", "a.csv", "-m", "new.textcnn", "--against", TYPED).stdout
    assert "accuracy 100.0% to" in said


def test_a_flag_that_takes_one_value_refuses_a_second():
    write_jsonl("a.jsonl", ticket_rows(5))
    assert (
        "takes one value" in cli("evaluate", "a.jsonl", "-m", TAGS, "-m", TICKETS, status=2).stderr
    )


FORMULAS = ['=HYPERLINK("x")', "+SUM(1)", "@user hi", "-5 stars"]


@pytest.mark.parametrize(
    ("source", "flags", "escaped"),
    [
        ("a.jsonl", [], 2),
        ("a.csv", [], 0),
        ("a.csv", ["--escape-formulas"], 4),
        ("a.jsonl", ["--no-escape-formulas"], 0),
    ],
)
def test_a_cell_that_would_run_is_escaped_unless_a_csv_held_it(source, flags, escaped):
    rows = [{"id": at, "text": text} for at, text in enumerate(FORMULAS)]
    (write_csv if source == "a.csv" else write_jsonl)(source, rows)
    cli("score", source, "-o", "out.csv", *flags)
    expected = ["'" * (at < escaped) + text for at, text in enumerate(FORMULAS)]
    assert [row["text"] for row in read_csv("out.csv")] == expected


def test_a_file_of_rows_to_check_is_escaped_and_reads_back_with_empty_as_not_yet_labelled():
    write_csv("a.csv", [{"id": at, "text": text} for at, text in enumerate(FORMULAS)])
    cli("score", "a.csv", "-m", TAGS, "--least-sure", 4, "-o", "out.csv")
    rows = sorted(read_csv("out.csv"), key=lambda row: row["id"])
    assert [row["text"] for row in rows] == ["'" + text for text in FORMULAS]
    write_csv(
        "out.csv",
        [row | {"label": label} for row, label in zip(rows, ["x;y", "[]", "", "y"], strict=True)],
    )
    examples = examples_in("out.csv", label_separator=";").examples
    assert examples.texts == [FORMULAS[0], FORMULAS[1], FORMULAS[3]]
    assert examples.labels == [("x", "y"), (), ("y",)]


@pytest.mark.parametrize("kind", ["pandas", "polars", "pyarrow"])
def test_a_null_in_a_column_gets_no_label(kind):
    library, values = __import__(kind), ["A superb film.", None]
    column = library.array(values) if kind == "pyarrow" else library.Series(values)
    model = textcnn.load()
    assert model.predict(column).tolist() == ["positive", None]
    assert str(model.predict_proba(column)[1].tolist()) == "[nan, nan]"


def test_hundreds_of_labels_take_a_screenful():
    write_jsonl(
        "a.jsonl", [row | {"label": f"queue {at % 300}"} for at, row in enumerate(ticket_rows(600))]
    )
    assert len(cli("evaluate", "a.jsonl", "-m", TICKETS).stdout.splitlines()) < 60


def test_an_item_of_a_list_is_one_label_whatever_it_holds():
    write_jsonl(
        "a.jsonl",
        [
            {"text": f"text {at}", "label": [each]}
            for at, each in enumerate(["cold", "storage", "cold storage"])
        ],
    )
    assert "looks like several" not in cli("evaluate", "a.jsonl", "-m", TAGS).stderr


def test_six_rows_of_a_label_that_are_all_right_give_a_threshold():
    texts = {
        "negative": ["A dull, lifeless mess."] * 6,
        "positive": ["A warm and moving film."] * 30,
    }
    write_jsonl(
        "a.jsonl", [{"text": text, "label": label} for label in texts for text in texts[label]]
    )
    cli("threshold", "a.jsonl", "--label", "negative", "--precision", 0.9, "-o", "m.textcnn")
    assert textcnn.load("m.textcnn").predict(texts["negative"][:1]).tolist() == ["negative"]
