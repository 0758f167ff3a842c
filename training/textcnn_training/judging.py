"""From a trained network to the one that ships: its precision, calibration and figures."""

from dataclasses import dataclass

import numpy as np

from textcnn.evaluating import metrics
from textcnn.evaluating.cautions import cautions
from textcnn.evaluating.numeric import summarize_numbers
from textcnn.labels import label_name
from textcnn.model_file.provenance import TargetPrecision, Validation
from textcnn.sequences import Flags, Floats
from textcnn.task import NUMERIC, Thresholds
from textcnn_training.data.dataset import Dataset
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.network.quantization import at_precision
from textcnn_training.network.reference import TextCNN, network_logits
from textcnn_training.objective import Objective
from textcnn_training.optimizing.calibration import calibrate
from textcnn_training.optimizing.thresholds import choose_thresholds
from textcnn_training.progress import phase
from textcnn_training.recipe import Recipe
from textcnn_training.run import TrainingRun
from textcnn_training.stages import HeldOut


@dataclass(frozen=True)
class Judged:
    network: TextCNN
    rows: Dataset  # that it was judged on
    scores: Floats
    thresholds: tuple[float, ...]
    folds: int | None

    def chosen(self, objective: Objective) -> Flags:
        return objective.task.decide(self.scores, Thresholds(self.thresholds))


@phase("quantizing and calibrating")
def judge(
    network: TextCNN, data: TokenizedSplit, *, recipe: Recipe, held_out: HeldOut | None = None
) -> Judged:
    """Quantize and calibrate, by the validation rows or by logits from cross-validation."""
    network, objective = at_precision(network, recipe.precision), data.objective
    held_out = held_out or HeldOut(data.valid, network_logits(network, data.valid.sequences))
    scores = calibrate(network, held_out.logits, held_out.rows, objective)
    thresholds = choose_thresholds(scores, objective.truth(held_out.rows.targets), objective.task)
    return Judged(network, held_out.rows, scores, thresholds, folds=held_out.folds)


def warn_about_figures(judged: Judged, data: TokenizedSplit, run: TrainingRun) -> None:
    if data.objective.task != NUMERIC:
        chosen, truth = judged.chosen(data.objective), data.objective.truth(judged.rows.targets)
        for caution in cautions(
            chosen=chosen, truth=truth, names=list(map(label_name, data.labels))
        ):
            run.warn(caution)


def validation_record(
    judged: Judged, objective: Objective, target: TargetPrecision | None = None
) -> Validation:
    scores, targets, task = judged.scores, judged.rows.targets, objective.task
    if task == NUMERIC:
        predicted, values = (each[:, 0].astype(np.float64) for each in (scores, targets))
        errors = summarize_numbers(predicted, truth=values)
        return Validation(
            errors.rows,
            folds=judged.folds,
            spearman=errors.spearman,
            mae=errors.mae,
            rmse=errors.rmse,
        )
    chosen = judged.chosen(objective)
    summary = metrics.summarize(scores, chosen=chosen, truth=objective.truth(targets), task=task)
    return Validation(
        rows=summary.rows,
        accuracy=summary.accuracy,
        micro_f1=summary.micro_f1,
        macro_f1=summary.macro_f1,
        # By the targets, since a score should match a soft label's probability.
        calibration_error=metrics.calibration_error(*task.claims(scores, targets)),
        target_precision=target,
        baseline_accuracy=metrics.baseline_accuracy(objective.truth(targets)),
        folds=judged.folds,
    )
