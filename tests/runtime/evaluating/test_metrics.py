import numpy as np
import pytest

from textcnn.evaluating import metrics
from textcnn.evaluating.tally import Tally


def test_wilson_interval():
    assert metrics.wilson_interval(0.8, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)


def test_calibration_error_weighs_each_bin_by_its_rows():
    confidence = np.array([0.9] * 3 + [0.5], np.float32)
    came_true = np.array([True, True, False, True])
    expected = 0.75 * (0.9 - 2 / 3) + 0.25 * 0.5
    assert metrics.calibration_error(
        metrics.calibration_bins(metrics.Claims(confidence, came_true))
    ) == pytest.approx(expected)


def test_equal_scores_share_a_point_of_the_precision_curve():
    curve = metrics.precision_curve(
        metrics.Claims(np.array([0.5, 0.9, 0.5]), np.array([True, True, False]))
    )
    assert [each.tolist() for each in curve] == [[0.9, 0.5], [1, 2 / 3], [1, 3]]


def test_macro_f1_leaves_out_labels_that_never_occur():
    truth, chosen = np.eye(3, dtype=bool)[[0, 0, 1]], np.eye(3, dtype=bool)[[0, 1, 1]]
    tally = Tally()
    tally.add(metrics.Claims(np.ones(3), np.ones(3)), chosen=chosen, truth=truth)
    assert tally.summary().macro_f1 == pytest.approx(2 / 3)
