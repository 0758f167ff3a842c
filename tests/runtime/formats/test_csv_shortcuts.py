"""The quick ways through a CSV give what the general ones do."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from textcnn.formats.rows.cells import cell_text, float_cells
from textcnn.formats.rows.chunks import Record
from textcnn.formats.rows.csv_records import RecordReader, plain_rows
from textcnn.formats.rows.text_lines import BadLine

PIECES = st.sampled_from(['"', '""', " ", "a", "é", "好", "\u3000", "\x1c", "\r", "\0", ",", "\t"])
BARE = st.lists(PIECES, max_size=3).map("".join)
SPANNING = st.lists(PIECES | st.just("\n"), max_size=4).map("".join)
CELLS = st.lists(BARE | BARE.map('"{}"'.format), min_size=1, max_size=3)


@settings(max_examples=1500)
@given(cells=CELLS, delimiter=st.sampled_from(",\t"), ending=st.sampled_from(["\n", "\r\n", ""]))
def test_a_plain_row_is_read_as_any_record_is(cells, delimiter, ending):
    line = delimiter.join(cells) + ending
    if row := plain_rows([line], delimiter=delimiter, width=len(cells))[0]:
        reader = RecordReader(iter([[line]]), source="", delimiter=delimiter)
        assert list(reader.records()) == [Record(1, row, line.rstrip("\r\n"))]


@settings(max_examples=1500)
@given(cells=st.lists(SPANNING | SPANNING.map('"{}"'.format), min_size=1, max_size=3))
def test_so_is_one_with_line_breaks(cells):
    lines = [line + "\n" for line in ",".join(cells).split("\n")]
    quick, usual = (RecordReader(iter([lines]), source="", delimiter=",") for _ in range(2))
    if record := quick.plain_record(len(cells)):
        assert record == next(usual.records())
        assert quick.next_line == usual.next_line


def test_a_line_break_makes_one_row_only_inside_quotes():
    def first_record(*lines):
        return RecordReader(iter([list(lines)]), source="", delimiter=",").plain_record(2)

    assert first_record('1,"a\n', "\n", 'b"\r\n', "2,c\n").cells == ["1", "a\n\nb"]
    assert first_record('1,5" disk\n', 'and 3" too\n') is None
    assert first_record('1,"a\n', BadLine("x\n"), 'b"\n') is None


def test_usual_lines_are_plain_and_others_are_not():
    lines = ['1,"a ""b"", c"\r\n', '2,5" disk\n', '3,"open\n', "4\n", " , \n", BadLine("5,x\n")]
    expected = [["1", 'a "b", c'], ["2", '5" disk'], None, None, None, None]
    assert plain_rows(lines, delimiter=",", width=2) == expected


@given(st.lists(st.none() | st.floats() | st.floats(0, 1).map(lambda score: round(score, 6))))
def test_scores_are_spelled_as_any_number_is(values):
    values += [1e-4, 9.9e-5, 1e15, 1e16, -0.0, math.inf]
    assert float_cells(values) == list(map(cell_text, values))
