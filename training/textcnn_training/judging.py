"""From the logits of held-out rows to what a model ships with: its calibration and its figures."""

from dataclasses import dataclass, replace

import numpy as np

from textcnn.data.task import MULTI_LABEL
from textcnn.model_file.provenance import Taught, Validation
from textcnn_training.calibration.figures import (
    Calibration,
    agreement,
    calibrate,
    reach_precision,
    validation_figures,
)
from textcnn_training.calibration.out_of_fold import Scored
from textcnn_training.calibration.temperature import best_temperature
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.options import TrainingOptions
from textcnn_training.run import TrainingRun
from textcnn_training.schedule import Schedule
from textcnn_training.teachers.roster import Roster


@dataclass(frozen=True)
class HeldOutLogits:
    true: Scored  # of rows that people labelled
    taught: Scored  # of rows that a stand-in or the checkpoint did
    for_precision: list[Scored]  # each from a network of its own


def calibration_of(
    logits: HeldOutLogits, corpus: Corpus, schedule: Schedule, options: TrainingOptions
) -> Calibration:
    scored = logits.true + logits.taught if schedule.watches_taught_rows else logits.true
    calibration = Calibration(1.0, (0.0,) * len(corpus.labels))
    if len(scored.rows):
        calibration = calibrate(scored, corpus)
    if corpus.objective.task != MULTI_LABEL or not options.start_from:
        return calibration
    # A tag that is on no held-out row has nothing to move its threshold.
    old, is_given = options.start_from.manifest.thresholds, logits.true.rows.rows_of_label > 0
    is_given[schedule.absent_labels] = False  # where the checkpoint filled it in
    thresholds = [each or 0.5 for each in calibration.thresholds]
    if not (corpus.has_many_labels and len(scored.rows)):  # whose scores are calibrated anew
        for label in np.flatnonzero(~is_given[: len(old)]):
            thresholds[label] = old[label]
    return replace(calibration, thresholds=tuple(thresholds))


def validation_of(
    logits: HeldOutLogits,
    calibration: Calibration,
    corpus: Corpus,
    schedule: Schedule,
    *,
    run: TrainingRun,
) -> Validation | None:
    if not len(logits.true.rows):
        return None
    scored = logits.true
    # The checkpoint filled in the tags that no row has.
    if corpus.objective.task == MULTI_LABEL and len(schedule.absent_labels):
        targets = scored.rows.targets.copy()
        targets[:, schedule.absent_labels] = np.nan
        scored = replace(scored, rows=scored.rows.labelled_as(targets))
    figures = validation_figures(scored, calibration, corpus, run)
    figures = replace(figures, folds=len(schedule.folds) if len(schedule.folds) > 1 else None)
    if schedule.target_precision is None:
        return figures
    for more in logits.for_precision:
        factor = best_temperature(more, corpus.objective).factor
        scored += Scored(more.rows, more.logits * factor / calibration.factor)
    target = reach_precision(schedule.target_precision, scored, calibration, corpus)
    return replace(figures, target_precision=target)


def teacher_record(
    logits: HeldOutLogits, roster: Roster, options: TrainingOptions
) -> Taught | None:
    if not options.has_stand_in or not len(logits.taught.rows):
        return None
    objective, true_rows = roster.corpus.objective, logits.true.rows
    on_validation = None
    if len(true_rows):
        teacher_scores = objective.scores(roster.stand_in_logits(true_rows)).numpy()
        on_validation = agreement(teacher_scores, true_rows, objective)
    scores = objective.scores(logits.taught.logits).numpy()
    return Taught(
        options.teacher.name if options.teacher else "the labels' names",
        held_out_texts=len(logits.taught.rows),
        agreement=agreement(scores, logits.taught.rows, objective),
        on_validation=on_validation,
    )
