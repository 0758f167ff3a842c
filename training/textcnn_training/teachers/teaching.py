"""Asking the teachers that read texts. They are slow, so a run asks them once."""

import numpy as np
from torch import Tensor

from textcnn.task import NUMERIC
from textcnn_training.data.dataset import TransferSet, rows_within
from textcnn_training.data.splitting import FOLDS, Split, deal_folds, unseen_texts
from textcnn_training.data.tokenized import TokenizedSplit
from textcnn_training.plan import Plan
from textcnn_training.pretrained.encoder import Encoder
from textcnn_training.pretrained.start import Start
from textcnn_training.run import TrainingRun
from textcnn_training.teachers.fine_tuned import FineTunedEncoder
from textcnn_training.teachers.frozen import REWORDED_SHARE, FrozenEncoder, unit_vectors
from textcnn_training.teachers.teacher import ask
from textcnn_training.teachers.transfer_texts import TransferTexts, transfer_texts

# With more labelled rows than this, a frozen encoder adds little to the network but time.
_MOST_ROWS_FOR_FROZEN = 5000


def teach(
    split: Split, data: TokenizedSplit, *, start: Start, plan: Plan, run: TrainingRun
) -> TransferSet | None:
    """Have the encoder label texts, fine-tuned or frozen, or take that from an interrupted run."""
    settings, encoder = plan.recipe.distillation, start.encoder
    fine_tunes, freezes = bool(settings.encoder_tokens), _asks_frozen_encoder(split, plan)
    if encoder is None or not (fine_tunes or freezes):
        return None
    if run.state.transfer_set:
        return run.state.transfer_set
    tokens = settings.transfer_tokens if fine_tunes else settings.frozen_tokens
    transfer = transfer_texts(
        split.train.texts,
        unlabeled=unseen_texts(plan.unlabeled, split.valid),
        budget=int(tokens / encoder.relative_cost),
        tokenizer=data.tokenizer,
        vectors=start.encoder_vectors,
        random=run.reseed("transfer"),
        reworded_share=0.0 if fine_tunes else REWORDED_SHARE,
    )
    sequences = data.encode(transfer.texts)
    logits: dict[str, Tensor] = {}
    valid_logits: dict[str, Tensor] = {}
    token_vectors = None
    if fine_tunes:
        fine_tuned = FineTunedEncoder(encoder, data.train.label_count, run)
        budget = int(settings.encoder_tokens / encoder.relative_cost)
        fine_tuned.fit(split.train.texts, data, budget=budget, to_label=len(sequences.ids))
        logits |= ask([fine_tuned], transfer.texts)
        valid_logits |= ask([fine_tuned], split.valid.texts)
        token_vectors = fine_tuned.token_vectors(data.vocabulary.tokens).half()
    if freezes:
        on_transfer, on_valid = _ask_frozen_encoder(
            encoder, split, data, transfer, plan=plan, run=run
        )
        logits |= on_transfer
        valid_logits |= on_valid
    run.state.transfer_set = TransferSet(sequences, logits, valid_logits, token_vectors)
    run.state.tensors.clear()  # the encoder's vectors, which need not be saved with each epoch
    run.save_state()
    return run.state.transfer_set


def _asks_frozen_encoder(split: Split, plan: Plan) -> bool:
    settings = plan.recipe.distillation
    if not settings.frozen_tokens:
        return False
    if len(split.train) + len(split.valid) <= _MOST_ROWS_FOR_FROZEN:
        return True
    return not settings.encoder_tokens and (bool(plan.unlabeled) or split.train.task == NUMERIC)


def _ask_frozen_encoder(
    encoder: Encoder,
    split: Split,
    data: TokenizedSplit,
    transfer: TransferTexts,
    *,
    plan: Plan,
    run: TrainingRun,
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Return each regression's logits on the transfer texts, and on the validation rows."""
    random = run.reseed("frozen")
    budget = int(plan.recipe.distillation.frozen_tokens / encoder.relative_cost)
    sample = rows_within(data.train.sequences.lengths, 2 * budget, random)
    examples = split.train.take(sample)
    run.say(f"the encoder reads {len(sample) + len(split.valid) + len(transfer.texts):,} texts")
    vectors = unit_vectors(encoder, transfer.texts, run, what="the transfer texts")
    frozen = FrozenEncoder(
        encoder,
        examples.texts,
        data.train.take(sample),
        labels=data.labels,
        fold_of=deal_folds(examples, FOLDS, random),
        pool=vectors[: transfer.unlabeled],
        objective=data.objective,
        run=run,
    )
    teachers = frozen.teachers(np.arange(len(sample)))
    valid_vectors = unit_vectors(encoder, split.valid.texts, run, what="the validation rows")
    return ask(teachers, vectors), ask(teachers, valid_vectors)
