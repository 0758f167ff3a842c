"""The story of training: labelled texts in, a checkpoint out."""

import hashlib
from dataclasses import dataclass
from itertools import chain

from textcnn.evaluating import metrics
from textcnn.examples import Examples
from textcnn.labels import Label
from textcnn.model_file.manifest import Manifest
from textcnn.model_file.provenance import TargetPrecision, Training, Validation
from textcnn.sequences import Floats
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.data.labels import check_continuation, read_labels, warn_about_labels
from textcnn_training.data.splitting import Split, check_given_split, split_examples
from textcnn_training.data.tokenized import TokenizedSplit, tokenize
from textcnn_training.network.quantization import at_precision
from textcnn_training.optimizing.calibration import calibrate
from textcnn_training.optimizing.thresholds import choose_thresholds
from textcnn_training.out_of_fold import reach_target_precision
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import Start, choose_encoder, choose_start, choose_vocabulary
from textcnn_training.run import TrainingRun
from textcnn_training.stages import train
from textcnn_training.teachers.teaching import teach


@dataclass(frozen=True)
class Fitted:
    checkpoint: Checkpoint
    valid: Examples


def fit(
    examples: Examples, plan: Plan, *, valid: Examples | None = None, run: TrainingRun
) -> Fitted:
    with run.repeatable(_fingerprint(examples, valid, plan, run)):
        labels = _read(examples, plan, run)
        split = _split(examples, valid, labels=labels, run=run)
        encoder = choose_encoder(split.train.texts, plan, run)
        tokenizer_json = choose_vocabulary(split.train.texts, plan, encoder)
        data = _tokenize(split, labels, tokenizer_json=tokenizer_json, plan=plan)
        start = choose_start(data.vocabulary, plan=plan, encoder=encoder, run=run)
        transfer_set = teach(split, data, start=start, plan=plan, run=run)
        trained = train(data, start=start, transfer_set=transfer_set, plan=plan, run=run)
        network = at_precision(trained.network, plan.recipe.precision)
        scores = calibrate(network, data.valid, data.objective)
        thresholds = choose_thresholds(scores, data.valid.targets > 0, examples.task)
        target = reach_target_precision(
            scores, examples=split.train, data=data, start=start, plan=plan, run=run
        )
    manifest = Manifest(
        labels,
        task=examples.task,
        thresholds=_stored_thresholds(thresholds, target),
        branches=tuple(filters.branch for filters in network.branches),
        recipe=plan.recipe.model_dump(),
        training=_training_record(split, start=start, plan=plan, run=run),
        history=tuple(trained.history),
        validation=_validation_record(scores, data, thresholds=thresholds, target=target),
    )
    return Fitted(Checkpoint(network, tokenizer_json, manifest), split.valid)


def _read(examples: Examples, plan: Plan, run: TrainingRun) -> tuple[Label, ...]:
    old = plan.start_from.manifest if plan.start_from else None
    labels = read_labels(examples, known=old.labels if old else examples.declared_labels)
    warn_about_labels(examples, run.warn)
    if old:
        check_continuation(examples, old, run.warn)
    return labels


def _split(
    examples: Examples, valid: Examples | None, *, labels: tuple[Label, ...], run: TrainingRun
) -> Split:
    if valid:
        split = Split(examples, valid)
        check_given_split(split, run.warn)
    else:
        split = split_examples(examples, run.reseed("split"))
    run.say(
        f"{len(split.train):,} rows to train on and {len(split.valid):,} to validate, "
        f"{len(labels)} labels, on the {run.device.type.upper()}"
    )
    return split


def _tokenize(
    split: Split, labels: tuple[Label, ...], *, tokenizer_json: str, plan: Plan
) -> TokenizedSplit:
    max_tokens = plan.recipe.training.max_tokens
    return tokenize(
        split, labels, tokenizer_json=tokenizer_json, max_tokens=max_tokens, balanced=plan.balanced
    )


def _stored_thresholds(
    chosen: tuple[float, ...], target: TargetPrecision | None
) -> tuple[float, ...]:
    if target is None or target.threshold is None:
        return chosen
    return (target.threshold,) * len(chosen)


def _training_record(split: Split, *, start: Start, plan: Plan, run: TrainingRun) -> Training:
    return Training(
        rows=len(split.train),
        unlabeled_rows=len(plan.unlabeled),
        seed=run.seed,
        balanced=plan.balanced,
        continued=plan.start_from is not None,
        encoder=start.encoder.name if start.encoder else None,
    )


def _validation_record(
    scores: Floats,
    data: TokenizedSplit,
    *,
    thresholds: tuple[float, ...],
    target: TargetPrecision | None,
) -> Validation:
    task = data.objective.task
    chosen = task.decide(scores, thresholds)
    summary = metrics.summarize(scores, chosen=chosen, truth=data.valid.targets > 0, task=task)
    return Validation(
        rows=summary.rows,
        accuracy=summary.accuracy,
        micro_f1=summary.micro_f1,
        macro_f1=summary.macro_f1,
        calibration_error=summary.calibration_error,
        target_precision=target,
    )


def _fingerprint(examples: Examples, valid: Examples | None, plan: Plan, run: TrainingRun) -> str:
    """Sum up all that decides the model, so that only this very run resumes its state."""
    old_manifest = plan.start_from and plan.start_from.manifest
    starts = plan.encoder, plan.vectors, old_manifest
    settings = plan.recipe, plan.balanced, plan.target_precision, run.seed
    digest = hashlib.sha256(ascii((starts, settings)).encode())
    held_out = (valid.texts, valid.labels) if valid else ()
    for row in chain(examples.texts, examples.labels, plan.unlabeled, *held_out):
        digest.update(repr(row).encode())
    return digest.hexdigest()
