"""Every rule that depends on how much there is to learn from."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from textcnn.data.labels import find_label, label_name, listed
from textcnn.data.sequences import Flags, Indices
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL
from textcnn.errors import InputError
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.corpus.folds import ALL_ROWS, FEW_ROWS, Fold, deal_folds, with_rare_labels
from textcnn_training.corpus.label_names import label_words
from textcnn_training.corpus.sources import Sources
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS
from textcnn_training.lineage import judge_lineage
from textcnn_training.options import TrainingOptions
from textcnn_training.recipe import Recipe, TrainingSettings
from textcnn_training.stage import Stage
from textcnn_training.teachers.roster import FEWEST_TEXTS
from textcnn_training.teachers.settings import TeachingSettings

_FOLDS = 5
_ROWS_FOR_FIGURES, _ROWS_FOR_TAG_THRESHOLDS, _ROWS_FOR_A_PRECISION = 220, 600, 2000
_ROWS_FOR_A_BLEND = 450
_LEAST_ROWS_AN_EPOCH = 600  # so that it has enough steps to judge
_ENOUGH_TOKENS_AN_EPOCH = 500_000
_ROW_COST = 90  # in tokens, beside its own
_NAMES_BUDGET = 250_000  # for a recipe that gives the encoder none
_RECALLED_A_LABEL = 60
_ROWS_SEEN_IN_AN_AUDIT = 20_000
_MANY_ROWS = 200_000
_ROWS_TO_VALIDATE = 2000  # or one for every two labels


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
    has_many_rows = sources.rows >= _MANY_ROWS or sources.large_file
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
    has_better_teacher = options.has_stand_in or (
        bool(options.recipe.distillation.frozen_tokens) and not options.start_from
    )
    is_student = has_few_rows and has_better_teacher

    recalled_labels = _labels_to_recall(corpus, options)
    learned = options.learned_before.among(sources.examples.texts)
    is_relearning = bool(learned.any())
    dealt = _deal(sources, corpus, options, learned, has_few_rows=has_few_rows, random=random)
    judged = partial(_judged_folds, dealt, corpus, has_few_rows=has_few_rows or is_relearning)
    folds, precision_folds = judged(options)
    cautions, can_promise = judge_lineage(corpus, options, (*folds, *precision_folds), learned)
    if not can_promise:
        options = replace(options, target_precision=None)
        folds, precision_folds = judged(options)
    first = _first_stage(corpus, options, recalled_labels)
    if corpus.has_many_labels:
        stages = [_sampling_labels(first, is_audit=options.is_audit)]
    elif options.is_audit:
        stages = [_brief(first, rows)]
    elif is_student:
        stages = [_student(first, corpus, options)]
    elif (has_few_rows or is_relearning) and not len(corpus.valid):
        stages = [_for_a_set_time(first, is_continued=bool(options.start_from))]
        if options.start_from and options.target_precision:  # an ending would make it too sure
            stages = [replace(stages[0], ending=None)]
    else:
        stages = [first] if options.start_from else [first, _taught(first, corpus, options)]
        # A promised precision holds for the very network that it was measured on.
        if not options.target_precision and not _is_large(corpus):
            stages = [_with_ending(stage, rows) for stage in stages]

    true_rows = sum(len(corpus.validation_rows(fold)) for fold in folds)
    is_taught = any(stage.is_taught for stage in stages)
    teaching = _teaching(
        corpus, options, _enough_for(_ROWS_FOR_A_BLEND, dealt) if is_student else None
    )
    return Schedule(
        folds,
        precision_folds,
        tuple(stages),
        teaching=teaching if is_taught else TeachingSettings(recalled_a_label=_RECALLED_A_LABEL),
        recalled_labels=recalled_labels,
        absent_labels=recalled_labels[corpus.rows_of_label[recalled_labels] == 0],
        watches_taught_rows=bool(len(recalled_labels)) or (options.has_stand_in and true_rows < 20),
        target_precision=options.target_precision,
        description=_description(corpus, folds, has_few_rows=has_few_rows),
        cautions=cautions,
    )


def _is_large(corpus: Corpus) -> bool:
    return corpus.labelled_rows >= _MANY_ROWS or corpus.stored is not None


def _deal(
    sources: Sources,
    corpus: Corpus,
    options: TrainingOptions,
    learned: Flags,
    *,
    has_few_rows: bool,
    random: np.random.Generator,
) -> list[Fold]:
    """`learned` marks the rows that an ancestor has learned. If that is all, none is held out."""
    examples, rows = sources.examples, len(sources.examples)
    if learned.any():
        count = max(round((~learned).sum() / _ROWS_TO_VALIDATE), _FOLDS)
        return deal_folds(examples, count, random, too_few=1, barred=learned)
    if has_few_rows or options.is_audit:
        dealt = deal_folds(examples, _FOLDS, random, too_few=1)
        problem = (
            "no label has two different texts, so nothing can be held out. "
            "Add rows, or train from the labels' names and unlabelled texts with --labels."
        )
    else:
        wanted = min(max(_ROWS_TO_VALIDATE, len(corpus.labels) / 2), corpus.labelled_rows / 10)
        # A label that is rare in a sample has more rows on disk.
        too_few = 0 if corpus.stored else FEW_ROWS
        dealt = deal_folds(examples, max(round(rows / wanted), 2), random, too_few=too_few)
        if dealt and not corpus.has_many_labels:
            dealt = with_rare_labels(dealt, examples, sources.label_counts, rows=sources.rows)
        problem = (
            "too few different texts to hold some out for validation: at least one label needs "
            "three. Add rows, or give --valid."
        )
    has_stand_in_rows = options.has_stand_in and len(corpus.unlabeled) >= FEWEST_TEXTS
    if not (dealt or len(corpus.valid) or (has_few_rows and has_stand_in_rows)):
        raise InputError(problem)
    return dealt


def _judged_folds(
    dealt: list[Fold], corpus: Corpus, options: TrainingOptions, *, has_few_rows: bool
) -> tuple[tuple[Fold, ...], tuple[Fold, ...]]:
    """Return the folds that give the figures, and those that only judge a target precision."""
    if options.is_audit:
        return tuple(dealt), ()
    can_repeat = not (_is_large(corpus) or corpus.has_many_labels)
    for_precision = _ROWS_FOR_A_PRECISION if options.target_precision and can_repeat else 0
    if len(corpus.valid) or not dealt:
        more = _in_pairs(dealt) if options.learned_before.are_all_known else []
        return (ALL_ROWS,), _enough_for(for_precision - len(corpus.valid), more)
    if not (has_few_rows and can_repeat):
        return (dealt[0],), _enough_for(
            for_precision - len(dealt[0].held_out), _in_pairs(dealt[1:])
        )
    has_tags = corpus.objective.task == MULTI_LABEL
    for_figures = _ROWS_FOR_TAG_THRESHOLDS if has_tags else _ROWS_FOR_FIGURES
    return _enough_for(max(for_figures, for_precision), dealt), ()


def _enough_for(rows: int, folds: list[Fold]) -> tuple[Fold, ...]:
    """Take folds until they hold out so many rows."""
    before = accumulate((len(fold.held_out) for fold in folds), initial=0)
    return tuple(fold for fold, had in zip(folds, before, strict=False) if had < rows)


def _in_pairs(folds: list[Fold]) -> list[Fold]:
    """Half as many networks score the same rows."""
    return [
        Fold(f"fold {at // 2 + 2}", np.concatenate([fold.held_out for fold in folds[at : at + 2]]))
        for at in range(0, len(folds), 2)
    ]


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


def _rows_a_label(corpus: Corpus) -> float:
    counts = corpus.labelled.rows_of_label
    is_numeric = corpus.objective.task == NUMERIC
    return float(
        len(corpus.labelled) if is_numeric or not counts.any() else np.median(counts[counts > 0])
    )


def _first_stage(corpus: Corpus, options: TrainingOptions, recalled_labels: Indices) -> Stage:
    settings = options.recipe.training
    rows = corpus.labelled_rows + _RECALLED_A_LABEL * len(recalled_labels)
    epochs = settings.epochs
    if settings.budget and rows:
        cost = corpus.labelled_tokens + _ROW_COST * rows
        epochs = min(epochs, max(round(settings.budget / cost), 1 if _is_large(corpus) else 4))
    has_tags = corpus.objective.task == MULTI_LABEL and settings.multi_label_typos is not None
    settings = settings.but(
        epochs=epochs,
        batch_size=min(settings.batch_size, max(rows // 50, 8)),
        max_tokens=options.token_limit or 0,
        typos=settings.multi_label_typos if has_tags else settings.typos,
    )
    # Long texts give each step much to learn from, and would take long to repeat.
    mean_length = len(corpus.labelled.sequences.ids) / max(len(corpus.labelled), 1)
    least_rows = min(_LEAST_ROWS_AN_EPOCH, int(_ENOUGH_TOKENS_AN_EPOCH / (mean_length + 1)))
    return Stage("labels", settings, options.recipe.embedding, least_rows)


def _decaying(settings: TrainingSettings, *, epochs: int, rate: float) -> TrainingSettings:
    """Train for a set time, from `rate` times the learning rate down to nothing."""
    return settings.but(
        epochs=min(epochs, settings.epochs),
        learning_rate=rate * settings.learning_rate,
        decay=True,
        averaging=0.0,
    )


def _without_noise(settings: TrainingSettings, batch_size: int) -> TrainingSettings:
    """Teachers' rows are too many to memorise, so noise would only keep the network from them."""
    return settings.but(dropout=0.0, token_dropout=0.0, adversarial=0.0, batch_size=batch_size)


def _sampling_labels(first: Stage, *, is_audit: bool) -> Stage:
    """Gibberish and teachers would each need a target for every label."""
    epochs = min(first.settings.epochs, 2) if is_audit else first.settings.epochs
    settings = first.settings.but(
        epochs=epochs, decay=True, averaging=0.0, gibberish=0.0, label_names=False
    )
    return replace(first, settings=settings)


def _brief(first: Stage, rows: int) -> Stage:
    """So short that the network does not yet learn wrong labels by heart."""
    settings = _decaying(first.settings, epochs=max(3, _ROWS_SEEN_IN_AN_AUDIT // rows), rate=2.5)
    return replace(first, settings=settings.but(adversarial=0.0, gibberish=0.0, typos=0.0))


def _for_a_set_time(first: Stage, *, is_continued: bool) -> Stage:
    """A few held-out rows cannot tell when to stop."""
    epochs, rate = (4, 0.5) if is_continued else (12, 1.5)
    settings = _decaying(first.settings, epochs=epochs, rate=rate)
    ending = replace(
        first, name="ending", settings=settings.but(epochs=math.ceil(settings.epochs / 2))
    )
    return replace(first, settings=settings, ending=replace(ending, joining_passes=1))


def _student(first: Stage, corpus: Corpus, options: TrainingOptions) -> Stage:
    """The teachers know far more than the rows, so the network learns from them from the start."""
    epochs = 10 if len(corpus.labelled) and not options.teacher else 6  # those have far more rows
    settings = _decaying(_without_noise(first.settings, 128), epochs=epochs, rate=2.5)
    student = replace(
        first,
        name="teachers",
        settings=settings.but(token_dropout=0.05, weight_decay=0.1, typos=settings.typos * 0.75),
        least_rows=40_000 // epochs,
        labelled_passes=2,
        is_taught=True,
        softens=True,
    )
    if not len(corpus.labelled) or len(corpus.valid):
        return student
    # The folds' networks only give figures, which a few epochs do as well.
    ending = replace(student, name="ending", refits_teachers=True)
    brief = student.settings.but(epochs=min(settings.epochs, 3))
    return replace(student, settings=brief, least_rows=20_000 // 3, ending=ending)


def _taught(first: Stage, corpus: Corpus, options: TrainingOptions) -> Stage:
    rows, splices_a_row = len(corpus.labelled), options.recipe.distillation.spliced
    settings = _without_noise(first.settings, 2 * first.settings.batch_size)
    # A splice tells a numeric student only one number, and a constant rate leaves that unsteady.
    if corpus.objective.task == NUMERIC:
        splices_a_row *= 3
        settings = _decaying(settings, epochs=6, rate=2).but(token_dropout=0.1)
    if _is_large(corpus):
        settings = _decaying(settings, epochs=1, rate=0.25)
    splices = min(int(splices_a_row * rows), max(rows, 30_000))
    return replace(
        first,
        name="teachers",
        settings=settings,
        labelled_passes=0.5 if splices else 1.0,
        is_taught=True,
        splices=splices,
    )


def _with_ending(stage: Stage, rows: int) -> Stage:
    """The held-out rows join in one more epoch, like the others so that calibration holds."""
    rate = stage.settings.learning_rate / (4 if stage.settings.decay else 1)
    ending = replace(
        stage,
        name="ending",
        settings=stage.settings.but(epochs=1, learning_rate=rate),
        labelled_passes=min(stage.labelled_passes, 18_000 / rows),
        joining_passes=4 * stage.labelled_passes,
        splices=min(stage.splices, 30_000),
    )
    return replace(stage, ending=ending)


def _teaching(
    corpus: Corpus, options: TrainingOptions, folds: tuple[Fold, ...] | None
) -> TeachingSettings:
    """`folds` are given for a student."""
    recipe, task, rows = options.recipe.distillation, corpus.objective.task, len(corpus.labelled)
    is_student, pool, classifier = folds is not None, len(corpus.unlabeled), options.teacher

    fine_tunes = bool(recipe.encoder_tokens) and not is_student and not classifier
    if options.descriptions:
        freezes = True
    elif classifier:
        names = map(label_name, corpus.labels)
        lacks_labels = any(find_label(classifier.labels, name) is None for name in names)
        freezes = bool(recipe.frozen_tokens) and lacks_labels and task != NUMERIC
    else:  # with more rows it adds little but time, unless it has something to label
        is_of_use = rows <= 5000 or (not fine_tunes and (pool or task == NUMERIC))
        freezes = bool(recipe.frozen_tokens and is_of_use)

    budget = recipe.transfer_tokens if fine_tunes else recipe.frozen_tokens or _NAMES_BUDGET
    pool_tokens, variation_tokens, total_tokens = budget * 3 // 4, budget, budget
    if classifier:
        variation_tokens = classifier.variation_tokens
        total_tokens = classifier.most_tokens + variation_tokens
    elif options.descriptions:
        pool_tokens, variation_tokens, total_tokens = budget, budget // 2, budget * 3 // 2
    elif is_student and recipe.variation_tokens:
        # More labels need more variations. So do longer texts, and each of theirs takes longer.
        mean_length = corpus.labelled_tokens / max(rows, 1)
        need = max(len(corpus.labels) / 90, (mean_length / 17) ** 2, 1)
        variation_tokens = int(recipe.variation_tokens * need)

    has_linear_models = bool(recipe.spliced or freezes or fine_tunes or classifier)
    is_blend_of_many = has_linear_models and not is_student
    return TeachingSettings(
        folds=folds,
        ngrams=has_linear_models,
        # It takes ten times the memory of the other linear model.
        spellings=is_blend_of_many and len(corpus.labelled.sequences.ids) <= 1_500_000,
        mentions=is_blend_of_many and task == MULTI_LABEL and bool(label_words(corpus.labels)),
        frozen_tokens=2 * (recipe.frozen_tokens or _NAMES_BUDGET) if freezes else 0,
        self_trains=task == SINGLE_LABEL
        and pool >= (FEWEST_TEXTS if options.descriptions else 100),
        fine_tuned_tokens=recipe.encoder_tokens if fine_tunes else 0,
        larger_encoder=recipe.larger_encoder and is_student and not options.encoder,
        pool_tokens=pool_tokens,
        variation_tokens=variation_tokens,
        total_tokens=total_tokens,
        reworded_share=0.0 if fine_tunes else 0.75 if rows else 0.5,
        words=bool(classifier and classifier.knows_other_words and not freezes),
        recalled_a_label=max(round(_rows_a_label(corpus)), 3) if rows else 0,
    )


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
