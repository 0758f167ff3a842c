"""The one lesson, as a table: for each kind of run, how long and how fast each of its steps goes.

A network learns from the rows alone, then from its teachers too, and last takes in the held-out
rows. Where rows are few, the teachers know far more than those, and it begins with the lesson.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from textcnn.data.task import MULTI_LABEL, NUMERIC
from textcnn_training.corpus.corpus import Corpus
from textcnn_training.objective import OpenCrossEntropy
from textcnn_training.options import TrainingOptions
from textcnn_training.stage import Stage

Kind = Literal[
    "audit of many labels", "many labels", "audit", "stand-in", "few rows", "few, untaught",
    "few, continued", "continued", "many rows", "usual",
]  # fmt: skip
_LEAST_ROWS_AN_EPOCH, _LEAST_ROWS_A_LESSON = 600, 12_000  # so that it has enough steps
_ENOUGH_TOKENS_AN_EPOCH = 500_000
_ROW_COST = 90  # in tokens, beside its own
_ROWS_SEEN_IN_AN_AUDIT = 20_000  # so few that the network does not yet learn wrong labels by heart
_LONG_LESSON = 100_000  # tokens, which give enough steps with large batches too
_MOST_SPLICES = 30_000  # or one for each row


@dataclass(frozen=True)
class Ending:
    epochs: int
    rate: float = 1.0  # as a share of its stage's
    joining_passes: int = 0  # over the held-out rows, for each pass over the others


@dataclass(frozen=True)
class Pace:
    """Without `epochs`, the recipe says when to stop. With them, the rate falls to nothing."""

    epochs: int | None = None  # or the recipe's, if those are fewer
    rate: float = 1.0  # these three are multiples of the recipe's
    embedding_rate: float = 1.0
    typos: float = 1.0
    passes: int = 1  # over the true rows, in each epoch
    closing_rows: int = 0  # true ones, on which it ends at a low rate
    ending: Ending | None = None
    changes: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    on_rows: Pace | None = None
    lesson: Pace | None = None


# Gibberish and teachers would each need a target for every label.
_SAMPLED = {"decay": True, "averaging": 0.0, "gibberish": 0.0, "label_names": False}
_NO_NOISE = {"adversarial": 0.0, "gibberish": 0.0}
# Teachers' rows are too many to memorise, so noise would only keep the network from them.
_TAUGHT = {"dropout": 0.0, "token_dropout": 0.03, "adversarial": 0.0, "weight_decay": 0.1}
# One more epoch, like the others so that calibration holds.
_UNTIL_NO_GAIN = Pace(ending=Ending(1, joining_passes=4))

# A few held-out rows cannot tell when to stop, and only give figures, as a brief lesson does.
# Most words are in no row, and only a slow embedding lets the encoder's vectors teach those.
PLANS: dict[Kind, Plan] = {
    "audit of many labels": Plan(Pace(2, changes=_SAMPLED)),
    "many labels": Plan(Pace(changes=_SAMPLED)),
    "audit": Plan(Pace(3, rate=2.5, typos=0, changes=_NO_NOISE)),
    "stand-in": Plan(
        lesson=Pace(1, rate=2.5, embedding_rate=0.5, typos=0.5, passes=2, ending=Ending(6))
    ),
    "few rows": Plan(
        lesson=Pace(
            1,
            rate=2.0,
            embedding_rate=0.2,
            typos=0.5,
            passes=2,
            closing_rows=3000,
            ending=Ending(6),
        )
    ),
    "few, untaught": Plan(Pace(12, rate=1.5, ending=Ending(6, joining_passes=1))),
    "few, continued": Plan(Pace(4, rate=0.25, ending=Ending(2, joining_passes=1))),
    "continued": Plan(_UNTIL_NO_GAIN),
    "many rows": Plan(Pace(), lesson=Pace(1, rate=0.25, typos=0.75)),
    "usual": Plan(
        _UNTIL_NO_GAIN,
        lesson=Pace(
            4,
            rate=1.4,
            embedding_rate=0.3,
            typos=0.75,
            passes=2,
            ending=Ending(1, rate=0.25, joining_passes=4),
        ),
    ),
}


def plan_stages(
    kind: Kind, corpus: Corpus, options: TrainingOptions, *, recalled: int, holds_out: bool
) -> list[Stage]:
    """`recalled` counts the rows that a checkpoint adds."""
    plan, first = PLANS[kind], _as_the_recipe_says(corpus, options, recalled)
    steps = [(first, plan.on_rows), (_lesson(first, corpus, options, plan), plan.lesson)]
    if kind == "audit" and (pace := plan.on_rows):
        epochs = max(pace.epochs or 0, _ROWS_SEEN_IN_AN_AUDIT // corpus.labelled_rows)
        steps = [(first, replace(pace, epochs=epochs))]
    return [_paced(stage, pace, holds_out=holds_out) for stage, pace in steps if pace]


def _as_the_recipe_says(corpus: Corpus, options: TrainingOptions, recalled: int) -> Stage:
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


def _lesson(first: Stage, corpus: Corpus, options: TrainingOptions, plan: Plan) -> Stage:
    distillation, rows = options.recipe.distillation, len(corpus.labelled)
    is_long = options.has_stand_in or distillation.transfer_tokens >= _LONG_LESSON
    batch_size = max(first.settings.batch_size, 128 * is_long)
    # A splice tells only one number.
    splices_a_row = distillation.spliced * (3 if corpus.objective.task == NUMERIC else 1)
    splices = min(int(splices_a_row * rows), max(rows, _MOST_SPLICES))
    return replace(
        first,
        name="teachers",
        settings=first.settings.but(batch_size=batch_size, **_TAUGHT),
        least_rows=first.least_rows if plan.on_rows else _LEAST_ROWS_A_LESSON,
        is_taught=True,
        network_teaches=bool(plan.on_rows),
        splices=splices if plan.on_rows else 0,
    )


def _paced(stage: Stage, pace: Pace, *, holds_out: bool) -> Stage:
    """With no rows held out there is no ending, and the stage itself takes as long as that."""
    recipe, ending = stage.settings, pace.ending
    has_shared_vectors = stage.embedding.start == "encoder"
    settings = recipe.but(
        learning_rate=pace.rate * recipe.learning_rate,
        embedding_rate=recipe.embedding_rate * (pace.embedding_rate if has_shared_vectors else 1),
        typos=pace.typos * recipe.typos,
        **pace.changes,
    )
    if pace.epochs:
        epochs = pace.epochs if holds_out or not ending else max(pace.epochs, ending.epochs)
        settings = settings.but(epochs=min(epochs, recipe.epochs), decay=True, averaging=0.0)
    stage = replace(
        stage, settings=settings, labelled_passes=pace.passes, closing_rows=pace.closing_rows
    )
    if not ending:
        return stage
    last = replace(
        stage,
        name="ending",
        settings=settings.but(
            epochs=min(ending.epochs, recipe.epochs),
            learning_rate=ending.rate * settings.learning_rate,
        ),
        joining_passes=ending.joining_passes * pace.passes,
    )
    return replace(stage, ending=last)
