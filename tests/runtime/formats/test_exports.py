"""Files as other tools, language models and tired people leave them."""

import json
from collections import Counter

import pytest
from project import TAGS, TICKETS, cli, read_csv, read_jsonl, refusal, write_csv, write_jsonl
from reading import examples_in, saved

from textcnn import TextCNNError
from textcnn.formats.reading_log import ReadingLog

pytestmark = pytest.mark.usefixtures("here")


def read(name, **options):
    said = []
    file = examples_in(name, ReadingLog(said.append, said.append), **options)
    return file, "\n".join(said)


def with_labels(*labels):
    return write_csv(
        "a.csv", [{"text": f"text {at}", "label": each} for at, each in enumerate(labels)]
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "**billing**",
        "Label: billing",
        "**Category:** Billing",
        '"billing".',
        "billing,",
        "`billing`",
        "<think>\n\nit is about money</think>\n\nbilling",
        '```json\n{"label": "billing"}\n```',
        '{"category": "billing", "confidence": 0.9}',
    ],
)
def test_what_a_model_puts_around_a_label_is_taken_off(spelling):
    file, said = read(with_labels(spelling, spelling, "billing", "login"))
    assert file.label_counts == {"billing": 3, "login": 1}
    assert "one label\n" in said + "\n" or "removed" in said or spelling.startswith("{")


@pytest.mark.parametrize(
    ("labels", "options", "counts"),
    [
        (["1", "1,000", "10", "10,000", "1.0"], {}, {"1": 2, "1,000": 1, "10": 1, "10,000": 1}),
        (["1", "1,000", "2"], {"decimal_mark": ","}, {"1": 2, "2": 1}),
        (["id::2", "id::2.0", "id::3.0"], {}, {"id::2": 2, "id::3.0": 1}),
        (["C", "C++", "C#", "c", "*", "**", "***", "Misc."], {}, None),
        (
            ['{"label": 1, "confidence": 0.9}', '{"label": 0, "confidence": 1}'],
            {},
            {"0": 1, "1": 1},
        ),
        (
            ["a", "-", "NO_LABEL", "-1.0", "b"],
            {"missing": ("-", "no_label", "-1")},
            {"a": 1, "b": 1},
        ),
        (["A (x, y), B", "C", "B"], {"label_separator": ","}, {"A (x, y)": 1, "B": 2, "C": 1}),
        (
            ["p, q, r", "r"],
            {"label_separator": ",", "only_labels": ("p, q", "r")},
            {"p, q": 1, "r": 2},
        ),
        (["[a]", "[a, b]"], {"label_shape": "names"}, None),
    ],
)
def test_which_spellings_are_one_label(labels, options, counts):
    assert read(with_labels(*labels), **options)[0].label_counts == (counts or Counter(labels))


@pytest.mark.parametrize(
    ("labels", "options", "advice"),
    [
        (["1", "1,000"], {}, "--decimal-mark ,"),
        (["a", "b", "NO_LABEL"], {}, "--missing 'NO_LABEL'"),
        (["3", "5", "-1", "-1"], {"numeric": True}, "--missing -1"),
        (["a", "b", "c"], {"listed_labels": ("a", "b")}, '"c": not on the list'),
    ],
)
def test_a_second_reading_is_named_with_its_flag(labels, options, advice):
    assert advice in read(with_labels(*labels), **options)[1]


def test_an_apology_stops_the_run_until_it_is_dropped_or_kept():
    sorry = "I'm sorry, but I can't help with that."
    command = ["evaluate", with_labels("billing", "login", sorry, "login"), "-m", TICKETS, "--json"]
    assert "a.csv, line 4" in (said := refusal(*command))
    assert "--only-labels" in said
    for flags, rows in [
        (["--missing", sorry], 3),
        (["--only-labels", saved("two.txt", "billing: money\nLogin\n")], 3),
        (["--only-labels", saved("all.txt", f"billing\nlogin\n{sorry}\n")], 4),
    ]:
        assert json.loads(cli(*command, *flags).stdout)["rows"] == rows


def test_a_long_tail_of_blanks_is_asked_about():
    rows = with_labels(*["billing;login", "login"] * 6, *[""] * 18)
    command = ["evaluate", rows, "-m", TAGS, "--label-separator", ";", "--json"]
    assert "--missing ''" in refusal(*command)
    assert json.loads(cli(*command, "--missing", "").stdout)["rows"] == 12
    assert json.loads(cli(*command, "--blank", "none").stdout)["rows"] == 30


def test_a_row_of_totals_is_skipped_if_it_says_so_and_otherwise_asked_about():
    rows = "text,label\na,1\nb,2\nc,3\nd,4\n{},10\n"
    assert (
        "sum of the others (a.csv, line 6)"
        in read(saved("a.csv", rows.format("Total")), numeric=True)[1]
    )
    with pytest.raises(TextCNNError, match=r"line 6.*--totals keep"):
        read(saved("a.csv", rows.format("a fine film")), numeric=True)
    assert [read("a.csv", numeric=True, totals=each)[0].rows for each in ("skip", "keep")] == [4, 5]


def turns(*contents):
    roles = ["system", "user", "assistant"][-len(contents) :]
    return {"messages": [{"role": r, "content": c} for r, c in zip(roles, contents, strict=True)]}


def annotation(choice, cancelled):
    return {"result": [{"value": {"choices": [choice]}}], "was_cancelled": cancelled}


@pytest.mark.parametrize(
    ("rows", "column", "labels"),
    [
        (
            [{"text": "t", "label": "a", "answer": each} for each in ("accept", "reject")],
            None,
            "aa",
        ),
        (
            [
                {"text": "t", "label": "a", "answer": each, "_task_hash": 1}
                for each in ("accept", "reject")
            ],
            None,
            "a",
        ),
        ([turns("t", "a"), turns("Name the queue.", "t", "b")], None, "ab"),
        (
            [
                {"data": {"text": "t"}, "annotations": [annotation("x", True), *more]}
                for more in ([], [annotation("a", False)])
            ],
            "annotations.0.result.0.value.choices",
            "a",
        ),
        (
            [
                {"text": "t", "q.responses": ["x", "a"], "q.responses.status": ["draft", last]}
                for last in ("submitted", "discarded")
            ],
            "q.responses",
            "a",
        ),
    ],
    ids=["nobody's", "Prodigy", "chat", "Label Studio", "Argilla"],
)
def test_a_tools_rule_needs_its_signature(rows, column, labels):
    file, _ = read(write_jsonl("a.jsonl", rows), label_columns=(column,) if column else ())
    assert (file.examples.texts, file.examples.labels) == (
        ["t"] * len(labels),
        [(each,) for each in labels],
    )
    assert file.skipped.total() == len(rows) - len(labels)


@pytest.mark.parametrize("columns", [("Areas",), ("Areas", "column_4")])
def test_a_surveys_boxes_are_labels(columns):
    content = (
        "Respondent ID,Comment,Areas,\n,Open-Ended "
        "Response,cost,speed\n1,one,cost,\n2,two,cost,speed\n"
    )
    file, _ = read(saved("a.csv", content), label_columns=columns)
    assert file.examples.labels == [("cost",), ("cost", "speed")]


@pytest.mark.parametrize(
    ("content", "flags", "texts"),
    [
        (
            "text,order,sum\none,not given,not sure\ntwo,41,1.5\nsix,42,2.5\n",
            [],
            ["one", "two", "six"],
        ),
        ("text,order\nWhat is it?,Which?\ntwo,41\n", ["--header-rows", 2], ["two"]),
        ("text,label\nnote,x\nid,text\n1,one\n", ["--header-line", 3], ["one"]),
        ("id:text\n1:one, two\n", ["--separator", ":"], ["one, two"]),
        ('text\none\n""\n\nsix\n', [], ["one", "", "six"]),
    ],
)
def test_no_row_of_a_table_is_lost(content, flags, texts):
    cli("score", saved("a.csv", content), "-o", "out.jsonl", *flags)
    assert [row["text"] for row in read_jsonl("out.jsonl")] == texts


ROWS = [{"id": 1, "body": "one"}, {"id": 2, "body": "two"}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document", [{"result": ROWS}, {"n": 2, "data": {"items": ROWS}, "next": [1]}]
)
def test_rows_in_a_wrapper_are_found(document, indent):
    cli("score", saved("a.json", json.dumps(document, indent=indent)), "-o", "out.csv")
    assert [row["body"] for row in read_csv("out.csv")] == ["one", "two"]


def test_two_arrays_of_rows_need_the_flag():
    saved("a.json", json.dumps({"train": ROWS, "test": ROWS[:1]}))
    assert "--rows" in refusal("score", "a.json")
    assert len(json.loads(cli("score", "a.json", "--rows", "test").stdout)) == 1


def test_a_folder_of_json_documents_has_a_row_for_each_and_counts_them():
    for at in range(4):
        saved(
            f"in/{at}.json",
            json.dumps({"text": f"t{at}", "tags": [{"uri": "x"}]}, indent=at or None),
        )
    done = cli("score", "in")
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == [
        "t0",
        "t1",
        "t2",
        "t3",
    ]
    assert "4 files" in done.stderr


def test_folders_that_would_be_misread_are_refused():
    for name in ("a/1.txt", "b/2.txt"):
        saved(f"wide/{name}", "some text".encode("utf-16-le"))
    assert "--encoding" in refusal("evaluate", "wide")
    saved("pairs/1.txt", "a text"), saved("pairs/1.tsv", "<urn:x>\tx")
    assert "sidecar" in refusal("score", "pairs")


def test_training_joins_a_title_unless_it_has_another_use():
    write_csv("a.csv", [{"Subject": "late", "body": "my parcel", "label": "a"}])
    file, said = read("a.csv", joins_title=True)
    assert file.examples.texts == ["late\nmy parcel"]
    assert 'text from "Subject", "body"' in said
    assert read("a.csv", joins_title=True, label_columns=("subject",))[0].text_columns == ("body",)
