"""The extension, in SQLite's own shell."""

import json
import subprocess

import golden
import pytest
from damaged import FAULTS
from languages import manual_block
from project import COUNTS, FAST, PRICES, ROOT, SHIPPED, STRICT, TYPED, altered, tag_rows, upgraded

import textcnn


@pytest.fixture
def shell(library):
    def run(script):
        command = ["sqlite3", "-bail", "-cmd", f".load {library}/lib/textcnn_sqlite"]
        return subprocess.run(command, input=script, capture_output=True, text=True)

    return run


@pytest.fixture
def select(shell):
    def run(expressions, texts):
        literals = (text.encode(errors="surrogatepass").hex() for text in texts)
        rows = ", ".join(f"(CAST(x'{literal}' AS TEXT))" for literal in literals)
        done = shell(
            f"WITH rows(text) AS (VALUES {rows}) SELECT json_array({expressions}) FROM rows;"
        )
        assert done.returncode == 0, done.stderr
        return list(map(json.loads, done.stdout.splitlines()))

    return run


@pytest.mark.parametrize("path", [FAST, TYPED, STRICT, PRICES, COUNTS])
def test_the_golden_answers(select, saved, path):
    name, model = path.relative_to(ROOT).as_posix(), saved(upgraded(path))
    scores = [f"textcnn_score('{model}', text, '{label}')" for label in textcnn.load(path).classes_]
    found = select(", ".join([f"textcnn_label('{model}', text)", *scores]), golden.TEXTS)
    expected = [
        [next(iter(answer.get("labels", answer["scores"])), None), *answer["scores"]]
        for answer in json.loads(golden.PATH.read_text())[name]
    ]
    assert not list(golden.differences({name: found}, {name: expected}))


def test_several_labels_are_a_json_array(select, folding_model):
    texts = [row["text"] for row in tag_rows(30)] + ["👍\0 charged twice"]
    found = select(f"textcnn_label('{folding_model}', text)", texts)
    expected = [each.labels for each in textcnn.load(folding_model).classify(texts)]
    assert [cell for [cell] in found] == expected  # a list within the list, and not a string


@pytest.mark.parametrize(
    ("label", "literal"), [(7, "7"), (True, "TRUE"), (0.5, "0.5"), ("7", "'7'")]
)
def test_a_label_keeps_its_type(select, saved, label, literal):
    model = saved(upgraded(altered(FAST, labels=["a", "b", label])))
    asked = f"textcnn_label('{model}', text) = {literal}, "
    asked += f"textcnn_score('{model}', text, {literal}) > 0.5"
    assert select(asked, ["login"]) == [[1, 1]]


def test_null_gives_null_and_so_does_no_answer(select, saved):
    strict = saved(upgraded(altered(FAST, thresholds=[1, 1, 1])))
    calls = ["textcnn_label(NULL, text)", f"textcnn_label('{SHIPPED}', NULL)"]
    calls += [f"textcnn_score('{SHIPPED}', text, NULL)", f"textcnn_label('{strict}', text)"]
    assert select(", ".join(calls), ["a"]) == [[None] * 4]


def test_a_model_is_opened_once(shell, saved):
    path = saved(SHIPPED.read_bytes())
    ask = f"SELECT textcnn_label('{path}', 'Superb.') AS label;"
    assert shell(f"{ask}\n.shell rm {path}\n{ask}").stdout.count("positive") == 2
    assert not path.exists()


@pytest.mark.parametrize(
    "script",
    [
        "CREATE VIEW v AS SELECT {call}; SELECT * FROM v;",
        "CREATE TABLE t(a); CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT {call}; END;"
        "INSERT INTO t VALUES (1);",
        "CREATE TABLE t(a, b DEFAULT ({call})); INSERT INTO t(a) VALUES (1);",
        "CREATE TABLE t(a, b AS ({call})); INSERT INTO t VALUES (1);",
        "CREATE TABLE t(a CHECK ({call} IS NOT NULL)); INSERT INTO t VALUES (1);",
    ],
)
def test_a_schema_cannot_make_it_open_a_file(shell, script):
    for call in (
        f"textcnn_label('{SHIPPED}', 'a')",
        f"textcnn_score('{SHIPPED}', 'a', 'positive')",
    ):
        assert "unsafe use of textcnn" in shell(script.format(call=call)).stderr


def test_errors_say_what_is_wrong(shell, saved):
    assert "no such label: glad" in shell(f"SELECT textcnn_score('{SHIPPED}', 'a', 'glad');").stderr
    assert "textcnn upgrade" in shell(f"SELECT textcnn_label('{FAST}', 'a');").stderr
    for fault, file in FAULTS.items():
        path = saved(file)
        assert f"textcnn: {path}: " in shell(f"SELECT textcnn_label('{path}', 'a');").stderr, fault


def test_the_manuals_example(library):
    script = manual_block("sql").replace("dist", str(library))
    assert subprocess.check_output("sqlite3", input=script, text=True, cwd=ROOT) == "positive\n"
