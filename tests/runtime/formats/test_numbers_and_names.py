"""Numbers, weights, soft labels, a file of labels' names, and sampling."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import write_csv, write_jsonl

from textcnn import TextCNNError
from textcnn.formats.examples_reader import read_examples
from textcnn.formats.labels.label_list import read_label_list
from textcnn.formats.labels.numbers import read_number, survey_decimal_mark
from textcnn.formats.labels.sampling import TextSample
from textcnn.formats.listing import find_inputs
from textcnn.formats.options import ReadOptions
from textcnn.formats.reading_log import ReadingLog


def examples_of(path, **options):
    options = ReadOptions(**options)
    return read_examples(find_inputs([path], options), options, ReadingLog()).examples


def numbers_in(cells):
    mark = survey_decimal_mark(cells)
    return [read_number(cell, mark) for cell in cells]


def is_refused(cell, mark):
    with suppress(ValueError):
        read_number(cell, mark)
        return False
    return True


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["3", " 4.5 ", "-1e2", "−2", ".5", 7, 0.25], [3, 4.5, -100, -2, 0.5, 7, 0.25]),
        (["3,5", "1,250", "4"], [3.5, 1.25, 4]),
        (["", None, "NA", "#N/A", float("nan"), "1"], [None] * 5 + [1]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, numbers):
    assert numbers_in(cells) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["2.5", "3,5"],
        ["1", "4 stars"],
        ["1", "50%"],
        [1, True],
        [1, [2]],
        ["1", "inf"],
        [1, 1e300],
        ["1", "1_000"],
    ],
)
def test_what_is_not_clearly_a_number_is_a_bad_row(cells):
    mark = survey_decimal_mark(cells)
    assert [at for at, cell in enumerate(cells) if is_refused(cell, mark)] == [1]


@given(st.lists(st.floats(-1e15, 1e15)))
def test_a_written_number_reads_back_with_either_decimal_mark(numbers):
    numbers = [0.5, *numbers]
    for mark in ".,":
        assert numbers_in([repr(each).replace(".", mark) for each in numbers]) == numbers


def test_a_weight_of_zero_skips_its_row_and_a_blank_one_names_its_line(here):
    rows = [
        {"text": text, "label": "a", "W": weight} for text, weight in [("x", "2,5"), ("y", "0")]
    ]
    examples = examples_of(write_csv("rows.csv", rows), weight_column="w")
    assert (examples.texts, examples.weights) == (["x"], [2.5])
    with pytest.raises(TextCNNError, match="line 4: the weight is missing"):
        examples_of(write_csv("rows.csv", [*rows, rows[0] | {"W": ""}]), weight_column="w")


@pytest.mark.parametrize(
    ("objects", "task", "labels"),
    [
        ([{"a": 0.34, "b": 0.33, "c": 0.33}, {"b": 1}], "single-label", [("a",), ("b",)]),
        ([{"a": 0.9, "b": 0.8}, {"a": 0.1, "b": 0.2}], "multi-label", [("a", "b"), ()]),
    ],
)
def test_probabilities_that_add_up_exclude_one_another(here, objects, task, labels):
    examples = examples_of(
        write_jsonl("rows.jsonl", [{"text": "x", "label": each} for each in objects])
    )
    assert (examples.task.name, examples.labels, examples.soft_labels) == (task, labels, objects)


def names_in(content):
    Path("labels.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_label_list(Path("labels.txt"), encoding="utf-8", log=ReadingLog())


@pytest.mark.parametrize(
    "content",
    [
        "billing: money, at 9:30\nlog in\n",
        "\ufeffbilling\tmoney, at 9:30\r\n\r\n log in \r\n",
        "Label\tDescription\nbilling\tmoney, at 9:30\nlog in\t\n",
        '- "billing" : "money, at 9:30"\n- log in:\n',
    ],
)
def test_a_list_of_labels_as_people_type_it(here, content):
    assert names_in(content) == {"billing": "money, at 9:30", "log in": ""}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("billing,money\nlogin,passwords\n", 'most names hold ","'),
        ("billing, login, delivery", 'most names hold ","'),
        ('["billing",\n"login"]', "looks like JSON"),
        ("billing\n", "needs two"),
        ("LOC:city\nLOC:state\n", 'line 2: "LOC" is on line 1 too'),
        ("0\n1\n", "line 1: .* Add a description"),
        ("billing\nlogin\n".encode("utf-16"), "--encoding"),
    ],
)
def test_a_list_of_labels_in_doubt_says_why(here, content, message):
    with pytest.raises(TextCNNError, match=message):
        names_in(content)


def test_a_sample_is_even_over_a_long_stream():
    sample = TextSample(seed=0, most=2000)
    sample.add(str(at // 10_000) for at in range(50_000))
    assert (len(sample.texts), sample.seen) == (2000, 50_000)
    assert all(340 < count < 460 for count in Counter(sample.texts).values())
