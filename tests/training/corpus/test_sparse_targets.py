import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from textcnn_training.corpus.sparse_targets import SparseTargets

VALUES = st.sampled_from([0, 0, 0, 1, 0.25, np.nan])


@given(
    arrays(np.float32, (6, 5), elements=VALUES),
    st.lists(st.integers(0, 5)),
    st.permutations(range(5)),
)
def test_they_answer_as_the_dense_array_does(dense, rows, labels):
    targets, rows = SparseTargets.of(dense), np.array(rows, np.int64)
    columns = np.array([np.roll(labels, row)[:3] for row in range(6)])
    equal = np.testing.assert_array_equal
    equal(SparseTargets.joined([targets[rows], targets]).dense(), np.vstack([dense[rows], dense]))
    equal(targets.at(columns), np.take_along_axis(dense, columns, axis=1))
    equal(targets.label_sums(np.arange(6)), np.arange(6) @ np.nan_to_num(dense))
    equal(targets.row_sums(np.arange(5)), np.nan_to_num(dense) @ np.arange(5))
