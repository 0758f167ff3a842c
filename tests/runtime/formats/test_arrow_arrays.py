"""Arrays that are made from buffers are those that Arrow makes, without pandas."""

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from project import TICKETS, python

from textcnn.formats.rows.arrow_arrays import added_array, numbers_of
from textcnn.formats.rows.chunks import AddedColumn

VALUES = {
    str: st.text(max_size=3),
    int: st.integers(-(2**63), 2**63 - 1),
    float: st.floats(allow_nan=False),
    bool: st.booleans(),
}


@pytest.mark.parametrize("kind", VALUES)
@given(data=st.data())
def test_an_added_column_holds_its_values_and_nulls(kind, data):
    cells = data.draw(st.lists(st.none() | VALUES[kind], max_size=20))
    array = added_array(AddedColumn("added", kind), cells)
    array.validate(full=True)
    assert array.to_pylist() == cells


@given(st.lists(st.none() | st.integers(0, 99), max_size=20))
def test_a_null_among_numbers_is_zero(cells):
    array = pyarrow.array([7, *cells], pyarrow.int32()).slice(1)
    assert numbers_of(array).tolist() == [cell or 0 for cell in cells]


def test_scoring_parquet_does_not_import_pandas(here):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["late", "charged"] * 50}), "in.parquet")
    score = ["score", "in.parquet", "-m", TICKETS, "-o", "out.parquet", "--workers", 1]
    imports = python("-X", "importtime", "-m", "textcnn", *score).stderr
    assert pyarrow.parquet.read_table("out.parquet").num_rows == 100
    assert "pyarrow.parquet" in imports
    assert " pandas\n" not in imports
