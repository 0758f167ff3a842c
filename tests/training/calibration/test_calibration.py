import numpy as np
import pytest
import torch

from textcnn.data.sequences import Sequences
from textcnn.data.task import SINGLE_LABEL
from textcnn_training.calibration.out_of_fold import Scored
from textcnn_training.calibration.temperature import best_temperature
from textcnn_training.calibration.thresholds import Answers, label_thresholds, precision_threshold
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import CrossEntropy


def answers(scores, truth):
    return Answers(scores, truth, np.ones_like(truth), np.ones(len(truth), np.float32))


def test_calibration_undoes_overconfidence():
    torch.manual_seed(0)
    logits = torch.randn(5000, 3) * 2
    targets = torch.eye(3)[torch.multinomial(logits.softmax(dim=1), 1)[:, 0]]
    rows = Dataset.unlabelled(Sequences.of([np.zeros(1, np.int32)] * 5000)).labelled_as(
        targets.numpy()
    )
    assert best_temperature(Scored(rows, logits * 4), CrossEntropy()).factor == pytest.approx(
        0.25, rel=0.1
    )


def test_a_rare_label_gets_the_shared_threshold():
    truth = np.zeros((100, 4), bool)
    truth[:40, 0] = truth[:40, 1] = truth[:2, 2] = truth[:3, 3] = True
    scores = np.where(truth, [0.9, 0.3, 0.9, 0.3], [0.7, 0.1, 0.0, 0.0]).astype(np.float32)
    first, second, rare, rarer = label_thresholds(answers(scores, truth))
    assert (first, second) == pytest.approx((0.8, 0.2))
    assert rare == rarer


def test_rare_labels_share_a_threshold_that_they_can_reach():
    truth = np.zeros((400, 3), bool)
    truth[:200, 0] = truth[:12, 1] = truth[:9, 2] = True
    scores = np.where(truth, [0.9, 0.1, 0.12], [0.5, 0.02, 0.01]).astype(np.float32)
    assert label_thresholds(answers(scores, truth)) == pytest.approx((0.7, 0.06, 0.06))


def test_a_precision_is_reached_or_said_to_be_out_of_reach():
    best = np.linspace(0.99, 0.6, 100, dtype=np.float32)
    scores = np.stack([best, 1 - best], axis=1)
    report = precision_threshold(
        answers(scores, np.eye(2, dtype=bool)[[0] * 45 + [1] * 55]), task=SINGLE_LABEL, target=0.9
    )
    assert (report.reached, report.answered, report.precision) == (True, 0.5, 0.9)
    assert not precision_threshold(
        answers(scores, np.eye(2, dtype=bool)[[0, 1] * 50]), task=SINGLE_LABEL, target=0.9
    ).reached
