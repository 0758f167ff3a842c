"""Labelled texts in, a checkpoint out."""

import hashlib
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from textcnn import metrics
from textcnn.errors import InputError
from textcnn.labels import Label, label_name
from textcnn.manifest import Manifest
from textcnn.prediction import chosen_labels
from textcnn.sequences import Floats
from textcnn_training.batches import Lessons
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.examples import (
    Examples,
    deal_folds,
    label_set,
    split_validation,
    text_key,
    warn_about_labels,
)
from textcnn_training.preparation import Plan, Prepared, prepare, prepare_transfer
from textcnn_training.run import Run
from textcnn_training.stages import train_network
from textcnn_training.thresholds import label_thresholds, precision_threshold

_HEAVIEST_ROW = 25
# With fewer validation rows than this, a precision is estimated out of fold.
_ROWS_FOR_A_PRECISION = 2000
_FOLDS = 5


def fit(
    examples: Examples,
    valid: Examples | None,
    plan: Plan,
    run: Run,
    resume: bool = False,
    known: tuple[Label, ...] = (),
) -> tuple[Checkpoint, Examples]:
    """Return the checkpoint and the validation rows. `known` labels come first, rows or not."""
    multi_label = examples.multi_label
    labels = label_set(examples, plan.start_from.manifest.labels if plan.start_from else known)
    _check_rows(examples, valid, labels, plan, run)
    run.begin(_fingerprint(examples, valid, plan, run), resume)
    with run.repeatable():
        train, valid = (
            (examples, valid) if valid else split_validation(examples, run.reseed("split"))
        )
        run.say(
            f"{len(train):,} rows to train on and {len(valid):,} to validate, {len(labels)} "
            f"labels, on the {run.device.type.upper()}"
        )
        train_targets, valid_targets = train.targets(labels), valid.targets(labels)
        prepared = prepare(train.texts, plan, run)
        lessons, held_out = (
            Lessons(
                prepared.tokenizer.encode_batch(rows.texts, plan.recipe.training.max_tokens),
                targets,
                _balancing_weights(targets, train_targets)
                if plan.balanced
                else np.ones(len(rows), np.float32),
            )
            for rows, targets in ((train, train_targets), (valid, valid_targets))
        )
        transfer = prepare_transfer(prepared, train, lessons, valid, plan, run)
        network, history, scores = train_network(
            prepared, lessons, held_out, transfer, plan, multi_label, run
        )
        truth = valid_targets > 0
        thresholds = label_thresholds(scores, truth) if multi_label else (0.0,) * len(labels)
        validation: dict[str, Any] = metrics.summary(
            scores, chosen_labels(scores, thresholds, multi_label), truth, multi_label
        )
        if plan.target_precision:
            if len(valid) < _ROWS_FOR_A_PRECISION:
                more_scores, more_truth = _out_of_fold(prepared, train, lessons, plan, run)
                scores, truth = np.vstack([scores, more_scores]), np.vstack([truth, more_truth])
            target = validation["target_precision"] = precision_threshold(
                scores, truth, multi_label, plan.target_precision
            )
            thresholds = (target["threshold"],) * len(labels) if target["reached"] else thresholds
    manifest = Manifest(
        labels,
        "multi-label" if multi_label else "single-label",
        thresholds,
        tuple(filters.branch for filters in network.branches),
        recipe=plan.recipe.model_dump(),
        training={
            "rows": len(train),
            "unlabeled_rows": len(plan.unlabeled),
            "seed": run.seed,
            "balanced": plan.balanced,
            "continued": plan.start_from is not None,
            "encoder": prepared.encoder.name if prepared.encoder else None,
        },
        history=tuple(history),
        validation=validation,
    )
    return Checkpoint(network, prepared.tokenizer_json, manifest), valid


def _check_rows(
    examples: Examples, valid: Examples | None, labels: tuple[Label, ...], plan: Plan, run: Run
) -> None:
    warn_about_labels(examples, run.warn)
    if valid:
        if valid.multi_label and not examples.multi_label:
            raise InputError(
                "the validation rows have lists of labels, and the training rows one each. "
                "Make them alike."
            )
        trained_on = set(map(text_key, examples.texts))
        if shared := sum(text_key(text) in trained_on for text in valid.texts):
            run.warn(
                f"{shared:,} validation text(s) are also training texts, which flatters the "
                "validation figures"
            )
    if old := plan.start_from:
        if examples.multi_label != old.manifest.multi_label:
            raise InputError(
                f"the checkpoint is {old.manifest.task}, and these rows are not. "
                "Train afresh, without --from."
            )
        if absent := len(set(map(label_name, labels)) - examples.label_counts().keys()):
            run.warn(
                f"{absent} of the checkpoint's labels have no rows here and will fade; "
                "add some of their old rows"
            )


def _balancing_weights(targets: Floats, train_targets: Floats) -> Floats:
    """Weigh rows so that each label counts alike, short of letting one row dominate a batch."""
    counts = np.maximum(train_targets.sum(axis=0), 1)
    by_label = np.minimum(counts.mean() / counts, _HEAVIEST_ROW)
    given = targets.sum(axis=1)
    weights = np.where(given > 0, targets @ by_label / np.maximum(given, 1), 1)
    return np.asarray(weights / weights.mean(), np.float32)


def _out_of_fold(
    prepared: Prepared, train: Examples, lessons: Lessons, plan: Plan, run: Run
) -> tuple[Floats, metrics.Flags]:
    """Score each training row with a network that did not train on it."""
    fold_of = deal_folds(train, _FOLDS, run.reseed("folds"))
    scores, truth = [lessons.targets[:0]], [lessons.targets[:0] > 0]
    for fold in np.unique(fold_of[fold_of >= 0]).tolist():
        run.say(f"estimating the precision: fold {fold + 1} of {_FOLDS}")
        inside, outside = (
            lessons.take(np.flatnonzero(rows)) for rows in (fold_of != fold, fold_of == fold)
        )
        quiet = replace(run, say=lambda _: None, state_path=None, state={})
        if run.recall(key := f"fold {fold}") is None:
            run.remember(
                key,
                train_network(prepared, inside, outside, None, plan, train.multi_label, quiet)[
                    2
                ].tolist(),
            )
        scores.append(np.array(run.recall(key), np.float32))
        truth.append(outside.targets > 0)
    return np.vstack(scores), np.vstack(truth)


def _fingerprint(examples: Examples, valid: Examples | None, plan: Plan, run: Run) -> str:
    settings = (
        plan.recipe,
        plan.encoder,
        plan.vectors,
        plan.balanced,
        plan.target_precision,
        run.seed,
    )
    digest = hashlib.sha256(
        ascii((settings, plan.start_from and plan.start_from.manifest)).encode()
    )
    held_out = (valid.texts, valid.labels) if valid else ()
    for row in chain(examples.texts, examples.labels, plan.unlabeled, *held_out):
        digest.update(repr(row).encode())
    return digest.hexdigest()
