"""From logits on held-out rows to a model's temperature, its thresholds and its figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from textcnn.data.labels import label_name
from textcnn.data.sequences import Floats, row_slices
from textcnn.data.task import MULTI_LABEL, NUMERIC
from textcnn.deciding.decision import Thresholds, decide
from textcnn.evaluating import metrics
from textcnn.evaluating.cautions import cautions, unmeasured
from textcnn.evaluating.numeric import spearman, summarize_numbers
from textcnn.evaluating.tally import Tally
from textcnn.model_file.provenance import UNSURE_SHARE, TargetPrecision, Validation
from textcnn_training.calibration.out_of_fold import Scored
from textcnn_training.calibration.temperature import best_scale_and_offset, best_temperature
from textcnn_training.calibration.thresholds import (
    Answers,
    label_thresholds,
    precision_threshold,
    shared_threshold,
)
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.dataset import Dataset
from textcnn_training.objective import Objective
from textcnn_training.progress import phase
from textcnn_training.run import TrainingRun


@dataclass(frozen=True)
class Calibration:
    factor: float  # on the logits
    thresholds: tuple[float, ...]
    offset: float = 0.0  # added to them after that


@phase("calibrating")
def calibrate(scored: Scored, corpus: Corpus) -> Calibration:
    """With one label a row, the best is given whatever its score."""
    has_tags, labels = corpus.objective.task == MULTI_LABEL, len(corpus.labels)
    if has_tags and corpus.has_many_labels:
        factor, offset = best_scale_and_offset(scored)
        answers = _answers(scored, Calibration(factor, (), offset), corpus)
        return Calibration(factor, (shared_threshold(answers),) * labels, offset)
    calibration = Calibration(best_temperature(scored, corpus.objective).factor, (0.0,) * labels)
    if not has_tags:
        return calibration
    return replace(calibration, thresholds=label_thresholds(_answers(scored, calibration, corpus)))


def reach_precision(
    target: float, scored: Scored, calibration: Calibration, corpus: Corpus
) -> TargetPrecision:
    answers = _answers(scored, calibration, corpus)
    return precision_threshold(answers, task=corpus.objective.task, target=target)


def _answers(scored: Scored, calibration: Calibration, corpus: Corpus) -> Answers:
    objective, targets = corpus.objective, scored.targets.numpy()
    weights = corpus.given_weights(scored.rows)
    return Answers(
        scores=objective.scores(scored.logits * calibration.factor + calibration.offset).numpy(),
        truth=objective.truth(targets) & (targets > 0),  # a shortlist may lack the true label
        known=~np.isnan(targets),
        weights=weights / weights.mean(),
    )


def validation_figures(
    scored: Scored, calibration: Calibration, corpus: Corpus, run: TrainingRun
) -> Validation:
    """Also warn about what the figures hide."""
    answers, objective = _answers(scored, calibration, corpus), corpus.objective
    if objective.task == NUMERIC:
        predicted, values = answers.scores[:, 0].astype(np.float64), scored.targets[:, 0].double()
        errors = summarize_numbers(predicted, truth=values.numpy(), weights=answers.weights)
        return Validation(errors.rows, spearman=errors.spearman, mae=errors.mae, rmse=errors.rmse)

    tally, thresholds = Tally(), Thresholds(calibration.thresholds)
    for scores, targets, weights in _widened(scored, answers):
        known = ~np.isnan(targets)
        # By the targets, since a score should match a soft label's probability.
        claims = metrics.claims_of(scores, targets, objective.task, known=known, weights=weights)
        chosen = decide(objective.task, scores, thresholds).chosen & known
        tally.add(claims, chosen=chosen, truth=objective.truth(targets), weights=weights)
    names = list(map(label_name, corpus.labels))
    if not corpus.has_many_labels:  # of so many, some are always missed
        for caution in cautions(tally, names):
            run.warn(caution)
    for remark in unmeasured(tally, names):
        run.say(f"validation: {remark}")
    summary, is_ranking = tally.summary(), corpus.has_many_labels and objective.task == MULTI_LABEL
    return Validation(
        rows=summary.rows,
        accuracy=summary.accuracy,
        micro_f1=summary.micro_f1,
        macro_f1=summary.macro_f1,
        calibration_error=summary.calibration_error,
        baseline_accuracy=tally.baseline_accuracy,
        unsure_below=float(np.quantile(answers.scores.max(axis=1), UNSURE_SHARE)),
        precision_at_1=scored.accuracy(objective) if is_ranking else None,
    )


def _widened(scored: Scored, answers: Answers) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Yield some rows' scores and targets for every label, and their weights."""
    for some in row_slices(len(scored.rows), scored.rows.label_count):
        targets = scored.rows.take(np.arange(len(scored.rows))[some]).targets
        scores = answers.scores[some]
        if scored.shortlist is not None:
            scores = np.zeros_like(targets)
            np.put_along_axis(scores, scored.shortlist[some].numpy(), answers.scores[some], axis=1)
        yield scores, targets, answers.weights[some]


def agreement(scores: Floats, rows: Dataset, objective: Objective) -> float:
    """Return the share of rows whose labels the scores give or, for numbers, Spearman's figure."""
    if objective.task == NUMERIC:
        return spearman(scores[:, 0].astype(np.float64), rows.targets[:, 0].astype(np.float64))
    chosen = objective.truth(scores) & ~np.isnan(rows.targets)
    return float(metrics.right_rows(chosen, objective.truth(rows.targets)).mean())
