"""The stages that a network goes through, for each kind of run."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from textcnn.data.task import MULTI_LABEL, NUMERIC
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.objective import OpenCrossEntropy
from textcnn_training.options import TrainingOptions
from textcnn_training.recipe import TrainingSettings
from textcnn_training.stage import Stage

Kind = Literal[
    "many labels", "audit", "stand-in", "few rows", "few, untaught", "few, continued",
    "continued", "many rows", "usual",
]  # fmt: skip
_LEAST_ROWS_AN_EPOCH = 600  # so that it has enough steps to judge
_ENOUGH_TOKENS_AN_EPOCH = 500_000
_ROW_COST = 90  # in tokens, beside its own
_ROWS_SEEN_IN_AN_AUDIT = 20_000
_ROWS_SEEN_BY_A_STUDENT = 40_000
_LONG_LESSON = 100_000  # tokens, which give enough steps with large batches too
_MOST_SPLICES = 30_000  # or one for each row


@dataclass(frozen=True)
class _Pace:
    """Training for a set time, from `rate` times the recipe's learning rate down to nothing."""

    epochs: int
    rate: float

    def of(self, settings: TrainingSettings) -> TrainingSettings:
        return settings.but(
            epochs=min(self.epochs, settings.epochs),
            learning_rate=self.rate * settings.learning_rate,
            decay=True,
            averaging=0.0,
        )


_PACES: dict[Kind, _Pace] = {
    "stand-in": _Pace(epochs=6, rate=2.5),
    "few rows": _Pace(epochs=10, rate=2.5),
    "few, untaught": _Pace(epochs=12, rate=1.5),
    "few, continued": _Pace(epochs=4, rate=0.25),
    "usual": _Pace(epochs=4, rate=2.0),
    "many rows": _Pace(epochs=1, rate=0.25),
}


def plan_stages(
    kind: Kind, corpus: Corpus, options: TrainingOptions, *, recalled: int
) -> list[Stage]:
    """`recalled` counts the rows that a checkpoint adds."""
    first, rows = _first_stage(corpus, options, recalled), corpus.labelled_rows
    match kind:
        case "many labels":
            return [_sampling_labels(first, is_audit=options.is_audit)]
        case "audit":
            return [_brief(first, rows)]
        case "stand-in" | "few rows":
            return [_student(_lesson(first, _PACES[kind], options), corpus)]
        case "few, untaught" | "few, continued":
            return [_for_a_set_time(first, _PACES[kind])]
        case "continued":
            return [_with_ending(first, rows)]
        case "many rows" | "usual":
            second = _after_labels(_lesson(first, _PACES[kind], options), corpus, options)
            return [_with_ending(first, rows), _with_ending(second, rows)]


def _first_stage(corpus: Corpus, options: TrainingOptions, recalled: int) -> Stage:
    settings = options.recipe.training
    rows = corpus.labelled_rows + recalled
    epochs = settings.epochs
    if settings.budget and rows:
        cost = corpus.labelled_tokens + _ROW_COST * rows
        epochs = min(epochs, max(round(settings.budget / cost), 1 if corpus.is_large else 4))
    has_tags = corpus.objective.task == MULTI_LABEL and settings.multi_label_typos is not None
    settings = settings.but(
        epochs=epochs,
        batch_size=min(settings.batch_size, max(rows // 50, 8)),
        max_tokens=options.token_limit or 0,
        typos=settings.multi_label_typos if has_tags else settings.typos,
    )
    if isinstance(corpus.objective, OpenCrossEntropy) and not options.start_from:
        settings = settings.but(learning_rate=0.0)  # any step would push labels towards none
    # Long texts give each step much to learn from, and would take long to repeat.
    mean_length = len(corpus.labelled.sequences.ids) / max(len(corpus.labelled), 1)
    least_rows = min(_LEAST_ROWS_AN_EPOCH, int(_ENOUGH_TOKENS_AN_EPOCH / (mean_length + 1)))
    return Stage("labels", settings, options.recipe.embedding, least_rows)


def _sampling_labels(first: Stage, *, is_audit: bool) -> Stage:
    """Gibberish and teachers would each need a target for every label."""
    epochs = min(first.settings.epochs, 2) if is_audit else first.settings.epochs
    settings = first.settings.but(
        epochs=epochs, decay=True, averaging=0.0, gibberish=0.0, label_names=False
    )
    return replace(first, settings=settings)


def _brief(first: Stage, rows: int) -> Stage:
    """So short that the network does not yet learn wrong labels by heart."""
    settings = _Pace(epochs=max(3, _ROWS_SEEN_IN_AN_AUDIT // rows), rate=2.5).of(first.settings)
    return replace(first, settings=settings.but(adversarial=0.0, gibberish=0.0, typos=0.0))


def _for_a_set_time(first: Stage, pace: _Pace) -> Stage:
    """A few held-out rows cannot tell when to stop."""
    stage = replace(first, settings=pace.of(first.settings))
    settings = stage.settings.but(epochs=math.ceil(stage.settings.epochs / 2))
    return replace(stage, ending=replace(stage, name="ending", settings=settings, joining_passes=1))


def _lesson(first: Stage, pace: _Pace, options: TrainingOptions) -> Stage:
    """Teachers' rows are too many to memorise, so noise would only keep the network from them."""
    is_long = options.has_stand_in or options.recipe.distillation.transfer_tokens >= _LONG_LESSON
    settings = pace.of(first.settings).but(
        batch_size=max(first.settings.batch_size, 128 * is_long),
        dropout=0.0,
        token_dropout=0.05,
        adversarial=0.0,
        weight_decay=0.1,
        typos=0.75 * first.settings.typos,
    )
    return replace(first, name="teachers", settings=settings, is_taught=True, labelled_passes=2)


def _student(lesson: Stage, corpus: Corpus) -> Stage:
    """The teachers know far more than the rows, so the network learns from them from the start."""
    settings = lesson.settings.but(typos=lesson.settings.typos / 1.5)
    if lesson.embedding.start == "encoder" and len(corpus.labelled):
        # Most words are in no row, and only the encoder's vectors carry a lesson to those.
        settings = settings.but(embedding_rate=settings.embedding_rate / 5)
    student = replace(
        lesson, settings=settings, least_rows=_ROWS_SEEN_BY_A_STUDENT // settings.epochs
    )
    if not len(corpus.labelled) or len(corpus.valid):
        return student
    # The folds' networks only give figures, which a few epochs do as well.
    ending = replace(student, name="ending", refits_teachers=True)
    brief = settings.but(epochs=min(settings.epochs, 3))
    return replace(student, settings=brief, least_rows=_ROWS_SEEN_BY_A_STUDENT // 6, ending=ending)


def _after_labels(lesson: Stage, corpus: Corpus, options: TrainingOptions) -> Stage:
    rows, splices_a_row = len(corpus.labelled), options.recipe.distillation.spliced
    if corpus.objective.task == NUMERIC:  # where a splice tells only one number
        splices_a_row *= 3
    splices = min(int(splices_a_row * rows), max(rows, _MOST_SPLICES))
    return replace(
        lesson, network_teaches=True, splices=splices, labelled_passes=1 if corpus.is_large else 2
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
        splices=min(stage.splices, _MOST_SPLICES),
    )
    return replace(stage, ending=ending)
