"""Labels, as labelling tools and other programs write them."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from project import TICKETS, altered, cli, read_jsonl, refusal, write_csv, write_jsonl
from reading import examples_in, saved, workbook

import textcnn
from textcnn.formats.reading_log import ReadingLog


def labelled(cells, write=write_csv, name="in.csv", **options):
    rows = [{"text": f"row {at}", "label": cell} for at, cell in enumerate(cells)]
    return examples_in(write(name, rows), **options).examples


@pytest.mark.parametrize(
    ("one", "two", "none"),
    [
        ('["a"]', '["a", "b c"]', "[]"),
        ("['a']", "['a', 'b c']", "[]"),
        ("['a']", "['a'\n 'b c']", "[]"),
        ("[np.str_('a')]", "[np.str_('a'), np.str_('b c')]", "[]"),
        ("[a]", "[a, b c]", "[]"),
        ("{a}", '{a,"b c"}', "{}"),
        ("{'a'}", "{'a', 'b c'}", "set()"),
        ("('a',)", "('a', 'b c')", "()"),
        ('c("a")', 'c("a", "b c")', "c()"),
        ('{"a": 1, "b c": 0}', "{'a': True, 'b c': 0.9}", '{"a": 0, "b c": 0}'),
    ],
)
def test_lists_however_a_program_spelled_them(here, one, two, none):
    examples = labelled([one, two, none])
    assert (examples.labels, examples.task.name) == ([("a",), ("a", "b c"), ()], "multi-label")


@pytest.mark.parametrize("two", ["[3, 4]", "[3 4]", "[np.int64(3), np.int64(4)]"])
def test_lists_of_numbers(here, two):
    assert labelled(["[3]", two]).labels == [(3,), (3, 4)]


@pytest.mark.parametrize(
    "names",
    [["[bug]", "[idea]"], ["[0, 5]", "(5, 10]"], ["1.1", "1.10"], ["1.0", "2.0"], ["007", "7"]],
)
def test_names_that_only_look_like_lists_or_numbers_stay(here, names):
    assert labelled(names).labels == [(name,) for name in names]


@pytest.mark.parametrize(("write", "name"), [(write_jsonl, "in.jsonl"), (write_csv, "in.csv")])
def test_zeros_and_ones_are_labels_by_position(here, write, name):
    examples = labelled([[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 0]], write, name)
    assert (examples.labels, examples.declared_labels) == ([(0,), (1, 2), ()], (0, 1, 2, 3))
    assert labelled([[0], [0, 1], [1]], write, name).labels == [(0,), (0, 1), (1,)]


def test_labels_that_exclude_one_another_make_a_single_label_task(here):
    write_jsonl("in.jsonl", [{"text": x, "cats": {"a": x == "a", "b": x == "b"}} for x in "ab"])
    examples = examples_in("in.jsonl").examples
    assert (examples.labels, examples.task.name) == ([("a",), ("b",)], "single-label")


def test_a_column_for_each_label(here):
    saved("zeros.csv", "text,a,b\none,1,0\ntwo,TRUE,yes\nthree,0,0\nfour,,\n")
    saved("ticks.csv", "text,a,b\none,x,\ntwo,x,X\nthree,,\n")
    for name in ("zeros.csv", "ticks.csv"):
        assert examples_in(name, label_columns=("a", "b")).examples.labels == [
            ("a",),
            ("a", "b"),
            (),
        ]
    with pytest.raises(textcnn.TextCNNError, match="line 2: in \"b\", 'maybe'"):
        examples_in(saved("in.csv", "text,a,b\none,1,maybe\n"), label_columns=("a", "b"))


def test_a_path_enters_lists(here):
    tasks = [
        {"data": {"text": "one"}, "notes": [{"choices": ["a"]}]},
        {"data": {"text": "two"}, "notes": []},
    ]
    read = examples_in(saved("in.json", json.dumps(tasks)), label_columns=("notes.0.choices.0",))
    assert (read.examples.texts, read.examples.labels, read.skipped.total()) == (
        ["one"],
        [("a",)],
        1,
    )


def test_labels_that_were_turned_down_are_skipped_unless_the_answer_is_the_label(here):
    answers = ["accept", "reject", "ignore"]
    write_jsonl(
        "in.jsonl",
        [{"text": answer, "label": "a", "answer": answer, "_task_hash": 7} for answer in answers],
    )
    read = examples_in("in.jsonl")
    assert (read.examples.texts, read.skipped.total()) == (["accept"], 2)
    assert examples_in("in.jsonl", label_columns=("answer",)).examples.texts == answers


def test_class_names_come_from_the_file_unless_the_model_has_the_numbers(here):
    features = {"label": {"names": ["billing", "delivery", "login"], "_type": "ClassLabel"}}
    table = pyarrow.table(
        {"text": ["charged twice", "cannot sign in", "unknown"], "label": [0, 2, -1]},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    pyarrow.parquet.write_table(table, "in.parquet")
    Path("numbers.textcnn").write_bytes(altered(TICKETS, labels=[0, 1, 2]))
    assert examples_in("in.parquet").examples.labels == [("billing",), ("login",)]
    for model in (TICKETS, "numbers.textcnn"):
        figures = json.loads(cli("evaluate", "in.parquet", "-m", model, "--json").stdout)
        assert (figures["accuracy"], figures["skipped_rows"]) == (1, 1)


def test_a_single_label_model_skips_empty_lists(here):
    write_jsonl(
        "in.jsonl", [{"text": "charged twice", "label": labels} for labels in (["billing"], [])]
    )
    figures = json.loads(cli("evaluate", "in.jsonl", "-m", TICKETS, "--json").stdout)
    assert (figures["rows"], figures["accuracy"], figures["skipped_rows"]) == (1, 1, 1)


def test_one_number_in_two_spellings_is_one_label_and_large_ones_stay_apart(here):
    assert labelled(["1", "1.0", "0", "0.00"]).labels == [("1",), ("1",), ("0",), ("0",)]
    large = [10**20 + 1, 10**20 + 2]
    assert labelled(large, write_jsonl, "in.jsonl").labels == [(number,) for number in large]


def test_a_repeated_header_and_a_spreadsheets_errors_are_no_labels(here):
    rows = [
        ["text", "label"],
        ["one", "a"],
        ["text", "label"],
        ["two", "#N/A"],
        ["pos_x1234_y", "b"],
    ]
    saved("in.csv", "".join(",".join(row) + "\n" for row in rows))
    for name in ("in.csv", saved("in.xlsx", workbook(rows))):
        read = examples_in(name)
        assert read.examples.texts == ["one", "pos_x1234_y"]
        assert read.skipped == {"that repeat the header": 1, "without a label": 1}


@pytest.mark.parametrize(
    ("names", "warnings"),
    [
        (["a", "b", "a#b"], ["--label-separator '#'"]),
        (["a", "NA"], ['"NA" is taken for a label']),
        (["c#", "a|z", "a"], []),
    ],
)
def test_suspect_names_get_a_warning(here, names, warnings):
    given = []
    labelled(names, log=ReadingLog(warn=given.append))
    assert len(given) == len(warnings)
    assert all(part in warning for part, warning in zip(warnings, given, strict=True))


@pytest.mark.parametrize("cell", ["['a', {[]}]", "['a", "{'a': [1]}", "{'a': {[]}}"])
def test_a_malformed_cell_is_named_or_set_aside(here, cell):
    write_csv("in.csv", [{"text": "charged twice", "label": label} for label in ("billing", cell)])
    assert "in.csv, line 3: " in refusal("evaluate", "in.csv", "-m", TICKETS)
    cli("evaluate", "in.csv", "-m", TICKETS, "--rejects", "bad.jsonl")
    assert [json.loads(row["content"])["label"] for row in read_jsonl("bad.jsonl")] == [cell]


@pytest.mark.parametrize(
    "content",
    [
        "no label yet\n__label__a one two\n__label__b three four\n",
        "one two\ta\nthree four\tb\nfive six\ta\n",
    ],
)
def test_labels_in_a_text_file_are_found(here, content):
    examples = examples_in(saved("in.txt", content)).examples
    assert (examples.texts[:2], examples.labels[:2]) == (
        ["one two", "three four"],
        [("a",), ("b",)],
    )


def test_plain_lines_have_no_labels_and_the_message_names_the_format(here):
    assert "--format csv" in refusal("evaluate", saved("in.txt", "one two,a\nthree four,b\n"))
