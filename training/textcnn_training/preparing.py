"""From what the user gave to a corpus: the task, the labels, and the texts worth keeping."""

from dataclasses import replace
from itertools import chain

from textcnn.data.examples import Examples
from textcnn.data.labels import Label, label_finder, label_name, listed
from textcnn.data.task import MULTI_LABEL, NUMERIC, SINGLE_LABEL, Task
from textcnn.errors import InputError
from textcnn_training.corpus.folds import checked_valid, unseen_texts
from textcnn_training.corpus.labels import (
    check_rows_suffice,
    read_labels,
    warn_about_labels,
    without_labels,
    without_outliers,
)
from textcnn_training.corpus.sources import Sources
from textcnn_training.corpus.sparse_targets import MOST_DENSE_LABELS
from textcnn_training.objective import Objective, OpenCrossEntropy, objective_of
from textcnn_training.options import TrainingOptions
from textcnn_training.pretrained.own_classifier import OwnClassifier
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.classifier_teacher import AskedClassifier
from textcnn_training.teachers.made_up_texts import texts_for_rare_labels
from textcnn_training.teachers.settings import FEWEST_TEXTS
from textcnn_training.teachers.variations import texts_within


def checked_sources(sources: Sources, options: TrainingOptions, run: TrainingRun) -> Sources:
    """Return the sources with one task, and the unlabelled texts shuffled and new."""
    task = _task_of(sources.examples, options)
    options.check_suits(task)
    examples = without_outliers(replace(sources.examples, task=task), run.warn)
    sources = _without_rare_labels(replace(sources, examples=examples), options, run)
    examples, valid = sources.examples, sources.valid
    if len(examples):
        warn_about_labels(examples, sources.label_counts, run.warn)
    if valid:
        texts_of_rows, learned = sources.labelled_texts(), options.learned_before
        valid = checked_valid(
            valid, task=task, training_texts=texts_of_rows, learned=learned, warn=run.warn
        )
        sources = replace(sources, valid=valid)
    if options.target_precision and not (len(examples) or sources.valid):
        raise InputError("--target-precision needs true labels. Give some with --valid.")

    labelled_texts = chain(sources.labelled_texts(), valid.texts if valid else ())
    pool = unseen_texts(sources.unlabeled, labelled_texts)
    if pool and not options.learns_from_unlabelled:
        run.say(f"this recipe has no teacher for the {len(pool):,} texts without a label")
        pool = []
    if options.balanced and not len(examples):
        raise InputError("--balanced is for rows with labels. Leave it out.")
    pool = [pool[at] for at in run.reseed("sample").permutation(len(pool))]
    if options.has_stand_in and (texts := len(pool) + len(examples)) < FEWEST_TEXTS:
        raise InputError(f"only {texts} texts; a teacher needs at least {FEWEST_TEXTS}.")
    if teacher := options.teacher:
        count = max(texts_within(pool, teacher.most_tokens), FEWEST_TEXTS)
        if count < len(pool):
            run.say(f"this teacher has time for {count:,} of the {len(pool):,} texts")
        pool = pool[:count]
    if isinstance(teacher, OwnClassifier):
        random = run.reseed("made-up texts")
        pool += texts_for_rare_labels(teacher, pool or examples.texts, random)
        pool = [pool[at] for at in random.permutation(len(pool))]
    return replace(sources, unlabeled=pool)


def _without_rare_labels(sources: Sources, options: TrainingOptions, run: TrainingRun) -> Sources:
    counts, least = sources.label_counts, options.min_label_rows
    rare = {label_name(label): rows for label, rows in counts.items() if rows < least}
    if not rare:
        return sources
    if len(rare) == len(counts):
        raise InputError(f"no label has {least:,} rows. Give a lower --min-label-rows.")
    lost_rows = f", and their {sum(rare.values()):,} row(s)" * (
        sources.examples.task == SINGLE_LABEL
    )
    run.say(f"left out {len(rare):,} label(s) with fewer than {least:,} rows{lost_rows}")
    names = frozenset(rare)
    examples, valid = without_labels(sources.examples, names), sources.valid
    return replace(
        sources, examples=examples, valid=valid and without_labels(valid, names), left_out=names
    )


def _task_of(examples: Examples, options: TrainingOptions) -> Task:
    """Rows with one label each also suit a model that gives several."""
    if options.start_from:
        task, whose, advice = options.start_from.manifest.task, "checkpoint", "without --from"
    elif options.teacher:
        task, whose, advice = options.teacher.task, "teacher", "with another --teacher"
    else:
        return examples.task
    if (
        len(examples)
        and task != examples.task
        and (task, examples.task) != (MULTI_LABEL, SINGLE_LABEL)
    ):
        raise InputError(
            f"the {whose} is {task.name}, and these rows are not. Train afresh, {advice}."
        )
    return task


def ask_classifier(
    sources: Sources, options: TrainingOptions, run: TrainingRun
) -> AskedClassifier | None:
    if not (teacher := options.teacher):
        return None
    texts = sources.unlabeled
    if len(texts) < FEWEST_TEXTS:
        labelled = sources.examples.texts
        texts = texts + labelled[: texts_within(labelled, teacher.most_tokens) + 1]
    return AskedClassifier(teacher, texts, run)


def choose_labels(
    sources: Sources, options: TrainingOptions, asked: AskedClassifier | None
) -> tuple[Label, ...]:
    """Return those of the checkpoint, the list or the teacher, and then those that rows add."""
    examples = sources.examples

    def with_those_of_the_rows(known: tuple[Label, ...]) -> tuple[Label, ...]:
        return read_labels(sources.label_counts, rows=sources.rows, task=examples.task, known=known)

    if options.start_from:
        if not len(examples):
            raise InputError("--from needs labelled rows to go on with.")
        return with_those_of_the_rows(options.start_from.manifest.labels)
    if options.descriptions:
        offered: tuple[Label, ...] = tuple(options.descriptions)
        if asked:
            _check_overlap(offered, asked.classifier.labels, "--labels", "the teacher")
    elif asked:
        offered = asked.labels_for([examples, *filter(None, [sources.valid])])
    else:
        labels = with_those_of_the_rows(examples.declared_labels)
        check_rows_suffice(examples, labels)
        return labels
    # Rows may bring only new labels to our own model. Just as many are likely its own, respelt.
    may_all_be_new = isinstance(options.teacher, OwnClassifier) and len(
        sources.label_counts
    ) != len(offered)
    if len(examples) and examples.task != NUMERIC and not may_all_be_new:
        in_rows = tuple(sources.label_counts)
        _check_overlap(
            in_rows, offered, "the rows", "--labels" if options.descriptions else "the teacher"
        )
    if len(labels := with_those_of_the_rows(offered)) > MOST_DENSE_LABELS:
        raise InputError(
            f"{len(labels):,} labels, where --labels and --teacher serve up to "
            f"{MOST_DENSE_LABELS:,}. Train on labelled rows alone; the labels' names still count."
        )
    return labels


def _check_overlap(
    first: tuple[Label, ...], second: tuple[Label, ...], first_source: str, second_source: str
) -> None:
    names = list(map(label_name, first))
    if set(map(label_finder(second), names)) <= {None}:
        raise InputError(
            f"the labels of {first_source} ({listed(names)}) are not those of {second_source} "
            f"({listed(list(map(label_name, second)))}). Spell them alike or, to use a file's "
            "texts without its labels, give it with --unlabeled."
        )


def choose_objective(
    examples: Examples, asked: AskedClassifier | None, options: TrainingOptions, labels: int
) -> Objective:
    counted = [each for each in options.recipe.branches if each.starts_from_counts(labels)]
    has_none = bool(len(examples) and counted and counted[0].none_of_these)
    if options.start_from:
        has_none = options.start_from.manifest.none_of_these
    if has_none and examples.task == SINGLE_LABEL:
        return OpenCrossEntropy()
    if examples.task != NUMERIC:
        return objective_of(examples.task)
    return objective_of(NUMERIC, asked.values if asked and len(examples) < 2 else examples.values())
