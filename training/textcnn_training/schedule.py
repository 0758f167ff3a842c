"""How to train, given how much there is to learn from."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from textcnn.data.labels import label_name, listed
from textcnn.data.sequences import Indices
from textcnn.data.task import NUMERIC
from textcnn.errors import InputError
from textcnn_training.corpus.corpus import MANY_ROWS, Corpus
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.sources import Sources
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS
from textcnn_training.holding_out import deal, enough_for, judged_folds
from textcnn_training.lineage import judge_lineage
from textcnn_training.options import TrainingOptions
from textcnn_training.recipe import Recipe
from textcnn_training.stage import Stage
from textcnn_training.stage_plans import Kind, plan_stages
from textcnn_training.teachers.recall import RECALLED_A_LABEL
from textcnn_training.teachers.settings import TeachingSettings, choose_teachers

_ROWS_FOR_A_BLEND = 450
_ROWS_BESIDE_HARD_ONES = 100
_ONLY_HARD_ROWS = (
    "these rows were handed off as hard, so the figures are too low and no target precision is "
    "stored. Add the earlier rows, or give the same file with --valid, for its random rows"
)


@dataclass(frozen=True)
class Schedule:
    # A network for each gives the figures. The last one goes on to be the model.
    folds: tuple[Fold, ...]
    precision_folds: tuple[Fold, ...]  # more networks, only to judge a target precision
    stages: tuple[Stage, ...]
    teaching: TeachingSettings
    recalled_labels: Indices  # of the checkpoint, which the rows alone would let it forget
    absent_labels: Indices  # those of them that no row has
    watches_taught_rows: bool  # beside the true ones, which are too few or leave labels out
    target_precision: float | None  # if there are rows to judge it on
    description: str
    cautions: tuple[str, ...]


def choose_recipe(recipe: Recipe, sources: Sources, labels: int) -> Recipe:
    """Return the settings that the recipe has for data of this size."""
    if labels > MOST_DENSE_LABELS:
        return recipe.with_settings(recipe.many_labels)
    has_many_rows = sources.rows >= MANY_ROWS or sources.large_file
    recipe = recipe.with_settings(recipe.many_rows if has_many_rows else None)
    if any(branch.starts_from_counts(labels) for branch in recipe.branches):
        dimensions = max(recipe.embedding.dimensions, labels)
        return recipe.with_settings({"embedding": {"dimensions": dimensions}})
    return recipe


def choose_schedule(
    sources: Sources, corpus: Corpus, options: TrainingOptions, random: np.random.Generator
) -> Schedule:
    rows, labels = corpus.labelled_rows, len(corpus.labels)
    # With so few, a validation split would cost rows that matter, and be too small to judge by.
    has_few_rows = rows < min(max(20 * labels, 1000), 3000) and not corpus.has_many_labels
    learned = options.learned_before.among(sources.examples.texts)
    can_judge_few = has_few_rows or bool(learned.any())
    # Rows that were handed off are harder than most, so the figures come from the others.
    is_hard = np.array([text in sources.handed_off for text in sources.examples.texts], bool)
    has_others = (~is_hard).sum() >= _ROWS_BESIDE_HARD_ONES
    barred = learned | (is_hard & has_others)
    dealt = deal(sources, corpus, options, barred, has_few_rows=has_few_rows, random=random)
    judged = partial(judged_folds, dealt, corpus, has_few_rows=can_judge_few)
    folds, precision_folds = judged(options)
    cautions, can_promise = judge_lineage(corpus, options, (*folds, *precision_folds), learned)
    if is_hard.any() and not (has_others or len(corpus.valid)):
        cautions, can_promise = (*cautions, _ONLY_HARD_ROWS), False
    if not can_promise:
        options = replace(options, target_precision=None)
        folds, precision_folds = judged(options)

    kind = _kind_of_run(corpus, options, has_few_rows=has_few_rows, can_judge_few=can_judge_few)
    recalled_labels = _labels_to_recall(corpus, options)
    recalled, holds_out = RECALLED_A_LABEL * len(recalled_labels), bool(len(folds[-1].held_out))
    stages = plan_stages(kind, corpus, options, recalled=recalled, holds_out=holds_out)
    # A promised precision holds for the very network that it was measured on.
    keeps_promise = options.target_precision and (options.start_from or not can_judge_few)
    if keeps_promise or corpus.is_large:
        stages = [replace(stage, ending=None) for stage in stages]
    teaching = TeachingSettings()
    if stages[-1].is_taught:
        is_student = not stages[-1].network_teaches
        weighing = enough_for(_ROWS_FOR_A_BLEND, dealt) if is_student else folds[-1:]
        teaching = choose_teachers(corpus, options, weighing, has_few_rows=is_student)

    true_rows = sum(len(corpus.validation_rows(fold)) for fold in folds)
    return Schedule(
        folds,
        precision_folds,
        tuple(stages),
        teaching,
        recalled_labels=recalled_labels,
        absent_labels=recalled_labels[corpus.rows_of_label[recalled_labels] == 0],
        watches_taught_rows=bool(len(recalled_labels)) or (options.has_stand_in and true_rows < 20),
        target_precision=options.target_precision,
        description=_description(corpus, folds, has_few_rows=has_few_rows),
        cautions=cautions,
    )


def _kind_of_run(
    corpus: Corpus, options: TrainingOptions, *, has_few_rows: bool, can_judge_few: bool
) -> Kind:
    """Return the first kind that fits."""
    is_continued = bool(options.start_from)
    has_encoder = bool(options.recipe.distillation.frozen_tokens) and not is_continued
    cannot_stop_early = can_judge_few and not len(corpus.valid)
    fits: dict[Kind, bool] = {
        "audit of many labels": options.is_audit and corpus.has_many_labels,
        "many labels": corpus.has_many_labels,
        "audit": options.is_audit,
        "stand-in": has_few_rows and bool(options.teacher or not len(corpus.labelled)),
        "few rows": has_few_rows and (has_encoder or options.has_stand_in),
        "few, continued": cannot_stop_early and is_continued,
        "few, untaught": cannot_stop_early,
        "continued": is_continued,
        "many rows": corpus.is_large,
        "usual": True,
    }
    return next(kind for kind, does_fit in fits.items() if does_fit)


def _labels_to_recall(corpus: Corpus, options: TrainingOptions) -> Indices:
    """All of the checkpoint's if it knows far more than these rows say, else those they lack."""
    if not options.start_from:
        return np.arange(0)
    old = options.start_from.manifest
    absent = np.flatnonzero(corpus.rows_of_label[: len(old.labels)] == 0)
    knows_more = bool(old.training and 2 * corpus.labelled_rows < old.training.rows)
    if corpus.has_many_labels and (knows_more or len(absent)):
        lacking = f", some for {listed([label_name(old.labels[at]) for at in absent])}"
        raise InputError(
            f"with over {MOST_DENSE_LABELS:,} labels, these rows alone would let the checkpoint "
            f"forget. Add the rows that it was trained on{lacking * bool(len(absent))}."
        )
    # A continued checkpoint has learned from more rows than it records.
    if knows_more or (old.training and old.training.continued and not corpus.has_many_labels):
        return np.arange(len(old.labels))
    return np.arange(0) if old.task == NUMERIC else absent


def _description(corpus: Corpus, folds: tuple[Fold, ...], *, has_few_rows: bool) -> str:
    rows, held_out = corpus.labelled_rows, sum(len(fold.held_out) for fold in folds)
    parts = [f"{rows:,} rows to train on"] if rows else []
    if len(corpus.unlabeled):
        parts.append(f"{len(corpus.unlabeled):,} unlabelled texts")
    if len(corpus.valid):
        parts.append(f"{len(corpus.valid):,} to validate")
    elif has_few_rows and held_out:
        parts.append(f"{held_out:,} of the rows to cross-validate first")
    elif held_out:
        parts.append(f"{held_out:,} of the rows to validate first")
    parts.append(
        "a number" if corpus.objective.task == NUMERIC else f"{len(corpus.labels):,} labels"
    )
    return ", ".join(parts)
