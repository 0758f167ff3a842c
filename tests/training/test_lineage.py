"""Figures, calibration and thresholds come only from rows that no ancestor learned."""

from dataclasses import replace
from functools import cache

import pytest
import toy
from project import TICKETS, vague_rows

from textcnn_training.checkpoint import checkpoint_bytes, load_checkpoint
from textcnn_training.corpus.sources import Sources
from textcnn_training.fit import fit
from textcnn_training.options import TrainingOptions
from textcnn_training.run import TrainingRun

ROWS = list({row["text"].lower(): row for row in vague_rows(1600)}.values())
OLD, NEW, NEWER = ROWS[:900], ROWS[900:1200], ROWS[1200:]
BRIEF = toy.but(toy.recipe(), epochs=1, batch_size=256)


@cache
def ancestor():
    return toy.fitted(OLD, BRIEF, valid=NEWER[:20])


def continued(rows, old, *, valid=None, target=0.6):
    warnings, sources = [], Sources(toy.examples(rows), valid=valid and toy.examples(valid))
    options = TrainingOptions(BRIEF, start_from=old, target_precision=target)
    result = fit(sources, options, TrainingRun(warn=warnings.append))
    return result, result.checkpoint.manifest, " ".join(warnings)


def texts_of(rows):
    return {row["text"] for row in rows}


def test_no_row_of_any_generation_is_held_out_again(tmp_path):
    child, manifest, _ = continued(OLD + NEW, ancestor())
    assert set(child.out_of_fold.rows.texts) == texts_of(NEW)
    assert manifest.validation.target_precision.rows == len(NEW)
    (tmp_path / "child.pt").write_bytes(checkpoint_bytes(child.checkpoint))
    shouted = [row | {"text": row["text"].upper()} for row in OLD + NEW]
    grandchild, _, _ = continued(
        shouted + NEWER, load_checkpoint(tmp_path / "child.pt"), target=None
    )
    assert set(grandchild.out_of_fold.rows.texts) <= texts_of(NEWER)


def test_nor_does_one_validate_when_it_is_given_for_that():
    _, manifest, warned = continued(NEW, ancestor(), valid=OLD[:50] + NEW[:5] + NEWER, target=None)
    assert manifest.validation.rows == len(NEWER)
    assert "55 validation text(s)" in warned


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (OLD, "has learned all of these rows"),
        (OLD + NEW[:40], "it takes 200 rows"),
        (OLD + [row for row in NEW + NEWER if row["label"] == "login"], "lack 2 labels"),
    ],
)
def test_too_few_unlearned_rows_store_no_target(rows, reason):
    _, manifest, warned = continued(rows, ancestor())
    assert not any(manifest.thresholds)
    assert not (manifest.validation and manifest.validation.target_precision)
    assert reason in warned
    assert "no target precision is stored" in warned


def test_a_checkpoint_that_cannot_tell_needs_rows_to_validate_on():
    assert not load_checkpoint(TICKETS.with_suffix(".pt")).learned.are_all_known
    old = replace(ancestor(), learned=load_checkpoint(TICKETS.with_suffix(".pt")).learned)
    result, manifest, warned = continued(OLD + NEW, old)
    assert manifest.validation.target_precision is None
    assert "does not say which rows" in warned
    assert not result.checkpoint.learned.are_all_known
    _, manifest, _ = continued(OLD + NEW, old, valid=NEWER)
    assert manifest.validation.target_precision.rows == len(NEWER)
