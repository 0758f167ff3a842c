"""The story of training without labels: texts and a labeller in, a checkpoint out."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from textcnn.errors import InputError
from textcnn.evaluating.metrics import right_rows
from textcnn.evaluating.numeric import spearman
from textcnn.examples import Examples
from textcnn.model_file.provenance import Taught
from textcnn.sequences import Floats
from textcnn.task import MULTI_LABEL, NUMERIC
from textcnn_training.data.dataset import Dataset
from textcnn_training.data.splitting import split_texts, unseen_texts
from textcnn_training.data.tokenized import TokenizedSplit, tokenize_taught
from textcnn_training.data.vocabulary import is_a_word
from textcnn_training.fitted import Fitted, fingerprint, finish
from textcnn_training.judging import Judged, judge, validation_record, warn_about_figures
from textcnn_training.labellers.labeller import Labeller
from textcnn_training.network.reference import network_logits
from textcnn_training.objective import Objective, objective_of
from textcnn_training.out_of_fold import reach_target_precision
from textcnn_training.plan import Plan
from textcnn_training.pretrained.encoder import Encoder
from textcnn_training.pretrained.start import Start, choose_start, choose_vocabulary
from textcnn_training.progress import phase
from textcnn_training.run import TrainingRun
from textcnn_training.stages import train_student
from textcnn_training.teachers.transfer_texts import transfer_texts, word_count

_FEWEST_TEXTS = 20
_REWORDED_SHARE = 0.5


def fit_to_teacher(
    texts: list[str],
    labeller: Labeller,
    plan: Plan,
    *,
    encoder: Encoder | None,
    valid: Examples | None = None,
    run: TrainingRun,
) -> Fitted:
    """`valid` has true labels. It calibrates the model, and judges it and the labeller."""
    _check(texts, labeller, plan, valid)
    unlabeled = Examples(texts, [])
    with run.repeatable(fingerprint([unlabeled, valid], plan, run, teacher=labeller.identity)):
        texts = _within_budget(unseen_texts(texts, valid) if valid else texts, labeller, run)
        tokenizer_json = choose_vocabulary(texts, plan, encoder)
        labeller.prepare(texts)
        logits = _ask(labeller, texts, what="texts", run=run)
        kept, held_out = split_texts(texts, run.reseed("split"))
        taught = tokenize_taught(
            texts,
            objective_of(labeller.task).scores(logits).numpy(),
            labels=labeller.labels,
            task=labeller.task,
            tokenizer_json=tokenizer_json,
            max_tokens=plan.recipe.training.max_tokens,
        ).holding_out(held_out)
        data = replace(taught, valid=taught.dataset_of(valid)) if valid else taught
        start = choose_start(data.vocabulary, plan=plan, encoder=encoder, run=run)
        rows = _rows_to_learn([texts[at] for at in kept], logits[kept], labeller, data, start, run)
        trained = train_student(rows, taught, start=start, recipe=plan.recipe, run=run)
        judged = judge(trained.network, data, recipe=plan.recipe)
        target = reach_target_precision(
            judged, more_rows=None, data=data, start=start, plan=plan, run=run
        )
        valid_logits = (
            _ask(labeller, valid.texts, what="validation rows", run=run) if valid else None
        )
    if valid:
        warn_about_figures(judged, data, run)
    record = _teacher_record(labeller, judged, taught=taught, valid_logits=valid_logits)
    checkpoint = finish(
        judged,
        data,
        history=trained.history,
        validation=validation_record(judged, data.objective, target) if valid else None,
        teacher=record,
        start=start,
        plan=plan,
        run=run,
    )
    return Fitted(checkpoint, texts_to_check=[texts[at] for at in held_out])


def _check(texts: list[str], labeller: Labeller, plan: Plan, valid: Examples | None) -> None:
    plan.check_suits(labeller.task)
    if len(texts) < _FEWEST_TEXTS:
        raise InputError(f"only {len(texts)} texts; a teacher needs at least {_FEWEST_TEXTS}.")
    if valid and valid.task == MULTI_LABEL != labeller.task:
        raise InputError(
            "the validation rows have lists of labels, and the teacher gives one. Make them alike."
        )


def _within_budget(texts: list[str], labeller: Labeller, run: TrainingRun) -> list[str]:
    order = run.reseed("sample").permutation(len(texts))
    spent = np.cumsum([word_count(texts[at]) for at in order])
    count = max(int(np.searchsorted(spent, labeller.most_tokens)) + 1, _FEWEST_TEXTS)
    if count < len(texts):
        run.say(f"this teacher has time for {count:,} of the {len(texts):,} texts")
    return [texts[at] for at in order[:count]]


def _ask(labeller: Labeller, texts: list[str], *, what: str, run: TrainingRun) -> Tensor:
    def ask() -> Tensor:
        run.say(f"the teacher labels {len(texts):,} {what}")
        with phase(f"the teacher labels {what}"):
            return labeller.logits(texts)

    return run.remembered(f"the teacher on the {what}", ask)


def _rows_to_learn(
    texts: list[str],
    logits: Tensor,
    labeller: Labeller,
    data: TokenizedSplit,
    start: Start,
    run: TrainingRun,
) -> Dataset:
    """Return the texts, variations of them and single words, all as the labeller answers."""
    variations = transfer_texts(
        texts,
        unlabeled=[],
        budget=labeller.variation_tokens,
        tokenizer=data.tokenizer,
        vectors=start.encoder_vectors,
        random=run.reseed("transfer"),
        reworded_share=_REWORDED_SHARE,
    ).texts
    logits = torch.cat([logits, _ask(labeller, variations, what="variations", run=run)])
    softened = objective_of(labeller.task).softened
    sequences = data.train.sequences + data.encode(variations)
    rows = Dataset.unweighted(sequences, softened(logits).numpy())
    words = [token for token in data.vocabulary.tokens if len(token) > 2 and is_a_word(token)]
    if labeller.knows_other_words and words:
        word_targets = softened(_ask(labeller, words, what="words", run=run))
        rows += Dataset.unweighted(data.encode(words), word_targets.numpy())
    return rows


def _teacher_record(
    labeller: Labeller, judged: Judged, *, taught: TokenizedSplit, valid_logits: Tensor | None
) -> Taught:
    objective, held_out = taught.objective, taught.valid
    scores = objective.scores(network_logits(judged.network, held_out.sequences)).numpy()
    on_validation = None
    if valid_logits is not None:
        teacher_scores = objective_of(labeller.task).scores(valid_logits).numpy()
        on_validation = _agreement(teacher_scores, judged.rows.targets, objective)
    return Taught(
        labeller.name,
        held_out_texts=len(held_out),
        agreement=_agreement(scores, held_out.targets, objective),
        on_validation=on_validation,
    )


def _agreement(first: Floats, second: Floats, objective: Objective) -> float:
    if objective.task == NUMERIC:
        return spearman(first[:, 0].astype(np.float64), second[:, 0].astype(np.float64))
    return float(right_rows(objective.truth(first), objective.truth(second)).mean())
