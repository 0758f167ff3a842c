"""What a run is known by: its fingerprint before it, and its checkpoint after."""

import hashlib
from dataclasses import dataclass
from itertools import chain

from textcnn.examples import Examples
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.provenance import Epoch, Taught, Training, Validation
from textcnn.task import NUMERIC
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.judging import Judged
from textcnn_training.network.starts import to_own_units
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import Start
from textcnn_training.run import TrainingRun


@dataclass(frozen=True)
class Fitted:
    checkpoint: Checkpoint
    texts_to_check: list[str]  # for the parity check


def fingerprint(
    rows: list[Examples | None], plan: Plan, run: TrainingRun, teacher: str = ""
) -> str:
    """Sum up all that decides the model, so that only this very run resumes its state."""
    old_manifest = plan.start_from and plan.start_from.manifest
    starts = plan.encoder, plan.vectors, old_manifest, teacher
    settings = plan.recipe, plan.balanced, plan.target_precision, run.seed
    digest = hashlib.sha256(ascii((starts, settings)).encode())
    columns = [
        column or ()
        for each in filter(None, rows)
        for column in ([each.task.name], each.texts, each.labels, each.soft_labels, each.weights)
    ]
    for cell in chain(plan.unlabeled, *columns):
        digest.update(ascii(cell).encode())
    return digest.hexdigest()


def finish(
    judged: Judged,
    data: TokenizedSplit,
    *,
    history: list[Epoch],
    validation: Validation | None,
    start: Start,
    plan: Plan,
    run: TrainingRun,
    teacher: Taught | None = None,
) -> Checkpoint:
    network, task, targets = judged.network, data.objective.task, data.train.targets
    to_own_units(network, data.objective)
    thresholds = judged.thresholds
    if validation and (target := validation.target_precision) and target.threshold is not None:
        thresholds = (target.threshold,) * len(thresholds)
    training = Training(
        rows=len(data.train),
        unlabeled_rows=len(plan.unlabeled),
        seed=run.seed,
        balanced=plan.balanced,
        continued=plan.start_from is not None,
        encoder=start.encoder.name if start.encoder else None,
    )
    manifest = Manifest(
        data.labels,
        task=task,
        thresholds=thresholds,
        branches=tuple(filters.branch for filters in network.branches),
        recipe=plan.recipe.model_dump(),
        training=training,
        history=tuple(history),
        validation=validation,
        value_range=(float(targets.min()), float(targets.max())) if task == NUMERIC else None,
        teacher=teacher,
        name=plan.name,
    )
    return Checkpoint(network, data.tokenizer_json, manifest)
