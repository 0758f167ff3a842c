"""The story of training: whatever the user has goes in, and a checkpoint comes out."""

from dataclasses import dataclass, replace

from textcnn.model_file.manifest import NEWEST_FORMAT, USUAL_FORMAT, Manifest
from textcnn_training import preparing, record
from textcnn_training.calibration.out_of_fold import Scored
from textcnn_training.checkpoint import Checkpoint
from textcnn_training.corpus.corpus import Corpus, tokenize
from textcnn_training.corpus.folds import Fold
from textcnn_training.corpus.sources import Sources
from textcnn_training.folds_training import FoldNetworks
from textcnn_training.judging import calibration_of, teacher_record, validation_of
from textcnn_training.objective import OpenCrossEntropy
from textcnn_training.options import TrainingOptions
from textcnn_training.run import TrainingRun
from textcnn_training.schedule import choose_recipe, choose_schedule
from textcnn_training.starts.choice import choose_start
from textcnn_training.teachers.classifier_teacher import ClassifierTeacher
from textcnn_training.teachers.recall import with_checkpoint
from textcnn_training.teachers.roster import Roster

_ABOVE_A_GUESS = 1.25


@dataclass(frozen=True)
class TrainingResult:
    checkpoint: Checkpoint
    corpus: Corpus
    folds: tuple[Fold, ...]
    out_of_fold: Scored  # the folds' rows, in their order

    @property
    def texts_to_check(self) -> list[str]:
        """For the parity check."""
        return (self.out_of_fold.rows.texts or []) + (self.corpus.taught_valid.texts or [])


def fit(sources: Sources, options: TrainingOptions, run: TrainingRun) -> TrainingResult:
    with run.repeatable(record.fingerprint(sources, options, run.seed)):
        sources = preparing.checked_sources(sources, options, run)
        asked = preparing.ask_classifier(sources, options, run)
        labels = preparing.choose_labels(sources, options, asked)
        recipe = options.recipe
        options = replace(options, recipe=choose_recipe(recipe, sources, len(labels)))
        start = choose_start(sources, options, run)
        corpus = tokenize(
            sources,
            labels,
            descriptions=options.descriptions,
            objective=preparing.choose_objective(sources.examples, asked, options, len(labels)),
            tokenizer_json=start.tokenizer_json,
            max_tokens=options.token_limit,
            balanced=options.balanced,
            random=run.reseed("pages"),
        )
        schedule = choose_schedule(sources, corpus, options, run.reseed("folds"))
        run.say(f"{schedule.description}, on the {'CPU' if run.device.type == 'cpu' else 'GPU'}")
        for caution in schedule.cautions:
            run.warn(caution)
        if options.start_from:
            corpus = with_checkpoint(
                corpus,
                options.start_from,
                labels=schedule.recalled_labels,
                random=run.reseed("recall"),
            )
        roster = Roster(
            corpus,
            schedule.teaching,
            main_fold=schedule.folds[-1],
            encoders=start.encoders,
            classifier=ClassifierTeacher(asked, labels) if asked else None,
            by_names=bool(options.descriptions),
            run=run,
        )
        corpus = roster.corpus
        networks = FoldNetworks(schedule, start, roster, options.recipe.precision, run)
        model, logits = networks.train_and_score()
        model.end()
        calibration = calibration_of(logits, corpus, schedule, options)
        validation = validation_of(logits, calibration, corpus, schedule, run=run)
        taught = teacher_record(logits, roster, options)
        network, objective = networks.finished(model), corpus.objective

    network.head.weight.mul_(calibration.factor * objective.spread)
    network.head.bias.mul_(calibration.factor * objective.spread).add_(objective.centre)
    network.head.bias.add_(calibration.offset)
    thresholds = calibration.thresholds
    has_none = isinstance(objective, OpenCrossEntropy)
    if has_none:  # a text without any evidence must get no answer
        guess = float(objective.scores(network.head.bias[None]).max())
        thresholds = (min(_ABOVE_A_GUESS * guess, 1.0),) * len(thresholds)
    if validation and (target := validation.target_precision) and target.threshold is not None:
        thresholds = (target.threshold,) * len(thresholds)
    is_new_format = has_none or corpus.vocabulary.normalizer.drops_noise
    manifest = Manifest(
        labels,
        task=objective.task,
        thresholds=thresholds,
        branches=tuple(filters.branch for filters in network.branches),
        recipe=recipe.model_dump(exclude_none=True),
        training=record.training_record(corpus, options, start, run.seed),
        stages=tuple(model.records),
        history=tuple(model.history),
        validation=validation,
        value_range=record.value_range(corpus, options, asked.values if asked else None),
        teacher=taught,
        name=options.name,
        continues=options.start_from.model_digest if options.start_from else None,
        libraries=record.library_versions(),
        none_of_these=has_none,
        format_version=NEWEST_FORMAT if is_new_format else USUAL_FORMAT,
    )
    learned = options.learned_before.together_with(sources.checksums)
    checkpoint = Checkpoint(network, start.tokenizer_json, manifest, learned)
    return TrainingResult(checkpoint, corpus, schedule.folds, logits.true)
