"""A table through each pair of formats: every field comes back, or the run is refused."""

import csv
import itertools
import json
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from click.testing import CliRunner
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from project import FAST
from reading import records

from textcnn.cli.main import main

FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
WORDS = st.text("ab é好,;\"'\t\n\r=\\_x0D<&\x01", max_size=8).map(lambda text: f"a{text}z")
NUMBERS = st.integers(-(2**62), 2**62) | st.integers(-9, 9)
FLOATS = st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False)
KINDS = [WORDS, NUMBERS, FLOATS, st.booleans(), st.lists(NUMBERS, max_size=2)]
KINDS.append(st.one_of(KINDS))
NAMES = st.lists(
    st.sampled_from(["a", "A", "a_3", "b.c", "é d", "1", "x,y"]), max_size=3, unique=True
)


@st.composite
def tables(draw):
    kinds = {"text": WORDS} | {
        name: st.none() | draw(st.sampled_from(KINDS)) for name in draw(NAMES)
    }
    rows = draw(st.lists(st.tuples(*kinds.values()), min_size=1, max_size=4))
    return [dict(zip(kinds, row, strict=True)) for row in rows]


def as_text(value):
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def write_input(path, rows):
    """Write with other programs than ours, and return the rows as that file holds them."""
    if path.suffix in (".json", ".jsonl"):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        path.write_text(json.dumps(rows, indent=1) if path.suffix == ".json" else lines)
        return rows
    if path.suffix == ".parquet":
        kinds = {name: {type(row[name]) for row in rows} - {type(None)} for name in rows[0]}
        rows = [
            {name: row[name] if len(kinds[name]) < 2 else as_text(row[name]) for name in row}
            for row in rows
        ]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
        return rows
    rows = [{name: as_text(value) for name, value in row.items()} for row in rows]
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
    else:
        with path.open("w", newline="") as file:
            dialect = {"delimiter": "\t" if path.suffix == ".tsv" else ","}
            csv.writer(file, **dialect).writerows(cells)
    return rows


def is_same(found, given):
    """A format of text spells a value, and has one way to say both "" and nothing."""
    if found in ("", None) or given in ("", None):
        return found in ("", None) and given in ("", None)
    if isinstance(found, str) and not isinstance(given, str):
        found = json.loads(found)
    return found == given and isinstance(found, bool) == isinstance(given, bool)


@pytest.mark.parametrize(("first", "second"), list(itertools.product(FORMATS, repeat=2)))
@settings(max_examples=15, phases=[Phase.explicit, Phase.generate])  # shrinking takes minutes
@given(rows=tables())
@example(rows=[{"text": "one", "a": 1.5}, {"text": "two", "a": True}])
@example(rows=[{"text": "a\rz", "a": 0.1 + 0.2, "1": 2**62}])
def test_every_field_comes_back_equal(first, second, rows):
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, f"in.{first}"), Path(folder, f"out.{second}")
        rows = write_input(source, rows)
        arguments = ["score", str(source), "-o", str(output), "-m", str(FAST)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        if result.exit_code:
            assert (first[:4], second) == ("json", "parquet"), result.stderr  # of mixed kinds
            assert f"{source}, line " in result.stderr
            assert not output.exists()
            return
        for found, row in zip(records(output), rows, strict=True):
            assert list(found) == [*row, "predicted_label", "predicted_score"]
            assert all(is_same(found[name], value) for name, value in row.items()), (found, row)
