"""From logits on held-out rows to a model's temperature, its thresholds and its figures."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from textcnn.evaluating import metrics
from textcnn.evaluating.cautions import cautions
from textcnn.evaluating.numeric import spearman, summarize_numbers
from textcnn.labels import label_name
from textcnn.model_file.provenance import TargetPrecision, Validation
from textcnn.sequences import Floats
from textcnn.task import NUMERIC, Thresholds
from textcnn_training.calibration.out_of_fold import Scored
from textcnn_training.calibration.temperature import best_temperature
from textcnn_training.calibration.thresholds import Answers, choose_thresholds, precision_threshold
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import Objective
from textcnn_training.progress import phase


@dataclass(frozen=True)
class Calibration:
    factor: float  # on the logits
    thresholds: tuple[float, ...]


@phase("calibrating")
def calibrate(scored: Scored, corpus: Corpus) -> Calibration:
    factor = best_temperature(scored.logits, scored.rows, corpus.objective).factor
    answers = _answers(scored, factor, corpus)
    return Calibration(factor, choose_thresholds(answers, corpus.objective.task))


def reach_precision(
    target: float, scored: Scored, calibration: Calibration, corpus: Corpus
) -> TargetPrecision:
    answers = _answers(scored, calibration.factor, corpus)
    return precision_threshold(answers, task=corpus.objective.task, target=target)


def _answers(scored: Scored, factor: float, corpus: Corpus) -> Answers:
    objective, targets = corpus.objective, scored.rows.targets
    weights = corpus.given_weights(scored.rows)
    return Answers(
        scores=objective.scores(scored.logits * factor).numpy(),
        truth=objective.truth(targets),
        known=~np.isnan(targets),
        weights=weights / weights.mean(),
    )


def validation_figures(
    scored: Scored, calibration: Calibration, corpus: Corpus, warn: Callable[[str], None]
) -> Validation:
    """Also warn about what the figures hide."""
    answers = _answers(scored, calibration.factor, corpus)
    task, targets, weights = corpus.objective.task, scored.rows.targets, answers.weights
    if task == NUMERIC:
        predicted, values = (each[:, 0].astype(np.float64) for each in (answers.scores, targets))
        errors = summarize_numbers(predicted, truth=values, weights=weights)
        return Validation(errors.rows, spearman=errors.spearman, mae=errors.mae, rmse=errors.rmse)

    chosen = task.decide(answers.scores, Thresholds(calibration.thresholds)) & answers.known
    names = list(map(label_name, corpus.labels))
    for caution in cautions(chosen=chosen, truth=answers.truth, names=names, weights=weights):
        warn(caution)
    # By the targets, since a score should match a soft label's probability.
    claims = metrics.claims_of(answers.scores, targets, task, known=answers.known, weights=weights)
    summary = metrics.summarize(claims, chosen=chosen, truth=answers.truth, weights=weights)
    return Validation(
        rows=summary.rows,
        accuracy=summary.accuracy,
        micro_f1=summary.micro_f1,
        macro_f1=summary.macro_f1,
        calibration_error=summary.calibration_error,
        baseline_accuracy=metrics.baseline_accuracy(answers.truth, weights),
    )


def agreement(scores: Floats, rows: Dataset, objective: Objective) -> float:
    """Return the share of rows whose labels the scores give or, for numbers, Spearman's figure."""
    if objective.task == NUMERIC:
        return spearman(scores[:, 0].astype(np.float64), rows.targets[:, 0].astype(np.float64))
    chosen = objective.truth(scores) & ~np.isnan(rows.targets)
    return metrics.accuracy(chosen, objective.truth(rows.targets))
