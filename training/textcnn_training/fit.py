"""The story of training: labelled texts in, a checkpoint out."""

from textcnn.examples import Examples
from textcnn.labels import Label
from textcnn.task import NUMERIC
from textcnn_training.data.labels import check_continuation, read_labels, warn_about_labels
from textcnn_training.data.splitting import Split, check_given_split, is_small, split_examples
from textcnn_training.data.tokenized import tokenize
from textcnn_training.few_rows import train_on_few_rows
from textcnn_training.fitted import Fitted, fingerprint, finish
from textcnn_training.judging import judge, validation_record, warn_about_figures
from textcnn_training.out_of_fold import reach_target_precision
from textcnn_training.plan import Plan
from textcnn_training.pretrained.start import choose_encoder, choose_start, choose_vocabulary
from textcnn_training.run import TrainingRun
from textcnn_training.stages import train
from textcnn_training.teachers.teaching import teach


def fit(
    examples: Examples, plan: Plan, *, valid: Examples | None = None, run: TrainingRun
) -> Fitted:
    with run.repeatable(fingerprint([examples, valid], plan, run)):
        labels = _read(examples, plan, run)
        has_few_rows = is_small(examples) and (not valid or plan.has_frozen_teacher)
        split = _split(examples, valid, has_few_rows=has_few_rows, labels=labels, run=run)
        encoder = choose_encoder(split.train.texts, plan, run)
        tokenizer_json = choose_vocabulary(split.train.texts, plan, encoder)
        data = tokenize(
            split,
            labels,
            tokenizer_json=tokenizer_json,
            max_tokens=plan.recipe.training.max_tokens,
            balanced=plan.balanced,
        )
        start = choose_start(data.vocabulary, plan=plan, encoder=encoder, run=run)
        if has_few_rows:
            trained, held_out = train_on_few_rows(examples, data, start=start, plan=plan, run=run)
        else:
            transfer_set, held_out = teach(split, data, start=start, plan=plan, run=run), None
            trained = train(data, start=start, transfer_set=transfer_set, plan=plan, run=run)
        judged = judge(trained.network, data, recipe=plan.recipe, held_out=held_out)
        more_rows = None if has_few_rows else split.train
        target = reach_target_precision(
            judged, more_rows=more_rows, data=data, start=start, plan=plan, run=run
        )
    warn_about_figures(judged, data, run)
    validation = validation_record(judged, data.objective, target)
    checkpoint = finish(
        judged,
        data,
        history=trained.history,
        validation=validation,
        start=start,
        plan=plan,
        run=run,
    )
    return Fitted(checkpoint, texts_to_check=(split.valid or split.train).texts)


def _read(examples: Examples, plan: Plan, run: TrainingRun) -> tuple[Label, ...]:
    old = plan.start_from.manifest if plan.start_from else None
    plan.check_suits(examples.task)
    if old:
        check_continuation(examples, old, run.warn)
    labels = read_labels(examples, known=old.labels if old else examples.declared_labels)
    if examples.task != NUMERIC:
        warn_about_labels(examples, run.warn)
    return labels


def _split(
    examples: Examples,
    valid: Examples | None,
    *,
    has_few_rows: bool,
    labels: tuple[Label, ...],
    run: TrainingRun,
) -> Split:
    if valid:
        split = Split(examples, valid)
        check_given_split(split, run.warn)
    elif has_few_rows:
        split = Split(examples, Examples([], [], examples.task))
    else:
        split = split_examples(examples, run.reseed("split"))
    judged = f"{len(split.valid):,} to validate" if split.valid else "to cross-validate"
    outputs = "a number" if examples.task == NUMERIC else f"{len(labels)} labels"
    device = run.device.type.upper()
    run.say(f"{len(split.train):,} rows to train on and {judged}, {outputs}, on the {device}")
    return split
